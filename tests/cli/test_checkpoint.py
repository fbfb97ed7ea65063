"""After any stop, the same command gives what one unbroken run gives."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import steinbound as sb
from steinbound._cli.files import Source
from steinbound._saved.checkpoint import Checkpoint
from tests.cli.process import COMMAND, with_prelude

SAVING = "--checkpoint run.sb --checkpoint-every 0 --json"

# Slows a run down, so that it can be killed midway.
SLOW = with_prelude(
    "import time, steinbound as sb\n"
    "from steinbound._cli.files.text import blocks; blocks.BLOCK_BYTES = 1 << 19\n"
    "update = sb.Monitor.update\n"
    "sb.Monitor.update = lambda *a, **k: time.sleep(0.2) or update(*a, **k)"
)


@pytest.fixture
def x(rng, command):
    values = rng.integers(-500, 500, 1_000_000) / 8
    values[::1000] = np.nan
    np.save("x.npy", values)
    return values


def assert_saved(whole):
    """To 1e-10, by which the cuts between chunks may change a monitor's roundings."""
    saved, whole = (
        (m.n, m.partial_sum, m.peak, m.wasserstein().value) for m in (sb.load("run.sb"), whole)
    )
    assert saved == pytest.approx(whole, rel=1e-10)


def killed(process, after):
    """The count saved by a process that was killed once it had saved more than `after`."""
    deadline = time.monotonic() + 60
    try:
        while not Path("run.sb").exists() or sb.load("run.sb").n <= after:
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.01)
    finally:
        process.kill()
    assert process.wait() == -9
    return sb.load("run.sb").n


@pytest.mark.slow
@pytest.mark.parametrize("name", ["x.npy", "x.csv", "x.parquet"])
def test_kill_9_twice(command, x, name):
    Path("x.csv").write_text("x\n" + "\n".join(map(str, x.tolist())))
    pq.write_table(pa.table({"x": x}), "x.parquet", row_group_size=300_000)
    words = f"asclt {name} --diff --nan-policy omit"
    saved = 0
    for _ in range(2):
        saved = killed(subprocess.Popen([*SLOW, *f"{words} {SAVING}".split()]), saved)
    assert saved < 900_000
    found = command(f"{words} {SAVING}").json
    assert (found["n"], found["rows_used"], found["rows_dropped"]) == (998_999, 999_000, 1000)
    assert_saved(sb.asclt(np.diff(x[~np.isnan(x)])))


@pytest.mark.slow
def test_a_pipe_is_read_again_and_nothing_is_counted_twice(x):
    words = [*COMMAND, *f"asclt - --dtype float64 --nan-policy omit {SAVING}".split()]
    with subprocess.Popen(words, stdin=subprocess.PIPE) as process:
        process.stdin.write(x[:300_000].tobytes())
        process.stdin.flush()
        killed(process, 0)
    found = json.loads(subprocess.check_output(words, input=x.tobytes()))
    assert (found["n"], found["rows_dropped"]) == (999_000, 1000)
    assert found["peak"] == sb.asclt(x, nan_policy="omit").peak


def test_an_untouched_file_is_not_read_again(command, x, monkeypatch):
    first = command(f"asclt x.npy --nan-policy omit {SAVING}").json
    monkeypatch.setattr(Source, "prepared", None)
    assert command(f"asclt x.npy --nan-policy omit {SAVING}").json == first


def test_a_copied_or_longer_file_goes_on(command, x):
    words = "--nan-policy omit --checkpoint run.sb"
    np.save("start.npy", x[:200_001])
    command(f"asclt start.npy {words}")
    shutil.copy("x.npy", "start.npy")
    assert "resumed after 199,800 values" in command(f"asclt start.npy {words}").out
    assert_saved(sb.asclt(x, nan_policy="omit"))


def test_refusals_leave_the_checkpoint_alone(command, refusal, x):
    words = f"asclt x.npy --nan-policy omit {SAVING}"
    command(words)
    saved = Path("run.sb").read_bytes()
    assert "other settings: mean was None, and is now 0.0" in refusal(f"{words} --mean 0")
    assert "other settings: path was 'iid'" in refusal(f"{words} --path stationary")
    assert "other settings: diff" in refusal(f"{words} --diff")
    np.save("x.npy", x[:-1])
    assert "other input" in refusal(words)
    x[500_001] += 1
    np.save("x.npy", x)
    assert "other input" in refusal(words)
    assert Path("run.sb").read_bytes() == saved


def test_only_a_sound_checkpoint_is_resumed_or_replaced(command, refusal, x):
    words = "asclt x.npy --nan-policy omit --checkpoint"
    command(words, "run.sb")
    Path("cut.sb").write_bytes(Path("run.sb").read_bytes()[:-5])
    sb.Monitor().save("plain.sb")
    assert "cut short" in refusal(words, "cut.sb")
    assert "saved from Python" in refusal(words, "plain.sb")
    assert "not a file that steinbound saved" in refusal(words, "x.npy")
    assert "cannot save the checkpoint absent/run.sb" in refusal(words, "absent/run.sb")
    np.testing.assert_array_equal(np.load("x.npy"), x)


def test_a_version_1_checkpoint_resumes(command):
    shutil.copy(Path(__file__).with_name("checkpoint-v1.sb"), "run.sb")
    assert Checkpoint.from_bytes(Path("run.sb").read_bytes()).progress["bookmark"] == [
        40,
        40,
        0,
        None,
    ]
    x = np.arange(100) * 7 % 10
    np.savetxt("x.txt", x)
    assert "resumed after 40 values" in command("asclt x.txt --mean 4.5 --checkpoint run.sb").out
    assert sb.load("run.sb").peak == pytest.approx(sb.asclt(x, mean=4.5).peak, rel=1e-12)
