"""What all subcommands share: output, errors, the terminal, and life without the extras."""

import contextlib
import errno
import json
import math
import os
import pty
import shlex
import subprocess

import matplotlib
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steinbound as sb
from steinbound._cli import main, report
from tests.cli.process import COMMAND, with_prelude, without

READERS = [
    "asclt x --column mu",
    "watch x",
    "compare x x",
    "sketch x -o x.sb",
    "distance x x --column mu",
    "mle x --column mu --model normal_mean",
    "prior draws x",
]


@pytest.mark.parametrize("name", ["", *main.COMMANDS])
def test_help(command, refusal, name):
    code, out, _ = command(f"{name} --help")
    assert (code, out[:17], "[--" in out) == (0, "usage: steinbound", False)
    assert f"(see {f'steinbound {name}'.strip()} --help)" in refusal(f"{name} --colour")


@pytest.mark.parametrize("words", READERS)
def test_rows_that_are_not_data(command, refusal, tmp_path, words):
    draws = "".join(f"-2,{i % 7},-{i % 3}\n" for i in range(70))
    stan = "# num_warmup = 9\n# save_warmup = 1\nlp__,mu,lprior\n" + "-2,500,0\n" * 9
    (tmp_path / "x").write_text(stan + draws)
    out = command(words).out
    assert (" 70" in out, " 79" in out) == (True, False)
    (tmp_path / "x").write_text("lp__,mu,lprior\n" + draws + ",210,-69\n")
    assert "line 72: ',210,-69' may be a summary" in refusal(words)


def test_json_is_strict():
    data = {"a": sb.Enclosure(1.0, -math.inf, math.inf), "b": np.array([np.nan]), "c": np.int8(3)}
    assert json.loads(report.Report(data, "", []).as_json()) == {
        "a": {"value": 1.0, "lower": "-inf", "upper": "inf"},
        "b": [None],
        "c": 3,
    }


@given(st.floats(-1e300, 1e300, allow_subnormal=False), st.floats(0, 1))
def test_a_printed_interval_contains_the_real_one(low, spread):
    high = low + abs(low) * spread**20
    first, last = map(float, report.interval(low, high)[1:-1].split(", "))
    assert first <= low <= high <= last


def test_control_characters_never_reach_the_terminal(command, refusal, tmp_path):
    name = "a\x1b[2J\n.csv"
    (tmp_path / name).write_text("x\x9b\u202e\n1\n2\n4\n")
    shown = command("asclt", name).out + refusal("asclt", name, "--column", "\x1b]0;")
    shown += refusal("asclt", name + "!") + refusal("asclt", name, "\x07")
    assert r"a\x1b[2J\n.csv" in shown
    assert shown.replace("\n", "").isprintable()


@pytest.mark.slow
def test_the_base_install(tmp_path, rng):
    x = rng.normal(size=20_000)
    np.save(tmp_path / "x.npy", x)
    np.savetxt(tmp_path / "x.txt", x)
    x.tofile(tmp_path / "x.raw")
    pq.write_table(pa.table({"x": x}), tmp_path / "x.parquet")

    def run(words):
        bare = without("pyarrow", "rich", "matplotlib", "pandas", "dask", "scipy")
        return subprocess.run([*bare, *words.split()], capture_output=True, text=True, cwd=tmp_path)

    assert "Verdict: pass" in run("asclt --demo").stdout
    for words in "x.npy", "x.txt", "x.raw --dtype float64":
        assert json.loads(run(f"asclt --json {words}").stdout)["peak"] == sb.asclt(x).peak
    for words, extra in ("x.parquet", "cli"), ("x.npy --plot x.png", "plot"):
        done = run(f"asclt {words}")
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert f"'{extra}' extra" in done.stderr


@pytest.mark.slow
def test_a_bar_is_drawn_on_a_terminal_and_kept_out_of_the_json(tmp_path, rng):
    np.save(tmp_path / "[bold]x.npy", rng.normal(size=1000))
    eager = with_prelude("from steinbound._cli import progress; progress.QUIET_SECONDS = 0")
    words = [*eager, "asclt", "[bold]x.npy", "--json"]
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    out = subprocess.check_output(words, stderr=terminal, cwd=tmp_path, env=environment)
    os.close(terminal)
    drawn = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as file:
        while part := file.read(4096):
            drawn += part
    assert json.loads(out)["n"] == 1000
    assert all(piece in drawn for piece in (b"[bold]x.npy", b"100%", b"1,000 rows"))
    assert subprocess.run(words, capture_output=True, cwd=tmp_path).stderr == b""


@pytest.mark.slow
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "asclt", "--demo"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("asclt", ["the limit, N(0, 1)", "values seen"]),
        ("distance --against norm", ["u: $x^$.npy", "v: norm", "Wasserstein distance"]),
        ("distance --against cauchy", ["Bounded Wasserstein distance"]),
    ],
)
def test_plots_keep_a_name_as_text(command, tmp_path, rng, words, shown):
    np.save("$x^$.npy", rng.normal(size=200))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert command(words, "$x^$.npy", "--plot", "p.SVG").code == 0
    picture = (tmp_path / "p.SVG").read_text()
    assert [text for text in shown if text not in picture] == []


@pytest.mark.parametrize(
    "words",
    [
        "asclt x --mean 0 --mean 1",
        "asclt x --header --no-header",
        "distance x y --column a --column b",
        "prior poisson --total 1 --n 2 --prior flat --prior jeffreys",
    ],
)
def test_an_option_given_twice(refusal, words):
    assert "given twice" in refusal(words)


@pytest.mark.parametrize("words", READERS)
def test_workers_have_one_default(refusal, words):
    assert main._parse(words.split()).workers == -1
    assert "--workers: expected 1 or more" in refusal(f"{words} --workers 0")


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    "words",
    ["asclt absent 2>/dev/full", "asclt 2>&-", "--version >/dev/full", "asclt x >&- 2>/dev/full"],
)
def test_an_unwritable_output_is_not_a_failed_check(tmp_path, words):
    (tmp_path / "x").write_text("3\n1\n4\n")
    line = f"{shlex.join(COMMAND)} {words}"
    assert subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True).returncode == 2


def test_a_failed_plot_keeps_the_old_picture(command, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "x").write_text("3\n1\n4\n")
    (picture := tmp_path / "p.svg").write_text("old")
    picture.chmod(0o640)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        code, _, err = command("distance x x --plot p.svg")
    assert (code, picture.read_text(), "p.svg: No space left" in err) == (2, "old", True)
    assert command("distance x x --plot p.svg").code == 0
    assert (picture.stat().st_mode & 0o777, sorted(os.listdir())) == (0o640, ["p.svg", "x"])
