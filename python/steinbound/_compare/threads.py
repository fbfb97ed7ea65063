"""Sharing columns among threads. An interrupt can leave a `concurrent.futures` pool deadlocked."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, takewhile
from threading import Thread
from typing import TypeVar

#: On a busy machine, starting and joining a thread can take as long as this many values.
VALUES_WORTH_A_THREAD = 1 << 21

Task = TypeVar("Task")
Item = TypeVar("Item")


def all_items(
    items_of: Callable[[Task], Iterable[Item]], tasks: Sequence[Task], threads: int
) -> list[Item]:
    """The items of every task, in order. The calling thread is one of those that work.

    An error or an interrupt is raised at once, and each other thread ends after its current item.
    """
    done: list[Iterable[Item]] = [()] * len(tasks)
    waiting, errors = iter(list(enumerate(tasks))), list[BaseException]()

    def work() -> None:
        try:
            for place, task in takewhile(lambda _: not errors, waiting):
                done[place] = list(takewhile(lambda _: not errors, items_of(task)))
        except BaseException as error:
            errors.append(error)

    helpers = [Thread(target=work) for _ in range(min(threads, len(tasks)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()
        for helper in () if errors else helpers:
            helper.join()
    except BaseException as error:
        errors.insert(0, error)
    if errors:
        raise errors[0]
    return list(chain.from_iterable(done))
