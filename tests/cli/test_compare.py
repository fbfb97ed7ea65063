import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import steinbound as sb
from steinbound._cli import compare_files


@pytest.fixture
def tables(command, rng):
    def draw(shift):
        return pd.DataFrame(
            {
                "Age": rng.normal(40 + shift, 10, 4000).round(1),
                "shop": rng.choice(["north", "south"], 4000),
                "zip": rng.choice(["01234", "56789"], 4000),
                "items": np.where(rng.random(4000) < 0.1, np.nan, rng.poisson(2, 4000)),
                "paid": rng.random(4000) < 0.5,
                "day": pd.to_datetime(rng.integers(99, size=4000), unit="D"),
            }
        )

    u, v = draw(0), draw(5)
    for name, frame in (("u", u), ("v", v)):
        frame.to_parquet(f"{name}.parquet")
        frame.to_csv(f"{name}.csv", index=False)
    return u, v


def estimates(outcome):
    return {
        (row["column"], row["group"]): (row["kolmogorov"] or row["total_variation"])["estimate"]
        for row in outcome.json["rows"]
    }


def test_it_prints_what_the_library_finds(command, tables):
    code, out, err = command("compare u.parquet v.parquet")
    assert (code, err) == (0, "")
    assert out == f"v.parquet against u.parquet\n\n{sb.compare(*tables)}\n"
    assert command("compare u.parquet v.parquet --fail-on-drift").code == 1
    assert command("compare u.parquet u.parquet --fail-on-drift").code == 0


@pytest.mark.parametrize("by", ["", "--by SHOP"])
def test_every_format_and_a_sketch_agree(command, tables, monkeypatch, by):
    expected = estimates(command(f"compare u.parquet v.parquet --json {by}"))
    assert command("sketch u.parquet -o u.sb --by shop --json").json["n"] == 4000
    assert command("sketch v.csv -o v.sb --by shop --text zip").code == 0
    for sides in ("u.parquet v.csv", "u.csv v.parquet", "u.csv v.csv", "u.sb v.csv", "u.sb v.sb"):
        outcome = command(f"compare {sides} --json {by}")
        assert estimates(outcome) == pytest.approx(expected, abs=1e-9)
        assert (outcome.json["drifted"], outcome.json["sketched"]) == (["Age"], "sb" in sides)
    monkeypatch.setattr(compare_files, "MOST_BYTES_HELD", 1000)
    outcome = command(f"compare u.parquet v.parquet --json {by}")
    assert (estimates(outcome), outcome.json["sketched"]) == (pytest.approx(expected), True)


def test_options(command, tables):
    found = command(
        "compare u.csv v.csv --json --tolerance 0 --tolerance age=2 --column age --column day"
    ).json
    assert [(row["column"], row["tolerance"]) for row in found["rows"]] == [("day", 0), ("Age", 2)]
    assert found["rows"][0]["largest_gap"]["value"].startswith("1970-")
    found = command("compare u.csv v.csv --json --anytime --confidence-level 0.5").json
    assert (found["anytime"], found["confidence_level"]) == (True, 0.5)


def test_the_page_and_the_plot(command, tables):
    assert command("compare u.parquet v.parquet --html a.html --plot a.svg").code == 0
    with open("a.html", encoding="utf-8") as page:
        assert page.read() == sb.compare(*tables).to_html("v.parquet against u.parquet")
    assert os.path.getsize("a.svg") > 1000


def test_a_sketch_goes_on_from_a_saved_one(command, tables):
    command("sketch u.parquet v.parquet -o both.sb")
    command("sketch u.parquet -o a.sb")
    assert "8,000" in command("sketch a.sb v.csv -o a.sb").out
    assert set(estimates(command("compare a.sb both.sb --json")).values()) == {0}


def test_terminal_escapes_are_spelled_out(command):
    pd.DataFrame({"\x1b[31m": ["\x1b[2J"] * 999}).to_parquet("a.parquet")
    pd.DataFrame({"\x1b[31m": ["\x07"] * 999}).to_parquet("b.parquet")
    out = command("compare a.parquet b.parquet").out
    assert "\\x1b[2J" in out
    assert out.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("compare u.csv none.csv", "none.csv"),
        ("compare - -", "only one side"),
        ("compare u.csv v.csv --html u.csv", "would overwrite u.csv"),
        ("compare u.csv v.csv --html no/a.html", "a folder that exists"),
        ("compare u.csv v.csv --tolerance age=-1", "--tolerance needs a number"),
        ("compare u.csv v.csv --tolerance 1 --tolerance 2", "given twice"),
        ("compare u.csv v.csv --tolerance height=1", "height"),
        ("compare u.csv v.csv --by height", "height"),
        ("compare u.csv v.csv --confidence-level 95", "--confidence-level must lie"),
        ("compare u.sb v.csv --by shop", "u.sb was not made with this --by"),
        ("compare other.sb v.csv", "holds a Sketch"),
        ("sketch u.csv -o u.csv", "would overwrite u.csv"),
        ("sketch u.csv -o v.csv", "not a table's sketch"),
        ("sketch u.csv -o other.sb", "not a table's sketch"),
        ("compare u.csv v.csv --html other.sb", "would overwrite other.sb"),
        ("sketch u.csv none.csv -o a.sb", "none.csv"),
        ("sketch u.sb -o a.sb --by shop", "shop"),
    ],
)
def test_refusals(refusal, tables, words, message):
    sb.TableSketch().update(tables[0]).save("u.sb")
    sb.Sketch().save("other.sb")
    assert message in refusal(words)


def test_headers_match_in_any_letter_case(command, tables):
    tables[1].rename(columns=str.upper).to_csv("loud.csv", index=False)
    expected = estimates(command("compare u.csv v.csv --json --by shop"))
    found = command("compare u.csv loud.csv --json --by SHOP")
    assert estimates(found) == expected
    assert "'AGE' is taken to be 'Age', and so on for 6 columns" in found.err
    assert command("sketch u.csv loud.csv -o both.sb --json").json["columns"] == list(tables[0])
    assert len(command("compare loud.csv both.sb --json").json["rows"]) == 6


@pytest.mark.parametrize("rows", [500, 4000], ids=["row by row", "by Arrow"])
def test_a_frame_does_not_drift_from_itself(command, rng, rows):
    spans = pd.to_timedelta(rng.integers(-(10**14), 10**15, rows))
    frame = pd.DataFrame(
        {
            "clock": (pd.Timestamp(0) + spans.round("ms")).time,
            "span": spans.where(rng.random(rows) < 0.9),
            "days": spans.round("D"),
            "region": rng.choice(["NA", "EU", "None", None], rows),
            "note": rng.choice(["", "x"], rows),
            "sparse": rng.choice(["", "x", None], rows, p=[0.01, 0.5, 0.49]),
            "code": pd.Categorical(rng.integers(3, size=rows)),
        }
    )
    frame.to_feather("a.arrow")
    frame.to_csv("a.csv", index=False)
    command("sketch a.arrow -o a.sb --by code")
    for sides in ("a.arrow a.csv", "a.csv a.arrow", "a.sb a.csv"):
        outcome = command(f"compare {sides} --json")
        assert (outcome.json["drifted"], outcome.err) == ([], "")
        for row in outcome.json["rows"]:
            found = (row["kolmogorov"] or row["total_variation"])["estimate"]
            assert found + row["missing"]["estimate"] <= 0.07 * (row["column"] == "sparse")


@pytest.mark.parametrize("reference", ["u.csv", "u.parquet", "u.sb"])
def test_a_column_that_turns_to_text_does_not_stop_the_rest(command, refusal, tables, reference):
    command("sketch u.parquet -o u.sb --by shop")
    frame = tables[0].assign(new=1).astype(object)
    frame.loc[3000:, ["items", "paid", "day", "new"]] = "err"
    frame.to_csv("half.csv", index=False)
    outcome = command(f"compare {reference} half.csv --json --by shop --fail-on-drift")
    reasons = {r["column"]: r["reason"] for r in outcome.json["rows"] if r["status"] == "drifted"}
    assert (outcome.code, outcome.err.count("has 'err'")) == (1, 4)
    assert reasons == {
        "items": "changed its type from numbers to categories",
        "paid": "changed its type from numbers to categories",
        "day": "changed its type from times to categories",
        "new": "appeared",
    }
    assert "line 3002" in refusal(f"compare half.csv {reference}")
    tables[0].to_csv("v.csv", index=False, mode="a")
    assert "line 4002, column 'Age': 'Age' repeats the" in refusal(f"compare {reference} v.csv")


@pytest.mark.parametrize("empty", ["none.parquet", "none.csv"])
def test_a_table_without_rows_has_emptied(command, refusal, tables, empty):
    tables[0][:0].to_parquet("none.parquet")
    tables[0][:0].to_csv("none.csv", index=False)
    assert command(f"sketch {empty} u.parquet {empty} -o u.sb --json").json["n"] == 4000
    for reference in ("u.parquet", "u.csv", "u.sb"):
        outcome = command(f"compare {reference} {empty} --json --fail-on-drift")
        assert outcome.code == 1
        assert [row["reason"][:7] for row in outcome.json["rows"]] == ["emptied"] * 6
    assert command(f"compare u.csv {empty} --by shop --fail-on-drift").code == 1
    for words in (f"compare {empty} u.csv", f"sketch {empty} -o a.sb"):
        assert f"{empty}: there are no data" in refusal(words)
    pd.DataFrame(columns=["Not Found"]).to_csv("page.csv", index=False)
    assert "page.csv: there are no data" in refusal("compare u.csv page.csv")


@pytest.mark.parametrize("rows", [300, 30_000], ids=["row by row", "by Arrow"])
@pytest.mark.parametrize("cell", ["1.25", "north"])
@pytest.mark.filterwarnings("always::UserWarning")
def test_blank_lines_are_the_gaps_of_a_lone_column(command, rows, cell):
    def compared(text):
        Path("b.csv").write_bytes(text.encode())
        outcome = command("compare a.csv b.csv --json")
        return outcome.json["rows"][0]["missing_current"], outcome.err

    Path("a.csv").write_text("x\n" + f"{cell}\n" * rows)
    warning = f"steinbound: warning: {rows:,} blank lines count as gaps\n"
    assert compared("x\n" + f"\n{cell}\n" * rows) == (0.5, warning)
    assert compared("x\r\n" + f"{cell}\r\n" * rows + "\r\n" * rows) == (0.5, warning)
    assert compared("x\n" + f"{cell}\n" * rows + "\n\n") == (0, "")
    assert compared("x\r\r\n" + f"{cell}\r\r\n" * rows) == (0, "")
    assert "bare separators are left out" in compared("x,y\n" + f"{cell},1\n,\n" * rows)[1]
