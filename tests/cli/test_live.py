"""Input that is slow, still being written, or started again loses nothing."""

import io
import json
import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import steinbound as sb
from steinbound._cli.files import ReadOptions, Source
from tests.cli.process import COMMAND

X = np.random.default_rng(0).normal(size=1000).round(6)


def lines(values):
    return "".join(f"{x}\n" for x in values)


def saved_count():
    return sb.load("ck").n if Path("ck").exists() else 0


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def pipe(content, close_when=lambda: True):
    """The path of a pipe that has `content`, and stays open until the condition holds."""
    reader, writer = os.pipe()

    def write():
        with open(writer, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            until(close_when)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield f"/dev/fd/{reader}"
    finally:
        thread.join()
        os.close(reader)


@pytest.fixture
def piped(command):
    def run(content, words=""):
        with pipe(content) as path:
            return command(f"asclt {path} --checkpoint ck --json {words}")

    return run


def assert_took(values):
    saved, whole = sb.load("ck"), sb.asclt(values)
    assert (saved.n, saved.peak) == (whole.n, pytest.approx(whole.peak, rel=1e-10))


def arrow_stream():
    table, sink = pa.table({"x": X}), io.BytesIO()
    pa.ipc.new_stream(sink, table.schema).write_table(table)
    return sink.getvalue()


@pytest.mark.parametrize(
    ("content", "words", "count"),
    [
        ("1.5\n", "", 1),
        ("k,x\na,1\nb,2\nc,", "", 2),
        ('k,x\n5" disk,1\nb,2\nc,3\n', "", 3),
        (lines(X) * 40, "", 40_000),
        (X.tobytes() + b"abc", "--dtype f8", 1000),
        (arrow_stream(), "", 1000),
    ],
    ids=["one line", "half a line", "inches", "a burst", "raw", "Arrow"],
)
def test_what_has_arrived_is_saved_while_the_pipe_is_silent(command, content, words, count):
    seen = []
    with pipe(content, lambda: seen.append(saved_count()) or seen[-1] == count) as path:
        command(f"asclt {path} --checkpoint ck --checkpoint-every 0.1 {words}")
    assert seen[-1] == count


def test_a_pipe_whose_first_bytes_come_apart_loses_none():
    reader, writer = os.pipe()
    os.write(writer, b"1000")

    def rest():
        os.write(writer, b"\n" + lines(X).encode())
        os.close(writer)

    threading.Timer(0.2, rest).start()
    with Source(f"/dev/fd/{reader}", ReadOptions()) as source:
        assert source.read().arrays()[0].tolist() == [1000, *X]
    os.close(reader)


def test_each_line_of_a_slow_pipe_comes_before_the_next_is_written():
    reader, writer = os.pipe()
    os.write(writer, b"Started on port 80\n\nk,x\na,0\n")
    with Source(f"/dev/fd/{reader}", ReadOptions(live=True)) as source:
        chunks = source.chunks()
        for i, line in enumerate([b"b,1\n", b'"c\nd",2\n', b"# note\ne,3\r\n", b""]):
            assert next(chunks).arrays()[0].tolist() == [i]
            os.write(writer, line)
    os.close(writer)
    os.close(reader)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "words"), [(signal.SIGINT, ""), (signal.SIGTERM, "--checkpoint ck")]
)
def test_a_signal_saves_and_reports(command, number, words):
    os.mkfifo("log")
    asclt = [*COMMAND, *f"asclt log --json {words}".split()]
    # Under a shell without job control, a background job inherits an ignored SIGINT.
    usual = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with (
        subprocess.Popen(asclt, stdout=subprocess.PIPE, preexec_fn=usual) as run,
        open("log", "w") as log,
    ):
        log.write(lines(X[:100]) + "0.4")
        log.flush()
        run.send_signal(number)
        assert (json.loads(run.stdout.read())["n"], run.wait()) == (100, 128 + number)
    if words:
        assert_took(X[:100])


@pytest.mark.parametrize("cut", range(1, 9))
@pytest.mark.parametrize("through", ["file", "pipe"])
def test_a_log_that_ended_in_the_middle_of_a_line(command, piped, cut, through):
    start = "k,x\n" + "".join(f"a,{x}\n" for x in X[:50])
    for text in start + "b,-0.125"[:cut], start + "b,-0.125\nc,3\n":
        Path("log").write_text(text)
        done = piped(text) if through == "pipe" else command("asclt log --checkpoint ck --json")
        assert (done.code, "left out" in done.err) == (0, text.endswith(("b", ",", "-")))
        assert done.json["n"] == saved_count()
    assert_took([*X[:50], -0.125, 3])


@pytest.mark.parametrize("words", ["", "--diff"])
@pytest.mark.parametrize(
    "parts",
    [
        [(0, 400), (0, 1000)],
        [(0, 400), (400, 700), (700, 1000)],
        [(0, 400), (390, 400), (390, 700), (690, 1000)],
        [(0, 400), (400, 700), (400, 1000)],
        [(0, 3), (3, 700), (0, 1000)],
    ],
    ids=["replayed", "continued", "tail -f", "last pipe replayed", "continued and replayed"],
)
def test_a_pipe_that_starts_again(piped, parts, words):
    for first, last in parts:
        done = piped("x\n" * (not first) + lines(X[first:last]), f"--column x {words}")
    assert done.json["rows_used"] == 1000
    assert_took(np.diff(X) if words else X)


def test_one_line_of_a_restarted_pipe_is_saved_while_it_is_silent(command, piped):
    piped("k,x\na,1\nb,2\nc,4\n")
    with pipe("d,3\n", lambda: saved_count() == 4) as path:
        assert command(f"asclt {path} --checkpoint ck").code == 0


def test_a_last_value_without_a_line_end_counts_if_the_next_pipe_is_new(piped):
    piped(lines(X[:500]).rstrip())
    piped(lines(X[500:]))
    assert_took(X)


def test_a_quiet_start_is_not_taken_for_a_replay(piped):
    first, second = [0] * 3000 + [1, 0, 1], [0] * 5000 + [1]
    piped(lines(first))
    piped(lines(second))
    assert_took(first + second)


def test_a_replay_that_differs_later_is_refused(piped):
    piped(lines(X))
    assert "other input" in piped(lines(X[:900]) + lines(X)).err
    assert "other input" in piped(lines(X[:900])).err
    assert_took(X)


@pytest.mark.parametrize(
    ("bad", "words"), [("oops", ""), ("nan", ""), ("inf", "--nan-policy omit")]
)
def test_the_rows_above_a_bad_one_are_saved(piped, bad, words):
    done = piped(lines([*X[:500], bad, *X[500:]]), words)
    assert (done.code, f"line 501: '{bad}'" in done.err) == (2, True)
    assert_took(X[:500])
    piped(lines(X), words)
    assert_took(X)


def test_a_total_is_refused_again_and_never_saved(refusal):
    Path("t.csv").write_text("k,x\na,41\nb,25\nc,30\nall,96\n")
    for _ in range(2):
        assert "may be a summary" in refusal("asclt t.csv --checkpoint ck")
    assert not Path("ck").exists()


def test_a_total_is_known_by_a_run_that_resumes_midway(command, refusal, monkeypatch):
    monkeypatch.setattr("steinbound._cli.files.text.blocks.BLOCK_BYTES", 2000)
    Path("t.csv").write_text("k,x\n" + "".join(f"k,{i}\n" for i in range(1000)) + "all,499500\n")
    update = sb.Monitor.update
    with monkeypatch.context() as patch:
        stopping = lambda *a, **k: signal.raise_signal(signal.SIGTERM) or update(*a, **k)  # noqa: E731
        patch.setattr(sb.Monitor, "update", stopping)
        assert command("asclt t.csv --checkpoint ck").code == 143
    assert 0 < saved_count() < 500
    assert "may be a summary" in refusal("asclt t.csv --checkpoint ck")
