"""Long comparisons answer a signal, and a forked child can use a sketch that was in use."""

import os
import signal
import threading

import numpy as np
import pytest

import steinbound as sb
from tests.interrupts import ctrl_c

pytestmark = pytest.mark.slow

# Each would run for a minute or more, on inputs that take no memory.
WIDE = dict.fromkeys(range(20_000), np.linspace(0, 1, 10**6))
CALLS = {
    "columns": lambda workers: sb.compare(WIDE, WIDE, workers=workers),
    "sketch": lambda workers: sb.TableSketch().update([WIDE] * 9, workers=workers),
}


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("name", CALLS)
def test_an_endless_call_stops(name, workers):
    with pytest.raises(KeyboardInterrupt), ctrl_c():
        CALLS[name](workers)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_during_an_update():
    reading, forked = threading.Event(), threading.Event()

    class Slow(list):
        def __iter__(self):
            reading.set()
            forked.wait()
            return super().__iter__()

    sketch = sb.TableSketch().update({"x": [1]})
    thread = threading.Thread(target=sketch.update, args=[{"x": Slow([2, 3])}])
    thread.start()
    reading.wait()
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(sketch.update({"x": [4]}, workers=2).n)
    forked.set()
    thread.join()
    assert (os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), sketch.n) == (2, 3)


def test_an_error_in_any_thread_is_raised():
    class Unreadable(list):
        def __iter__(self):
            raise OSError("unreadable")

    for place in range(4):
        table = dict.fromkeys(range(20), np.arange(10.0**5)) | {place: Unreadable(range(10**5))}
        with pytest.raises(OSError, match="unreadable"):
            sb.compare(table, table, workers=2)
