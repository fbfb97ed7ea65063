"""A stream in a Dask collection, run where its chunks lie by the steps that threads use.

Each round summarises every chunk and scans the summaries here; then the chunks are replayed from
their starts, and their cells are merged in order. A chunk is computed once for each of those
passes, so none is held in memory between them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from steinbound._core import stream as _core
from steinbound._input import dask
from steinbound._input.containers import is_dask
from steinbound._stream.chunk import Chunk
from steinbound._stream.feed import fed

_Position: TypeAlias = tuple[int, list[tuple[float, float]]]
_Result = TypeVar("_Result")

# The most chunks in flight, which bounds the cells that wait here to be merged.
_WAVE = 1024


class _Job(NamedTuple):
    """What a task needs beside its chunk."""

    state: bytes
    omit: bool
    threads: int


def fed_in_place(
    core: _core.Monitor, x: Any, variances: Any, omit: bool, threads: int
) -> _core.Monitor:
    """The core after all of the Dask array or series x."""
    xs = dask.partitions(x, "x")
    if is_dask(variances):
        vs = dask.partitions(variances, "variances")
        if len(vs) != len(xs):
            raise ValueError(f"variances has {len(vs)} chunks but x has {len(xs)}; rechunk them")
    elif variances is None or not hasattr(variances, "__len__"):
        vs = [variances] * len(xs)
    else:
        raise TypeError("with a Dask x, variances must be one number or be chunked as x is")
    chunks = [(xs[i], vs[i], f"chunk {i} of x") for i in range(len(xs))]

    # The first values fix the shift and the scale for all the rest.
    while chunks and not core.is_tuned:
        task = dask.delayed(_feed)(_Job(core.to_bytes(), omit, threads), *chunks.pop(0))
        core = _core.Monitor.from_bytes(dask.compute([task])[0])
    for first in range(0, len(chunks), _WAVE):
        core = _fed_wave(core.flushed(), chunks[first : first + _WAVE], omit, threads)
    return core


def _fed_wave(
    core: _core.Monitor, chunks: list[tuple[Any, Any, str]], omit: bool, threads: int
) -> _core.Monitor:
    job = dask.delayed(_Job)(core.to_bytes(), omit, threads)

    def each(step: Callable[..., Any], *options: Any) -> list[Any]:
        task = dask.delayed(step)
        return dask.compute(
            [task(job, *chunk, starts[i], *options) for i, chunk in enumerate(chunks)]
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

    for (summary, cells), before, (*_, name) in zip(
        each(_replay), fingerprints, chunks, strict=True
    ):
        if not _same_values(summary, before):
            raise ValueError(
                f"{name} held other values when it was computed again; "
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


def _feed(job: _Job, x: Any, variances: Any, name: str) -> bytes:
    core = _core.Monitor.from_bytes(job.state)
    return fed(core, Chunk.of(x, variances, name), job.omit, job.threads).to_bytes()


def _summarise(
    job: _Job, x: Any, variances: Any, name: str, start: _Position, round_: int
) -> _Position:
    return _on_chunk(
        job,
        Chunk.of(x, variances, name),
        lambda core, columns: core.summarise(start, round_, *columns, job.threads),
    )


def _replay(
    job: _Job, x: Any, variances: Any, name: str, start: _Position
) -> tuple[_Position, bytes]:
    return _on_chunk(
        job,
        Chunk.of(x, variances, name),
        lambda core, columns: (
            core.summarise(start, 0, *columns, job.threads),
            core.replay(start, *columns, job.threads),
        ),
    )


def _on_chunk(
    job: _Job, chunk: Chunk, step: Callable[[_core.Monitor, tuple[Any, Any]], _Result]
) -> _Result:
    core = _core.Monitor.from_bytes(job.state)
    try:
        return step(core, chunk.arrays(chunk.kept(job.omit)))
    except _core.Refused:
        pass
    fed(core, chunk, job.omit, 1)  # Raises with the position, if the fault is this chunk's alone.
    raise ValueError(f"a running sum overflows float64 in {chunk.name}; rescale the data")
