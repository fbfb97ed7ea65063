"""Every column of a file, each in its own type."""

import datetime as dt
import gzip
import math

import numpy as np
import pyarrow as pa
import pytest

from tests.files.test_binary import ARROW, npy


@pytest.fixture
def typed(opened):
    def columns(content, wanted=None, **options):
        with opened(content, **{"text": ()} | options) as source:
            tables = [pa.table(batch) for batch in source.record_batches(wanted)]
        found = pa.concat_tables(tables, promote_options="default").to_pydict()
        assert {len(values) for values in found.values()} == {source.used}
        return {name: [None if v != v else v for v in values] for name, values in found.items()}

    return columns


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", "2.5", "inf"], [1, None, 2.5, math.inf]),
        (["1,5", "", "-nan(ind)"], [1.5, None, None]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["12 ms", "7 ms"], [12, 7]),
        (["TRUE", "false", ""], [True, False, None]),
        ([" a ", '"b;c"', "null", " N/A ", "é"], ["a", "b;c", None, None, "é"]),
        (["1152921504606846977", "5"], [2**60 + 1, 5]),
        (["1" * 30, "5"], ["1" * 30, "5"]),
        (["192.168.100.200", "10.0.0.1"], ["192.168.100.200", "10.0.0.1"]),
        (
            ["2024-01-02", "2024-01-02 03:04:05"],
            [dt.datetime(2024, 1, 2, *t) for t in ((), (3, 4, 5))],
        ),
        (["2024-01-02T09:00:00+09:00", ""], [dt.datetime(2024, 1, 2, tzinfo=dt.UTC), None]),
        (["01/02/2024", "13/02/2024"], [dt.datetime(2024, 2, day) for day in (1, 13)]),
        (
            ["2/1/2024 3:04 PM", "2/13/2024 3:04 PM"],
            [dt.datetime(2024, 2, d, 15, 4) for d in (1, 13)],
        ),
        (["01.02.2024", "NA"], [dt.datetime(2024, 2, 1), None]),
        (["1 Feb 2024", "NA"], [dt.datetime(2024, 2, 1), None]),
        (
            ["00:01:00", "", "25:00:00.5", "-1 days +23:59:59", '"1 day, 0:00:02"', "2\xa0days"],
            [s and dt.timedelta(seconds=s) for s in (60, None, 90000.5, -1, 86402, 172800)],
        ),
        (["00:01:00", "00:61:00"], ["00:01:00", "00:61:00"]),
        (["01/02/24", "A1234"], ["01/02/24", "A1234"]),
        (["", ""], [None, None]),
    ],
    ids=lambda cells: str(cells[0]),
)
@pytest.mark.parametrize("gap", [0, 300], ids=["at once", "late"])
def test_the_types_of_text(typed, parser, monkeypatch, cells, values, gap):
    monkeypatch.setattr("steinbound._cli.files.text.blocks.BLOCK_BYTES", 1000)
    found = typed("n;x\n" + "7;\n" * gap + "".join(f"7;{cell}\n" for cell in cells))
    assert found == {"n": [7] * (gap + len(cells)), "x": [None] * gap + values}


def test_a_date_that_can_be_read_in_two_ways(typed):
    text = "t,x,\n01/02/2024,1,\n"
    with pytest.raises(ValueError, match="column 't': '01/02/2024' may start with the day or"):
        typed(text)
    assert typed(text, date_starts="day") == {"t": [dt.datetime(2024, 2, 1)], "x": [1]}
    assert typed(text, date_starts="month")["t"] == [dt.datetime(2024, 1, 2)]


def test_one_column_settles_the_marks_of_another(typed, parser):
    assert typed('x,n\n0.5,"1,554"\n1,20\n')["n"] == [1554, 20]
    assert typed("x;n\n0,5;1.554\n1;20\n")["n"] == [1554, 20]
    assert typed("x;n\n0,5;1\xa0554\n1;20\n")["n"] == [1554, 20]


def test_a_table_may_have_no_numbers(typed, parser):
    assert typed("city,kind\nNew York,a\nSan Jose,b\n") == {
        "city": ["New York", "San Jose"],
        "kind": ["a", "b"],
    }
    assert typed("city\nNew York\nSan Jose\n") == {"city": ["New York", "San Jose"]}
    assert typed("t\n0 days 00:00:01\n1 days 00:00:00\n")["t"][1] == dt.timedelta(1)
    assert typed("t\n1 Feb 2024\n2 Feb 2024\n")["t"][1] == dt.datetime(2024, 2, 2)


@pytest.mark.parametrize("usual", ["1.5", "2024-01-02", "true"])
def test_a_cell_of_another_kind_is_located(typed, parser, usual):
    text = "n,x\n" + f"1,{usual}\n" * 300 + "1,oops\n"
    with pytest.raises(ValueError, match=r"line 302, column 'x': 'oops' .*--na.*--text 'x'"):
        typed(text)
    assert typed(text, na=("oops",))["x"][-1] is None
    assert typed(text, text=("X",))["x"][-2:] == [usual, "oops"]


def test_a_caller_may_know_that_a_column_is_text(opened):
    with opened("zip,x\n01234,1\n", text=()) as source:
        source.table.words = {0: ()}
        [batch] = source.record_batches()
    assert batch.to_pylist() == [{"zip": "01234", "x": 1}]


def test_numbers_among_many_words_are_text(typed, parser):
    with pytest.warns(UserWarning, match="column 'x' is read as text"):
        assert typed("x\n1\n2\n3\n4\nA1\nB2\nC3\n", header=True)["x"] == [*"1234", "A1", "B2", "C3"]
    with pytest.warns(UserWarning, match=r"column 'x' is read as text, since it has '\$1.50'"):
        typed("n,x\n1,$1.50\n2,$7\n")


def test_text_means_what_it_does_to_the_other_commands(typed, parser):
    text = "A title\n\n,k,x\n0,a,-999\n# note\n,,\n1,?,2\n"
    assert typed(gzip.compress(text.encode()), na=("-999", "?")) == {
        "k": ["a", None],
        "x": [None, 2],
    }
    with pytest.raises(ValueError, match="may be a summary"):
        typed("k,x\na,41\nb,25\nc,30\nall,96\n")
    with pytest.raises(ValueError, match="both named 'x'"):
        typed("x,x\n1,2\n")


@ARROW
def test_arrow_keeps_its_types(typed, saved):
    columns = {
        "k": ["a", "?", None] * 40,
        "n": [2**60 + 1, -9, 3] * 40,
        "t": [dt.date(2024, 1, 2)] * 120,
    }
    content = saved(pa.table({**columns, "__index_level_0__": range(120)}))
    assert typed(content) == columns
    found = typed(content, ["N", "k"], skip=3, until=6, na=("?", "-9"))
    assert found == {"n": [2**60 + 1, None, 3], "k": ["a", None, None]}


def test_npy_records_and_matrices(typed):
    records = np.array([("a", b"b", 1.5, "2024-01-02")], "U2, S2, >f4, M8[D]")
    assert list(typed(npy(records)).values()) == [["a"], ["b"], [1.5], [dt.date(2024, 1, 2)]]
    assert typed(npy(np.array([[1, 2], [3, 4]]))) == {"1": [1, 3], "2": [2, 4]}
