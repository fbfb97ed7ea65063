"""A stream in a Dask collection, run where its chunks lie by the steps that threads use.

Each round summarises every chunk and scans the summaries here; then the chunks are replayed from
their starts, and their cells are merged in order. A chunk is computed once for each of those
passes, so none is held in memory between them.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from steinbound._core import stream as _core
from steinbound._core.input import Refusal
from steinbound._input import dask
from steinbound._input.feed import OVERFLOW, feed
from steinbound._input.rows import Given, Rows
from steinbound._saved.envelope import VERSION

_Position: TypeAlias = tuple[int, list[tuple[float, float]]]
_Result = TypeVar("_Result")

# The most chunks in flight, which bounds the cells that wait here to be merged.
_WAVE = 1024


class _Job(NamedTuple):
    """What a task needs beside its chunk."""

    state: bytes
    omit: bool
    threads: int


def feed_lazily(
    core: _core.Monitor, given: Sequence[Given], omit: bool, threads: int
) -> _core.Monitor:
    """The core after all of a Dask array or series."""
    chunks, done = dask.chunks(given), 0
    # The first values fix the shift and the scale for all the rest.
    while done < len(chunks) and not core.is_tuned:
        task = dask.delayed(_feed)(_Job(core.to_bytes(), omit, threads), chunks[done])
        core, done = _core.Monitor.from_bytes(dask.compute([task])[0], VERSION), done + 1
    for first in range(done, len(chunks), _WAVE):
        core = _feed_wave(core.flushed(), chunks[first : first + _WAVE], first, omit, threads)
    return core


def _feed_wave(
    core: _core.Monitor, chunks: list[Any], first: int, omit: bool, threads: int
) -> _core.Monitor:
    job = dask.delayed(_Job)(core.to_bytes(), omit, threads)

    def each(step: Callable[..., Any], *options: Any) -> list[Any]:
        task = dask.delayed(step)
        return dask.compute(
            [task(job, chunk, starts[i], *options) for i, chunk in enumerate(chunks)]
        )

    starts = [core.position] * len(chunks)
    fingerprints: list[_Position] = []
    for round_ in range(core.rounds):
        summaries = each(_summarise, round_)
        fingerprints = fingerprints or summaries
        position = core.position
        for i, summary in enumerate(summaries):
            starts[i] = position
            position = core.join(round_, summary, position)

    for i, (summary, cells) in enumerate(each(_replay)):
        if not _same_values(summary, fingerprints[i]):
            raise ValueError(
                f"chunk {first + i} of x held other values when it was computed again; "
                "seed whatever generates it, or call x.persist() first"
            )
        core = core.absorbed(cells)
    return core


def _same_values(one: _Position, other: _Position) -> bool:
    """Whether two first-round summaries agree, up to the rounding of two kinds of processor."""
    (n, totals), (other_n, others) = one, other
    largest, total = totals[0][0], totals[1][0]
    if (n, largest) != (other_n, others[0][0]):
        return False
    return n == 0 or abs(total - others[1][0]) <= 2**-43 * n * largest


def _feed(job: _Job, chunk: list[Given]) -> bytes:
    def step(core: _core.Monitor, x: Any, variances: Any = None) -> _core.Monitor:
        return core.updated(x, variances, job.threads)

    return feed(step, _core.Monitor.from_bytes(job.state, VERSION), chunk, job.omit).to_bytes()


def _summarise(job: _Job, chunk: list[Given], start: _Position, round_: int) -> _Position:
    def step(core: _core.Monitor, *columns: Any) -> _Position:
        return core.summarise(start, round_, *columns)

    return _on_chunk(job, chunk, step)


def _replay(job: _Job, chunk: list[Given], start: _Position) -> tuple[_Position, bytes]:
    def step(core: _core.Monitor, *columns: Any) -> tuple[_Position, bytes]:
        return core.summarise(start, 0, *columns), core.replay(start, *columns)

    return _on_chunk(job, chunk, step)


def _on_chunk(job: _Job, chunk: list[Given], step: Callable[..., _Result]) -> _Result:
    rows = Rows.of(*chunk)
    x, variances, *_ = (
        *rows.arrays(rows.kept(job.omit) if job.omit or rows.has_gaps else None),
        None,
    )
    try:
        return step(_core.Monitor.from_bytes(job.state, VERSION), x, variances, job.threads)
    except Refusal:
        _feed(job, chunk)  # Raises with the position, if the fault is this chunk's alone.
        raise ValueError(f"{OVERFLOW} in {rows.names[0]}; rescale the data") from None
