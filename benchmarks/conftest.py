"""The `race` fixture, which times a feature beside its peers, and the scoreboard it fills."""

import timeit
from dataclasses import asdict

import pytest
from threadpoolctl import threadpool_limits

from benchmarks.scoreboard import Row, render

ROWS = pytest.StashKey[list]()
ROUNDS = 3


def best_time(function, seconds=0.05):
    """The least time of one call, over at least one call and about `seconds` in all."""
    timer = timeit.Timer(function)
    first = timer.timeit(1)
    if first > seconds:
        return first
    calls = max(1, int(seconds / 10 / max(first, 1e-7)))
    repeats = max(1, min(10, int(seconds / first)))
    return min(first, min(timer.repeat(repeats, calls)) / calls)


@pytest.fixture(scope="module", autouse=True)
def fair_start(tmp_path_factory):
    """Everyone starts from compiled bytecode, and without BLAS threads, as the command does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield


@pytest.fixture
def race(benchmark, request):
    """Time `ours` and each peer in alternating rounds, and add a row to the scoreboard.

    `peers` maps names to callables. `read` reads the input (and writes the output) once.
    `targets` maps a peer's name, or "read", to the least ratio of its time to ours; `limit` is the
    most seconds that ours may take. `baselines` are timed for `targets` but are not peers, such as
    ours with one worker. A missed target is reported, and never fails the run.
    """

    def run(feature, case, n, ours, peers=(), *, read=None, baselines=(), targets=(), limit=None):
        others = {**dict(peers), **dict(baselines), **({"read": read} if read else {})}
        times = dict.fromkeys(["ours", *others], float("inf"))
        for _ in range(ROUNDS):
            for name, function in {"ours": ours, **others}.items():
                if times[name] == float("inf") or times[name] < 2:
                    times[name] = min(times[name], best_time(function))
        calls = max(1, int(0.002 / times["ours"]))
        benchmark.pedantic(ours, rounds=3 if times["ours"] < 0.5 else 1, iterations=calls)
        section = request.path.stem.removeprefix("test_").capitalize()
        row = Row(section, feature, case, n, times, tuple(dict(peers)), dict(targets), limit)
        benchmark.extra_info.update(asdict(row))
        request.config.stash.setdefault(ROWS, []).append(row)

    with threadpool_limits(1, "blas"):  # Peers get one thread, as we do.
        yield run


def pytest_terminal_summary(terminalreporter, config):
    if rows := config.stash.get(ROWS, None):
        terminalreporter.section("scoreboard")
        terminalreporter.write_line(render(rows))
