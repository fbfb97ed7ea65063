"""Ctrl-C, pressed in the middle of a call."""

import gc
import itertools
import signal
from contextlib import contextmanager


@contextmanager
def ctrl_c(heard=1):
    """Sends a signal every 0.1 s of work, and raises KeyboardInterrupt once so many were heard.

    Signals that come while the core is deaf are heard as one.
    """
    count = itertools.count(1)

    def handler(*_):
        if next(count) == heard:
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, handler)
    # Python drops an exception that is raised in a collector's callback, and Hypothesis has one.
    gc.disable()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1, 0.1)
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
        gc.enable()
