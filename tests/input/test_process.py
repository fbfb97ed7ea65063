"""What the input path takes from the process: its container's limits, and forks."""

import multiprocessing
import os
import threading

import numpy as np
import pytest

import steinbound as sb
from steinbound._input import machine


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/pod/job\n",
            {
                "pod/cpu.max": "50000 100000\n",
                "pod/job/cpu.max": "max 100000\n",
                "pod/memory.max": "2000\n",
                "pod/job/memory.max": "1000\n",
            },
        ),
        (
            "4:cpu,cpuacct:/docker/f00\n3:memory:/docker/f00\n",
            {
                "cpu/cpu.cfs_quota_us": "100000\n",
                "cpu/cpu.cfs_period_us": "100000\n",
                "cpu/docker/cpu.cfs_quota_us": "-1\n",
                "cpu/docker/cpu.cfs_period_us": "100000\n",
                "memory/memory.limit_in_bytes": "1000\n",
            },
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_a_containers_limits(membership, files, tmp_path, monkeypatch):
    for name, content in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "_time_share", machine._time_share.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    assert (machine.cores(), machine.memory()) == (1, 1000)
    (tmp_path / "membership").unlink()
    assert machine.cores() == 64
    assert machine.memory() > 2**28


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("make", [sb.Monitor, sb.Sketch, sb.Watch])
def test_a_fork_while_another_thread_updates(make, rng):
    x, accumulator, stop = rng.normal(size=400_000), make(), threading.Event()

    def work():
        while not stop.is_set():
            accumulator.update(x)

    def child():
        before = accumulator.n
        os._exit(before % x.size != 0 or accumulator.update(np.ones(3)).n != before + 3)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        for _ in range(5):
            process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
            process.start()
            process.join(60)
            assert process.exitcode == 0
    finally:
        stop.set()
        thread.join()
