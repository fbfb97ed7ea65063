"""Whatever a file's dialect, its values come back; and the quick parser adds no meaning."""

import csv
import io
import random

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


USUAL = ["1.5", "7", "-0.25", "3e2", "", "NA", "true", "ab"]
ODD = [
    *'12.,-+e #"\t_(\xa0\x0b\ufeff\x00é',
    '""',
    '"1"',
    "nan",
    "-NaN(ind)",
    "nUll",
    "inf",
    "1e999",
]
ODD += [
    "Infinity",
    "9007199254740993",
    "9007199254740994",
    "0x1",
    "TRUE",
    "?",
    " ms",
    "٣",
    "1,000",
    "1.000",
]


def test_quick_agrees_with_careful():
    rng, agreed = random.Random(12), 0
    for _ in range(6000):
        delimiter = rng.choice([",", ";", "\t", " ", LONE])
        width, decimal = 1 if delimiter == LONE else rng.randint(2, 3), rng.choice("..,")
        options = ReadOptions(comment=rng.choice([None, "", "#"]), na=rng.choice([(), ("?",)]))
        rows = [[rng.choice(USUAL[:6]).replace(".", decimal) for _ in range(width)] for _ in "abc"]
        for _ in range(rng.randint(0, 2)):
            odd = "".join(rng.choices(ODD + USUAL, k=rng.randint(1, 3)))
            rng.choice(rows)[rng.randrange(width)] = odd
        end = rng.choice(["\n", "\r\n"])
        block = Block("".join(delimiter.join(row) + end for row in rows).encode(), 0, 3)
        kinds = [None, Notation(options, decimal), Notation(options, decimal, "ms")]
        kinds += [Notation(options, in_doubt=True)]
        columns = [
            (rng.randrange(width), *rng.choices(kinds, [2, 5, 1, 1]))
            for _ in range(rng.randint(1, 2))
        ]
        words = {0: rng.choice([(), (), ("NA",), ("",)])}
        careful = CarefulParser(
            Layout(delimiter, [""] * width, width, [0], 0, []), columns, options, words
        )
        if (found := QuickParser(careful).parse(block)) is not None:
            agreed += 1
            found = [c if isinstance(c, np.ndarray) else c.to_pylist() for c in found]
            np.testing.assert_equal(found, careful.parse(block), err_msg=repr(block))
    assert agreed > 2000


def test_quick_takes_the_usual_blocks():
    layout, options = Layout(",", ["k", "x"], 2, [1], 0, []), ReadOptions()
    quick = QuickParser(CarefulParser(layout, [(1, Notation(options))], options))
    for text in [b"a,1\nb,\n", b'"a,b", 1\r\nb,NA\r\n', b"a,1\n\n# note\nb,.\n"]:
        np.testing.assert_array_equal(quick.parse(Block(text, 0, text.count(b"\n"))), [[1, np.nan]])
    assert quick.parse(Block(b"a,inf\nb,1e300\n", 0, 2))[0].tolist() == [np.inf, 1e300]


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
