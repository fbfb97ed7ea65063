"""Text as people save it gives the clean file's values, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import math
import re

import numpy as np
import pytest

import steinbound as sb
from steinbound._cli.files import ReadOptions, label_of, table
from steinbound._cli.files.table import FileError
from steinbound._cli.files.text import blocks
from steinbound._cli.files.text.reader import TextTable

pytestmark = pytest.mark.usefixtures("parser")

VALUES = [1.5, -2.25, 30.0]
DECIMALS = "".join(f"{i}.5\n" for i in range(20))

SAME = {
    "lone": "1.5\n-2.25\n30\n",
    "no final line end": "1.5\n-2.25\n30",
    "byte-order mark": "\ufeff1.5\n-2.25\n30\n",
    "CRLF": "x\r\n1.5\r\n-2.25\r\n30\r\n",
    "CR": "x\r1.5\r-2.25\r30\r",
    "doubled CR": "x\r\r\n1.5\r\r\n-2.25\r\r\n30\r\r\n",
    "padding": "  1.5 \n\t-2.25\n\xa030\n",
    "blank lines": "\n\n1.5\n\n  \n-2.25\n30\n\n",
    "exponents and signs": "+15E-1\n−2.25\n3e1\n",
    "comments": "# a, b\nk,x\n# c\na,1.5\n  # 1,2\nb,-2.25\n#note\nc,30\n#\n",
    "value commented out": "1.5\n#7\n-2.25\n30\n",
    "title": "Yields of 2024, daily\n\nk,x\na,1.5\nb,-2.25\nc,30\n",
    "title with the table's width": "Yields, daily\nk,x\na,1.5\nb,-2.25\nc,30\n",
    "padded title": "Yields,,\nk,x,n\na,1.5,u\nb,-2.25,v\nc,30,w\n",
    "title and no header": "Yields\na,1.5\nb,-2.25\nc,30\n",
    "title over a lone header": "Daily yields\nx\n1.5\n-2.25\n30\n",
    "rule": "k  x\n---  ---\na  1.5\nb  -2.25\nc  30\n",
    "Markdown": "| k | x |\n|:--|--:|\n| a | 1.5 |\n| b | -2.25 |\n| c | 30 |\n",
    "a stamp in brackets": "[10:00] 1.5\n[10:01] -2.25\n[10:02] 30\n",
    "semicolons and commas": "k;x\na;1,5\nb;-2,25\nc;30\n",
    "tabs and commas": "k\tx\na b\t1,5\nc\t-2,25\nd\t30\n",
    "quoted commas": 'x\n"1,5"\n"-2,25"\n"30"\n',
    "bars": "k|x\na|1.5\nb|-2.25\nc|30\n",
    "aligned": "  k      x\n  a    1.5\n bb  -2.25\n  c\t30\n",
    "spaces after commas": 'k, x\n"a, b", 1.5\nc, -2.25\nd, 30\n',
    "numbers in text": "Room 1 east,1.5\nRoom 2 west,-2.25\nRoom 3 east,30\n",
    "dates": "31.01.2024 10:00,1.5\n01.02.2024 10:00,-2.25\n02.02.2024 10:00,30\n",
    "trailing commas": "k,x\na,1.5,\nb,-2.25,\nc,30\n",
    "rows of separators": 'k,x\na,1.5\n,\nb,-2.25\n"",""\nc,30\n,\n',
    "cell of several lines": 'k,x\n"a\n#b\n\n7,8",1.5\nc,-2.25\nd,30\n',
    "inch marks": 'k,x\n5" disk,1.5\nb,-2.25\nc,30\n',
    "pandas index": ",x\n0,1.5\n1,-2.25\n2,30\n",
    "R row names": '"x"\n"1" 1.5\n"2" -2.25\n"3" 30\n',
    "Excel's sep line": "sep=;\nk;x\na;1.5\nb;-2.25\nc;30\n",
    "failed formula as a label": "k,x\na,1.5\n#N/A,-2.25\nc,30\n",
    "flags beside": "ok,x\nTRUE,1.5\nFALSE,-2.25\nTRUE,30\n",
    "Latin-1 names": "µ,x\né,1.5\nü,-2.25\nç,30\n".encode("latin-1"),
    "units": "k,x\n10:00,1.5 ms\n10:01,-2.25 ms\n10:02,30 ms\n",
    "units in a lone column": "p95\n1.5 ms\n-2.25 ms\n30 ms\n",
    "units and decimal commas": "k;x\na;1,5°C\nb;-2,25°C\nc;30°C\n",
    "a name like an amount": "k,10 ms\na,1.5\nb,-2.25\nc,30\n",
    "a title like an amount": "5 min\n\nx\n1.5\n-2.25\n30\n",
    "units beside": "size,x\n5 kg,1.5\n7 kg,-2.25\n1 kg,30\n",
    "gzip": gzip.compress(b"x\n1.5\n") + gzip.compress(b"-2.25\n30\n"),
    "bzip2": bz2.compress(b"1.5\n-2.25\n30\n"),
    "xz": lzma.compress(b"1.5\n-2.25\n30\n"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_reads_like_the_clean_file(read, content):
    assert read(content) == VALUES


# The text, what the message must say, the options that settle it, and the values then.
UNSETTLED = [
    ("1,5\n2,25\n", "line 1.*'1,5'.*--decimal , or --delimiter ,", {"decimal": ","}, [1.5, 2.25]),
    ("x\n3\n2,25\n", "line 3.*'2,25'.*--decimal ,", {"decimal": ","}, [3, 2.25]),
    ("1,5\n2,25\n", "--delimiter ,", {"delimiter": ",", "column": "2"}, [5, 25]),
    ("1,500\n2\n", "--thousands ,", {"thousands": ","}, [1500, 2]),
    ("k;x\na;1.500\nb;20\n", "line 2.*'1.500'.*--decimal", {"thousands": "."}, [1500, 20]),
    (
        "k;x\n" + "a;1\n" * 300 + "a;1.000\n",
        "line 302.*'1.000'.*--decimal",
        {"thousands": "."},
        [1] * 300 + [1000],
    ),
    ("1.500\n20\n", "line 1.*'1.500'.*--thousands", {"decimal": "."}, [1.5, 20]),
    ('k,x\na,"1,500"\n', "line 2.*'1,500'.*--thousands", {"decimal": ","}, [1.5]),
    ("x,y\n1,2\n", "2 columns hold numbers.*--column: 'x', 'y'", {"column": "Y"}, [2]),
    ("n,cost\n1,$2\n", "2 columns hold numbers", {"column": "1"}, [1]),
    ("x\n1\nNA\n2\n", "line 3: 'NA' is a missing value", {"nan_policy": "omit"}, [1, 2]),
    ("x\n1\n-nan(ind)\n", "line 3: .* is a missing value", {"nan_policy": "omit"}, [1]),
    ("NA\n1\n", "line 1: 'NA' is a missing value", {"nan_policy": "omit"}, [1]),
    ('x\n1\n""\n', "line 3: an empty cell", {"nan_policy": "omit"}, [1]),
    ("x\n1\n#N/A\n", "line 3: '#N/A'", {"nan_policy": "omit"}, [1]),
    ("x\n***\n1\n", r"line 2: '\*\*\*'.*--na", {"na": ("***",), "nan_policy": "omit"}, [1]),
    ("1O.5\n2\n3\n", "line 1: '1O.5' may be a header", {"header": True}, [2, 3]),
    ("0\n" + DECIMALS, "line 1: '0' may be a header", {"header": True}, np.arange(20) + 0.5),
    ("x\noops\n1\n", "line 2: 'oops'.*--skip 1", {"skip": 1}, [1]),
    ("k,x\na,1\n#2,2\n", "line 3.*--comment", {"comment": ""}, [1, 2]),
    ("k,x\na,1\n#2,2\n", "line 3.*--comment", {"comment": "#"}, [1]),
    ("x\n1\n% note\n2\n", "line 3: '% note'", {"comment": "%"}, [1, 2]),
    ("k,x\na,1\nb,2\nTotal,3\n\n", "line 4.*--until 3", {"until": 3}, [1, 2]),
    ("k,x\na,1\nb,2\nSource: us\n", "line 4.* 1 cell where the table has 2", {"until": 3}, [1, 2]),
    ("1\n2\nthe summary\nn 2\nlow 1\nhigh 2\n", "line 1.*above the header", {"until": 2}, [1, 2]),
    ("\n" * 100_001 + "1\n", "within 100,000 lines.*--skip", {"skip": 100_000}, [1]),
    ("1\n2\n".encode("utf-16"), "--encoding utf-16", {"encoding": "utf-16"}, [1, 2]),
    ("x\n1\ninf\n", "line 3: 'inf' must be finite", {"infinite": True}, [1, math.inf]),
]


@pytest.mark.parametrize(
    ("content", "message", "options", "values"), UNSETTLED, ids=lambda v: str(v)[:20]
)
def test_a_doubt_is_named_with_the_option_that_settles_it(read, content, message, options, values):
    with pytest.raises(ValueError, match="data: .*" + message):
        read(content)
    assert read(content, **options) == list(values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there are no data"),
        ("k,x\n", "there are no data"),
        ("a\nb\n", "found no numbers"),
        ("1\n2\n1_0\n", "line 3: '1_0' is not a number"),
        ("1\n0x10\n2\n", "line 2: '0x10' is not a number"),
        ("p95\n900 ms\n1.2 s\n", "line 3: '1.2 s' has the unit 's', but .* 'ms'"),
        ("9:00 900 ms\n9:01 1.2 s\n", "line 2: .* has the unit 's', but .* 'ms'"),
        ("x\n1\n2\n3 kg\n", "line 4: '3 kg' has the unit 'kg', but .* none"),
        ("k,x\na,1\nb,2\nc,3 acres\n", "line 4.* if a unit follows it"),
        ("1\n2\n1e999\n", "line 3: '1e999' is too large"),
        ("1\n9007199254740993\n", r"line 2: '9007199254740993' is an integer beyond 2\*\*53"),
        ("k;x\na;1,5\nb;2.5\n", "line 3, column 'x': '2.5' is not a number"),
        ("k,x\na,1\nb,2\nc,3,5\n", "line 4: 'c,3,5' has 3 cells where the table has 2"),
        ("k,x\na,1,5\nb,2,5\n", "columns hold numbers|line 1"),
        ('x,k\n1,a\n2,a\n3,a\n4,"a\n5,"b\n6,c\n', "line 5: a quotation mark"),
        ('x,k\n1,a\n2,a\n3,"a\n', "line 4: a quotation mark"),
        ("k,x\na,1\nb,2\nk,x\nc,3\n", "line 4, column 'x': 'x' is not a number"),
        (gzip.compress(b"1\n" * 1000)[:-12], "cannot be read"),
        ('{"t": 1, "x": 2.5}\n{"t": 2, "x": 3.5}\n', "this is JSON"),
        ("[\n 1.5,\n 2.5\n]\n", "this is JSON"),
        (b"PK\x03\x04", "zip archive"),
    ],
)
def test_faults(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "column", "values"),
    [
        ("a,A\n1,2\n", "A", [2]),
        ("a, Größe \n1,2\n", "GRÖSSE", [2]),
        ("# t x\n1 2\n3 4\n", "x", [2, 4]),
        ("k,2019,2020\na,1,2\n", "2020", [2]),
        ("a,b\n1,***\n2,3\n", "a", [1, 2]),
        ('k,x\na,"1,234.5"\nb,7\n', "x", [1234.5, 7]),
        ("k;x\na;1.234,5\nb;1.000\n", "x", [1234.5, 1000]),
        ("k;x\na;1\xa0234,5\n", "x", [1234.5]),
        ("y;x\n0.5;1.234\n", "x", [1.234]),
        ("1,5 2,5\n3,5 4,5\n", "1", [1.5, 3.5]),
        ("k\tp95\na\t7 ms\nb\t9 ms\n", "p95", [7, 9]),
        ("p95\n7 ms\n9 ms\n", "p95", [7, 9]),
        ("x\ntrue\nFALSE\n", None, [1, 0]),
    ],
)
def test_columns_and_notations(read, content, column, values):
    assert read(content, column=column) == values


def test_a_wrong_column_lists_the_right_ones(read):
    with pytest.raises(ValueError, match="no column '0'; the columns are 'a', 'b'"):
        read("a,b\n1,2\n", column="0")
    with pytest.raises(ValueError, match=r"no column 'a'.*it has no header"):
        read("1,2,3\n", column="a")
    with pytest.raises(ValueError, match="columns 1 and 2 are both named 'a'"):
        read("a,a\n1,2\n", column="a")


def test_a_name_is_looked_up_and_not_searched_for(opened, monkeypatch):
    names, folded = [f"c{i}" for i in range(300)], []
    monkeypatch.setattr(table, "folded", lambda name: folded.append(name) or name.lower())
    with opened(",".join(names) + "\n" + ",".join("7" * 300)) as source:
        assert len(source.read([name.upper() for name in names]).columns) == 300
    assert len(folded) <= 600


def test_a_column_that_starts_empty_is_not_passed_over(read):
    with pytest.raises(ValueError, match="2 columns hold numbers"):
        read("n,x\n" + "1,\n" * 300 + "1,2\n")


def test_differences_and_weights_skip_dropped_rows(opened):
    text = "x,w\n1,9\n-999.0,1\n4,2\n5,\n,\n9,3\n"
    with opened(text, weights="w", diff=True, na=("-999",), nan_policy="omit") as source:
        values, weights = source.read().arrays()
    assert (values.tolist(), weights.tolist()) == ([3, 5], [2, 3])
    assert (source.used, source.dropped) == (3, 2)


@pytest.mark.parametrize(("diff", "words"), [(False, "is"), (True, "leads to a change that is")])
def test_whoever_takes_a_chunk_blames_the_line(opened, diff, words):
    with (
        opened("x\n1\nNA\n\n-2.0\n3\n", diff=diff, nan_policy="omit") as source,
        pytest.raises(ValueError, match=f"data: line 5: '-2.0' {words} out of range: a product"),
    ):
        sb.Monitor.product(1).update(rows.columns[0] for rows in source.chunks())


def test_labels_and_missing_values_stay_with_their_rows(opened):
    text = 't,a,b\n"May 1, 9:00",1,2\n\n# note\n,NA,4\n 3 ,5,-9\n'
    with opened(text, na=("-9",), nan_policy="omit") as source:
        [rows] = source.chunks(["b", "a"], "T", gappy=["a", "b"])
    np.testing.assert_array_equal(rows.arrays(), [[2, 4, np.nan], [1, np.nan, 5]])
    assert [label_of(rows, row) for row in range(3)] == ["May 1, 9:00", "", "3"]
    assert label_of(rows.part(2, 1), 0) == "3"


def test_many_columns_lose_a_row_together(opened):
    with opened("k,a,b\nu,1,2\nv,NA,4\nw,5,6\n", nan_policy="omit") as source:
        assert source.numeric_names == ["a", "b"]
        assert np.transpose(source.read(["B", "a"]).arrays()).tolist() == [[2, 1], [6, 5]]


def test_a_gappy_column_drops_no_row(opened):
    text = "a,b\n1,NA\nNA,4\n5,6\n"
    with opened(text, nan_policy="omit") as source:
        np.testing.assert_equal(
            source.read(["a", "b"], gappy=["B"]).arrays(), [[1, 5], [np.nan, 6]]
        )
    assert (source.used, source.dropped) == (2, 1)
    with opened(text) as source, pytest.raises(ValueError, match="line 3, column 'a'"):
        source.read(["a", "b"], gappy=["b"])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [23, 64, 1000])
def test_lines_keep_their_numbers_across_blocks(read, monkeypatch, end, size):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
    lines = ["k,x", *(f'"a\nb",{i}' if i % 50 == 7 else f"a,{i}" for i in range(400))]
    text = "\n".join(lines).replace("\n", end)
    assert read(text, diff=True) == [1] * 399
    assert read(text, skip=401, until=404) == [392, 393, 394]
    with pytest.raises(ValueError, match="line 400, column 'x': 'x390'"):
        read(text.replace(",390", ",x390"))


def test_a_path_is_not_a_pattern(read, tmp_path):
    (tmp_path / "d1.csv").write_text("1\n")
    (tmp_path / "d[1].csv").write_text("2\n")
    assert read(tmp_path / "d[1].csv") == [2]
    with pytest.raises(ValueError, match=re.escape("d*.csv: No such file")):
        read(tmp_path / "d*.csv")


def test_an_endless_line_is_refused_at_the_limit():
    class Endless(io.RawIOBase):
        given = 0

        def read(self, size):
            self.given += size
            return b"1" * size

    stream = Endless()
    with pytest.raises(FileError, match="line 1 is longer than the limit of 16 MiB"):
        TextTable(stream, ReadOptions(), seekable=True)
    assert stream.given <= blocks.MAX_LINE_BYTES + blocks.BLOCK_BYTES


def test_bare_names_above_quoted_row_names(read):
    text = 'x v\n"0" 0.5 7\n"1" 1.5 8\n'
    assert read(text, column="X") == read(text, column="2", header=True) == [0.5, 1.5]
