"""The longest run of stretches in which a stream keeps one value, and the chance of it."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats
from steinbound._stream.checks import Sighting, precisely
from steinbound._stream.profile import Profile


class Standstill(NamedTuple):
    profile: Profile
    #: The run's first stretch and its end, and the length of the next longest run.
    window: tuple[int, int]
    runner_up: int
    #: Minus the logarithm of a bound on the chance of so long a run, were the stretches shuffled.
    surprise: float

    @classmethod
    def of(cls, profile: Profile) -> Self | None:
        """None unless two stretches keep the same value, which does not depend on their order."""
        held = np.where(profile.scatters == 0, profile.means, np.nan)[profile.whole]
        repeats = np.diff(_run_edges(np.sort(held)))
        if repeats.max() < 2:
            return None
        edges = _run_edges(held)
        runs = np.diff(edges)
        longest = runs.argmax()
        run, m, drawn = int(runs[longest]), held.size, np.arange(runs[longest])
        # The expected number of places from which `run` stretches all keep one value.
        chances = ((repeats[repeats >= run, None] - drawn) / (m - drawn)).prod(1)
        expected = (m - run + 1) * float(chances.sum())
        window = int(edges[longest]), int(edges[longest + 1])
        surprise = max(-math.log(expected + 1e-300), 0.0)
        return cls(profile, window, int(np.delete(runs, longest).max(initial=0)), surprise)

    def describe(self) -> Sighting:
        profile = self.profile
        value = profile.mean_of(np.array(self.window[:1]))
        value = 0.0 if abs(value) < 1e-12 * profile.unit else value
        place = profile.where(*self.window)[0]
        text = f"the stream was stuck at {precisely(value, profile.unit / 100)} {place}"
        return profile.sighting(text, self.window)


def _run_edges(values: Floats) -> NDArray[np.intp]:
    """Where each run of equal values starts, and where the last ends. NaN equals nothing."""
    return np.flatnonzero(np.diff(values, prepend=np.nan, append=np.nan) != 0)
