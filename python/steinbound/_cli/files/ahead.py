"""Work on the next pieces of a file while the caller is busy with this one.

In both functions None stands for a moment without input, which lets the caller see to other things.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, TypeVar

from steinbound._cli.files.pipes import MOMENT

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_background(items: Iterator[_Item]) -> Generator[_Item | None, None, None]:
    """`items`, drawn a little ahead by one thread."""
    from concurrent.futures import ThreadPoolExecutor, wait

    pool = ThreadPoolExecutor(1)
    try:
        pending = deque(pool.submit(next, items, None) for _ in range(2))
        while True:
            while not wait([pending[0]], MOMENT).done:
                yield None
            if (item := pending.popleft().result()) is None:
                return
            pending.append(pool.submit(next, items, None))
            yield item
    finally:  # A thread that waits on a pipe ends when that is closed.
        pool.shutdown(wait=False, cancel_futures=True)


def mapped(
    work: Callable[[_Item], _Result], items: Iterable[_Item | None], threads: int
) -> Generator[_Result | None, None, None]:
    """`map`, in order, with a few results being made in threads. No result waits for input."""
    from concurrent.futures import ThreadPoolExecutor

    pending: deque[Any] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            if item is not None:
                pending.append(pool.submit(work, item))
            while pending and (item is None or pending[0].done() or len(pending) > 2 * threads):
                yield pending.popleft().result()
            if item is None:
                yield None
        while pending:
            yield pending.popleft().result()
