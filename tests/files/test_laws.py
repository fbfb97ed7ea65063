"""Whatever a file's dialect, its values come back; and the quick parsers add no meaning."""

import csv
import io

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from steinbound._cli.files import ReadOptions
from steinbound._cli.files.text.blocks import Block
from steinbound._cli.files.text.careful import CarefulParser
from steinbound._cli.files.text.layout import Layout
from steinbound._cli.files.text.notation import Notation
from steinbound._cli.files.text.quick import QuickParser
from steinbound._cli.files.text.rows import LONE

with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)

finite = st.floats(allow_nan=False, allow_infinity=False)
labels = st.text(' ab;,"|\t\n5', max_size=6).map("k{}k".format)


@with_files
@given(
    rows=st.lists(st.tuples(labels, finite, st.integers(-9, 9999)), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t| "),
    comma=st.booleans(),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from(["", "\ufeff", "A title\n", "# note\n\n", "Export of 3 May, 2024\n\n"]),
)
def test_a_written_table_is_read_back_or_refused(read, rows, delimiter, comma, end, quoting, above):
    if delimiter == " ":  # Then a tab separates cells too, which the writer does not know.
        rows = [(k.replace("\t", " "), x, n) for k, x, n in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting)
    writer.writerow(["name", "x", "count"])
    writer.writerows((k, repr(x).replace(".", ",") if comma else x, n) for k, x, n in rows)
    expected = [x for _, x, _ in rows]
    settled = {"delimiter": delimiter, "decimal": "," if comma else "."}
    assert read(above + text.getvalue(), column="x", **settled) == expected
    try:
        found = read(above + text.getvalue(), column="x")
    except ValueError:
        return
    assert found == expected


TOKENS = [
    *'12.,-e #"\t',
    "1.5",
    "7",
    "",
    "NA",
    "nan",
    "inf",
    "1e999",
    "9007199254740993",
    "a",
    "\r",
]


@settings(max_examples=1500)
@given(
    cells=st.lists(
        st.lists(st.sampled_from(TOKENS), max_size=2).map("".join), min_size=2, max_size=4
    ),
    delimiter=st.sampled_from([",", ";", "\t", " ", LONE]),
    decimal=st.sampled_from(".,"),
    comment=st.sampled_from([None, "", "#"]),
    has_arrow=st.booleans(),
    column=st.integers(0, 1),
)
def test_quick_agrees_with_careful(cells, delimiter, decimal, comment, has_arrow, column):
    width = 1 if delimiter == LONE else 2
    cells = ["1"] * width + [cell.replace("\r", "") for cell in cells]
    lines = [delimiter.join(cells[i : i + width]) for i in range(0, len(cells), width)]
    block = Block("".join(line + "\n" for line in lines).encode(), 0, len(lines))
    layout = Layout(delimiter, [""] * width, width, [0], 0, [])
    careful = CarefulParser(layout, Notation(ReadOptions(), decimal), [column % width], comment)
    quick = QuickParser(careful)
    quick.has_arrow = has_arrow
    if (found := quick.parse(block)) is not None:
        np.testing.assert_array_equal(found, careful.parse(block))


def test_quick_takes_the_usual_blocks():
    layout = Layout(",", ["k", "x"], 2, [1], 0, [])
    quick = QuickParser(CarefulParser(layout, Notation(ReadOptions()), [1], None))
    for text in [b"a,1\nb,\n", b'"a,b", 1\r\nb,NA\r\n', b"a,1\n\n# note\nb,.\n"]:
        np.testing.assert_array_equal(quick.parse(Block(text, 0, text.count(b"\n"))), [[1, np.nan]])


@with_files
@given(
    content=st.text('12.,;-\t\n\r "#axNé', max_size=30).map(str.encode) | st.binary(max_size=30),
    column=st.sampled_from([None, "x", "2"]),
    header=st.sampled_from([None, True, False]),
)
def test_any_bytes_give_finite_values_or_a_message(read, content, column, header):
    try:
        outcome = np.isfinite(read(content, column=column, header=header)).all()
    except ValueError as error:
        outcome = "data: " in str(error)
    assert outcome
