"""Replacing a file in one step."""

import fcntl
import os
import stat
import zlib
from contextlib import suppress
from typing import TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]


def write_atomically(path: FilePath, content: bytes, *, private: bool = True) -> None:
    """Leave either the old file or the whole new one at `path`, whenever the process dies.

    A `private` file is for its owner alone. Any other keeps the permissions of the one it replaces.
    """
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    if os.path.exists(target) and not os.path.isfile(target):
        raise ValueError(f"cannot save to {os.fspath(path)!r}: it is not a regular file")
    # A target has one name for its drafts, so the next save finds what a killed one left.
    draft = os.path.join(folder, f".steinbound-{zlib.crc32(os.fsencode(name)):08x}")
    try:
        _replace(draft, target, content, private)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    with suppress(OSError):  # A folder may be unreadable, or on a disk that cannot sync it.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _replace(draft: str, target: str, content: bytes, private: bool) -> None:
    descriptor = _new_draft(draft, 0o600 if private else 0o666)
    try:
        if not private:
            with suppress(OSError):
                os.fchmod(descriptor, stat.S_IMODE(os.stat(target).st_mode))
        with open(descriptor, "wb", closefd=False) as file:
            file.write(content)
        os.fsync(descriptor)
        os.replace(draft, target)
    finally:
        _give_up(draft, descriptor)


def _new_draft(draft: str, mode: int) -> int:
    """A new file, locked. A draft that is there already is waited for, or else is nobody's."""
    while True:
        try:
            descriptor, new = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), True
        except FileExistsError:
            try:
                descriptor, new = os.open(draft, os.O_RDWR | os.O_NOFOLLOW), False
            except FileNotFoundError:
                continue
        with suppress(OSError):  # Some network disks have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if new and _is_at(draft, descriptor):
            return descriptor
        _give_up(draft, descriptor)


def _give_up(draft: str, descriptor: int) -> None:
    try:
        if _is_at(draft, descriptor):
            os.unlink(draft)
    finally:
        with suppress(OSError):  # Closing would not free the lock while a forked child shares it.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _is_at(path: str, descriptor: int) -> bool:
    try:
        return os.path.samestat(os.lstat(path), os.fstat(descriptor))
    except FileNotFoundError:
        return False
