"""`steinbound watch`."""

import json
import re
import signal
import subprocess
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import steinbound as sb
from tests.cli.process import COMMAND
from tests.cli.test_live import pipe


@pytest.fixture
def log(command, rng):
    frame = pd.DataFrame(
        {
            "when": [f"t{row}" for row in range(20_000)],
            "Latency": rng.standard_normal(20_000).round(4),
            "host": "a",
            "errors": rng.poisson(2, 20_000),
        }
    )
    frame.loc[3000:, "Latency"] += 4
    frame.loc[12_000:, "errors"] = rng.poisson(2.16, 8000)
    frame.to_csv("log.csv", index=False)
    return frame


def objects(outcome):
    assert (outcome.code, outcome.err) == (0, "")
    return [json.loads(line) for line in outcome.out.splitlines()]


def expected(watch):
    assert watch.alarms
    return json.loads(json.dumps([asdict(alarm) for alarm in watch.alarms]))


def test_every_numeric_column_of_any_format(command, log):
    log.to_parquet("log.parquet")
    log.to_feather("log.arrow")
    for name in ("log.csv", "log.parquet", "log.arrow"):
        assert objects(command(f"watch {name} --json")) == expected(sb.Watch().update(log))
    np.save("log.npy", log.Latency)
    (alarm,) = objects(command("watch log.npy --json --workers 1"))
    assert alarm["at"] == sb.Watch().update(log.Latency).alarms[0].at


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        ("--alpha 1e-9", {"alpha": 1e-9}),
        ("--false-alarm-every 1e4", {"false_alarm_every": 10_000}),
        ("--tolerance 0.3", {"tolerance": 0.3}),
    ],
)
def test_the_promise(command, log, words, settings):
    found = objects(command(f"watch log.csv --json --column latency --column 4 {words}"))
    assert found == expected(sb.Watch(**settings).update(log)) != expected(sb.Watch().update(log))


def test_sentences_and_exit_codes(command, log):
    (alarm,) = sb.Watch().update(log.Latency).alarms
    code, out, _ = command("watch log.csv --column latency --fail-on-alarm --plot log.png")
    assert (code, out.splitlines()[:3]) == (1, [str(alarm), "", "1 alarm in 20,000 rows"])
    assert Path("log.png").read_bytes().startswith(b"\x89PNG")
    code, out, _ = command("watch log.csv --until 100 --fail-on-alarm")
    assert (code, out.splitlines()[0]) == (0, "No alarm in 99 rows")
    assert "Nothing has been tested yet" in out


def test_times_do_not_depend_on_where_a_run_stopped(command, log):
    jump, creep = whole = objects(command("watch log.csv --json --time when"))
    assert (jump["time"], jump["since_time"]) == (f"t{jump['at'] - 1}", f"t{jump['since']}")
    lag = creep["at"] - creep["since"]
    assert lag > 1024
    assert 0 <= int(creep["since_time"][1:]) - creep["since"] <= lag / 32
    found = []
    for end in (3002, 9000, creep["at"] - 5, 20_000):
        log[:end].to_csv("growing.csv", index=False)
        found += objects(command("watch growing.csv --json --time when --checkpoint ck"))
    assert found == whole
    code, out, _ = command("watch growing.csv --time when --checkpoint ck --fail-on-alarm")
    assert (code, out.splitlines()[0]) == (0, "No alarm in 0 new rows")


def test_a_reference(command, log):
    log[:2000].rename(columns=str.upper).iloc[:, ::-1].to_parquet("good.parquet")
    log[2990:].to_csv("new.csv", index=False)
    found = objects(command("watch new.csv --json --reference good.parquet"))
    assert found == expected(sb.Watch(log[:2000]).update(log[2990:]))
    assert found[0]["at"] < 20


def test_missing_values_and_differences(command, refusal, log):
    log["walk"] = log.Latency.cumsum().round(4).mask(log.index % 97 == 5)
    log.to_csv("log.csv", index=False)
    assert "line 7" in refusal("watch log.csv")
    found = objects(command("watch log.csv --json --column walk --nan-policy omit --diff"))
    changes = log[["walk"]].dropna().diff().reindex(log.index)
    assert found == expected(sb.Watch().update(changes, nan_policy="omit"))


def test_an_alarm_above_a_bad_line_is_printed_and_saved(command, log):
    Path("log.csv").write_text(log[:3100].to_csv(index=False) + "t,inf,a,1\n")
    code, out, err = command("watch log.csv --checkpoint ck")
    assert (code, out.count("the level rose"), sb.load("ck").n) == (2, 1, 3100)
    assert "line 3102" in err


def test_refusals(command, refusal, log):
    assert "cannot be watched too" in refusal("watch log.csv --column errors --time errors")
    assert "not allowed with" in refusal("watch log.csv --alpha 0.1 --false-alarm-every 10")
    assert "but not both" in refusal("watch - --reference -")
    log[["when", "errors"]].to_csv("part.csv", index=False)
    assert "part.csv" in refusal("watch log.csv --reference part.csv")
    assert "no column of numbers" in refusal("watch part.csv --time errors")
    command("watch log.csv --checkpoint ck")
    assert "tolerance was 0.0" in refusal("watch log.csv --checkpoint ck --tolerance 0.1")


def test_text_from_the_file_stays_text(command):
    rows = "".join(f"\x1b[2J{row},{row // 1000},0\n" for row in range(1100))
    Path("odd.csv").write_text("t,$\\frac\x07$,b\n" + rows)
    code, out, _ = command("watch odd.csv --time t --plot odd.svg")
    assert (code, "\x1b" in out, "\x07" in out) == (0, False, False)
    assert r"At \x1b[2J1003 (row 1,004) in column $\frac\x07$" in out


def test_a_restarted_pipe_goes_on_without_a_replay(command, log):
    found = []
    for text in (log[:2998].to_csv(index=False), log[2998:].to_csv(index=False, header=False)):
        with pipe(text) as path:
            found += objects(command(f"watch {path} --json --checkpoint ck"))
    assert found == expected(sb.Watch().update(log))


@pytest.mark.slow
def test_an_alarm_comes_while_the_pipe_is_open(log):
    (alarm,) = sb.Watch().update(log.Latency).alarms
    words = [*COMMAND, "watch", "-", "--column", "latency", "--checkpoint", "ck"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        run.stdin.write(log[: alarm.at].to_csv(index=False))
        run.stdin.flush()
        assert run.stdout.readline() == f"{alarm}\n"
        run.send_signal(signal.SIGTERM)
        assert f"1 alarm in {alarm.at:,} rows" in run.stdout.read()
    assert (run.returncode, sb.load("ck").alarms[0].at) == (143, alarm.at)


@pytest.mark.parametrize("rows", [2000, 9000], ids=["row by row", "by Arrow"])
@pytest.mark.parametrize("more", ["", "--nan-policy omit", "--diff", "--reference calm.{}"])
def test_no_column_is_passed_over_or_stops_the_rest(command, rng, rows, more):
    row = np.arange(rows)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "ok": rng.random(rows) < np.where(row < 1500, 0.99, 0.5),
            "late": np.where(row < 301, np.nan, rng.normal(size=rows) * (1 + 9 * (row > 1500))),
            "wait": rng.integers(1, np.where(row < 1500, 10, 99)),
            "never": np.nan,
            "note": np.where(row % 400 == 399, "timed out", None),
        }
    )
    for name, part in (("all", frame), ("calm", frame[:1400])):
        part.to_parquet(f"{name}.parquet")
        part.assign(wait=part.wait.astype(str) + " ms").to_csv(f"{name}.csv", index=False)
    text, binary = (command(f"watch all.{f} --json {more.format(f)}") for f in ("csv", "parquet"))
    assert (text.code, text.out) == (0, binary.out)
    assert {json.loads(line)["column"] for line in text.out.splitlines()} == {"ok", "late", "wait"}
    assert text.err.endswith("there were no numbers to watch in never, note\n")
    assert binary.err.endswith("there were no numbers to watch in never\n")


def test_a_gap_counts_once_its_column_has_begun(command, refusal):
    Path("a.csv").write_text("a,b\n" + "1,\n" * 300 + "1,2\n")
    assert "line 2, column 'b'" in refusal("watch a.csv --column a --column b")
    assert command("watch a.csv --checkpoint a.sb")[::2] == (0, "")
    Path("a.csv").write_text("a,b\n" + "1,\n" * 300 + "1,2\n1,\n")
    for more in ("", "--checkpoint a.sb"):
        assert "line 303, column 'b': an empty cell" in refusal(f"watch a.csv {more}")


def test_values_too_large_to_draw(command, rng):
    np.save("x.npy", rng.uniform(-1, 1, 600) * 1.7e308)
    code, out, err = command("watch x.npy --plot x.png")
    assert (code, out[:8]) == (2, "No alarm")
    assert err == "steinbound: error: --plot cannot draw values beyond 1e+305; rescale the data\n"


def test_the_report_names_the_columns_that_are_not_watched(command):
    Path("a.csv").write_text(",t,host,size,x\n0,noon,a,5 kB,1\n1,night,b,1 MB,2\n")
    assert "Not watched host, size\n" in re.sub(" +", " ", command("watch a.csv --time T").out)
