"""Locks that a forked child can take, whichever of its parent's threads held them."""

from __future__ import annotations

import os
import threading
import weakref
from typing import TypeAlias

_Registry: TypeAlias = "set[weakref.ref[threading.Lock]]"

_locks: _Registry = set()
_guards: _Registry = set()


def new_lock(*, guards_state: bool = False) -> threading.Lock:
    """A lock that puts an accumulator's updates in order. A child finds it free.

    With `guards_state`, the holder changes something in place, so a fork waits for it to finish.
    Such a lock must never be held around users' code, which might fork.
    """
    lock, registry = threading.Lock(), _guards if guards_state else _locks
    registry.add(weakref.ref(lock, registry.discard))
    return lock


def _alive(registry: _Registry) -> list[threading.Lock]:
    return [lock for reference in list(registry) if (lock := reference()) is not None]


_forking = threading.Lock()  # Guards _held.
_held: list[threading.Lock] = []


def _hold() -> None:
    _forking.acquire()
    for lock in _alive(_guards):
        lock.acquire()
        _held.append(lock)


def _release() -> None:
    while _held:
        _held.pop().release()
    _forking.release()


def _free() -> None:
    _release()
    for lock in _alive(_locks | _guards):
        if lock.locked():
            lock.release()


os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_free)
