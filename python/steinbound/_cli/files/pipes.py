"""Input that may be slow or endless, and the signals that end it."""

import fcntl
import io
import os
import select
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

#: The longest that anything waits on a pipe without looking up, in seconds.
MOMENT = 0.05
_PIPE_BYTES = 1 << 20
_LONGEST_SIGNATURE = 12


class Stop(KeyboardInterrupt):
    """Raised between two chunks, once Ctrl-C or SIGTERM has come inside `on_signals`."""

    #: The signal that came, or 0.
    signal = 0

    def __init__(self) -> None:
        self.signal = Stop.signal

    @classmethod
    @contextmanager
    def on_signals(cls) -> Iterator[None]:
        """A second signal has its usual effect. One that the parent has turned off stays so."""
        numbers = (signal.SIGINT, signal.SIGTERM)
        usual = {n: how for n in numbers if (how := signal.getsignal(n)) != signal.SIG_IGN}

        def note(number: int, _: object) -> None:
            cls.signal = number
            signal.signal(number, usual[signal.Signals(number)])

        for number in usual:
            signal.signal(number, note)
        try:
            yield
        finally:
            cls.signal = 0
            for number, how in usual.items():
                signal.signal(number, how)


class Pipe(io.RawIOBase):
    """A read gives what has arrived. After a `Stop` signal, the pipe ends with what it holds."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._left, self._peeked = descriptor, _PIPE_BYTES, io.BytesIO()
        # Linux gives a pipe 64 KiB, at which the two ends spend their time waking each other.
        with suppress(OSError, AttributeError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        """Enough of the first bytes to tell the format. They are still to be read."""
        start = more = self.read(size)
        while more and len(start) < _LONGEST_SIGNATURE and b"\n" not in start:
            start += (more := self.read(size - len(start)))
        self._peeked = io.BytesIO(start)
        return start

    def readinto(self, buffer: Any) -> int:
        if found := self._peeked.readinto(buffer):
            return found
        view, due = memoryview(buffer).cast("B"), None
        while found < len(view) and self._left > 0 and not self.closed:
            if due and time.monotonic() > due:
                break
            stopped = Stop.signal
            if select.select([self._descriptor], [], [], 0 if stopped else MOMENT / 2)[0]:
                fresh = os.readv(self._descriptor, [view[found:]])
                found, due = found + fresh, due or time.monotonic() + MOMENT / 2
                self._left = self._left - fresh * bool(stopped) if fresh else 0
            elif stopped:
                self._left = 0
        return found
