"""A stream along its length: at most 1,024 stretches, each with its mean and its scatter."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from steinbound._core import stream as _core
from steinbound._input.containers import Floats
from steinbound._stream.checks import Sighting

# Below this, squares have lost their digits to underflow.
_LEAST_SQUARES = 1e-290


class Profile(NamedTuple):
    """Stretches in order. Each array is in standard units: x is ``centre + unit * y``."""

    #: The number of values before each stretch, and in it. Only the last may be short.
    starts: Floats
    counts: Floats
    means: Floats
    #: Σ (y - its stretch's mean)².
    scatters: Floats
    #: Σ (y_{i+1} - y_i)² within the stretch, and the y at its two ends.
    steps: Floats
    firsts: Floats
    lasts: Floats
    #: The sum of a martingale's variances.
    variances: Floats
    #: The mean of all the values, and their standard deviation, which is NaN if it is out of range.
    centre: float
    std: float
    unit: float

    @classmethod
    def of(
        cls,
        core: _core.Monitor,
        *,
        head: bool = False,
        skip: int = 0,
        without: Floats | None = None,
    ) -> Self | None:
        """The profile after the first `skip` values, or None if it has no values.

        With `head` it is of the first 4,096 values alone. The stretches that start at `without`
        are left out.
        """
        table, scale = core.profile(head)
        table = table[table[:, 0] >= skip]
        if without is not None:
            table = table[(table[:, :1] != without).all(1)]
        if not len(table):
            return None
        starts, counts, firsts, lasts, sums, squares, steps, variances = table.T
        n, pivot = (
            float(counts.sum()),
            float(np.partition(firsts, len(table) // 2)[len(table) // 2]),
        )
        with np.errstate(all="ignore"):
            firsts, lasts = firsts * scale - pivot * scale, lasts * scale - pivot * scale
            means, scatters = firsts + sums / counts, np.maximum(squares - sums / counts * sums, 0)
            mean = float(counts / n @ means)
            means -= mean
            total = float(scatters.sum() + counts @ means**2)
            in_range = _LEAST_SQUARES < total < math.inf
            size = math.sqrt(total / max(n - 1, 1)) if in_range else 1.0
            constant = total == 0 and not (firsts.any() or lasts.any() or sums.any())
            return cls(
                starts,
                counts,
                means / size,
                scatters / size / size,
                steps / size / size,
                (firsts - mean) / size,
                (lasts - mean) / size,
                variances / size / size,
                pivot + mean / scale,
                size / scale if in_range else 0.0 if constant else math.nan,
                size / scale,
            )

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def error(self) -> float:
        """The standard error of the mean, were the values independent."""
        return self.std / math.sqrt(self.n)

    @property
    def length(self) -> int:
        """Of a whole stretch."""
        return int(self.counts[0])

    @property
    def whole(self) -> slice:
        """The stretches of equal length: all, or all but the last."""
        return slice(len(self.counts) - int(self.counts[-1] < self.counts[0]))

    def standard(self, x: float) -> float:
        return (x - self.centre) / self.unit

    def squares_about(self, y: float) -> Floats:
        """Σ (value - y)² in each stretch."""
        return self.scatters + self.counts * (self.means - y) ** 2

    def spreads(self) -> Floats:
        """The standard deviation within each whole stretch, or a stand-in for a very short one."""
        if self.length >= 4:
            return np.sqrt(self.scatters[self.whole] / (self.length - 1))
        middle = np.sort(self.means[self.whole])[self.whole.stop // 2]
        return np.sqrt(self.squares_about(middle)[self.whole] / self.length)

    def mean_of(self, chosen: NDArray[np.intp]) -> float:
        """The mean of the values in some stretches, in x's units."""
        mean = np.average(self.means[chosen], weights=self.counts[chosen])
        return self.centre + self.unit * float(mean)

    def where(self, first: int, end: int) -> tuple[str, str]:
        """Words for the place of the stretches from `first` up to `end`, and for the rest."""
        start, stop = (round(at, 1 - len(str(self.length))) for at in self._span(first, end))
        if end >= self.whole.stop:
            return f"from about value {start:,}", "before"
        if first == 0:
            return f"up to about value {stop:,}", "after"
        return f"between about values {start:,} and {stop:,}", "elsewhere"

    def sighting(
        self, text: str, window: tuple[int, int] | None = None, *, is_side_effect: bool = False
    ) -> Sighting:
        """Of something in a window of the stretches, or in all of them."""
        return Sighting(text, *self._span(*window or (0, self.whole.stop)), is_side_effect)

    def _span(self, first: int, end: int) -> tuple[int, int]:
        last = -1 if end >= self.whole.stop else end - 1
        return int(self.starts[first]), int(self.starts[last] + self.counts[last])
