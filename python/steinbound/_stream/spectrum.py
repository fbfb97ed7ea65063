"""Whether a stream's spectrum levels off, or goes on rising below the frequencies that it shows.

docs/mathematics/verdict.md gives the method.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from steinbound._input.containers import Floats

# The mean of m values responds to a spectrum as if at this angular frequency, over m.
_OF_THE_MEAN = 0.8
# A shape has to fit at least this many of the lowest frequencies.
_LEAST_FITTED = 16
# Above those that it fits, each band's log power is taken to be free by about this much.
_FREEDOM = 0.5


class Spectrum(NamedTuple):
    """A periodogram, summed in bands a third of an octave wide, from the lowest up."""

    powers: Floats
    counts: Floats
    #: 4 sin²(ω / 2) at three frequencies for each band, and the share of its power from each.
    #: Averaging in stretches folds them together. A first column stands for the stream's mean.
    squares: Floats
    shares: Floats
    n: int

    @classmethod
    def of(cls, means: Floats, length: int, head: Floats) -> Self:
        """From the means of stretches, and for higher frequencies from the first values."""
        powers, counts, angles = _bands(means, 1)
        angles = np.r_[_OF_THE_MEAN / means.size, angles]
        folded = np.array([angles, 2 * np.pi - angles, 2 * np.pi + angles])
        shares = np.sinc(folded / (2 * np.pi)) ** 2
        shares[2] = 1 - shares[0] - shares[1]
        powers, folded = powers * length, folded / length
        if length > 1 and head.size >= 2 * _LEAST_FITTED:
            more, sizes, angles = _bands(head, max(head.size // 2 // length, 2))
            powers, counts = np.r_[powers, more], np.r_[counts, sizes]
            folded = np.c_[folded, [angles] * 3]
            shares = np.c_[shares, np.full((3, angles.size), 1 / 3)]
        squares = (2 * np.sin(folded / 2)) ** 2
        return cls(powers.clip(1e-100), counts, squares, shares, means.size * length)

    def chance_of_long_memory(self, beyond: float) -> float:
        """That the spectrum is a power law which puts n times the mean's variance over `beyond`."""
        families = list(self._families())
        shapes = np.concatenate([shapes for shapes, _, _ in families])
        priors = np.concatenate([np.full(len(s), weight / len(s)) for s, weight, _ in families])
        is_long = np.concatenate([np.full(len(s), is_long) for s, _, is_long in families])

        # A row is a shape at its best scale, and a column is the last band that it is fitted to.
        fitted = self.counts.cumsum()
        scales = (self.powers / shapes[:, 1:]).cumsum(1) / fitted
        misfits = fitted * np.log(scales) + (self.counts * np.log(shapes[:, 1:])).cumsum(1)
        free = self.counts * np.log(self.powers / self.counts)
        free += (1 + np.log1p(_FREEDOM**2 * self.counts)) / 2
        misfits += np.log(fitted) / 2 - free.cumsum()
        misfits[:, fitted < min(_LEAST_FITTED, fitted[-1])] = np.inf
        chances = priors[:, None] * np.exp((misfits.min() - misfits).clip(-60))
        # The shapes are only a grid, so one that comes near counts in part.
        odds = (scales[is_long] * shapes[is_long, :1] / beyond).clip(max=1e3) ** 4
        return float((chances[is_long] * odds / (1 + odds)).sum() / chances.sum())

    def _families(self) -> Iterator[tuple[Floats, float, bool]]:
        """The shapes of each, its prior weight, and whether its memory is long."""

        def folded(values: Floats) -> Floats:
            return np.asarray((values * self.shares).sum(-2)).reshape(-1, self.shares.shape[1])

        def autoregressions(least: float, most: float, count: int) -> Floats:
            corners = np.geomspace(least, most, count)[:, None, None] ** 2
            return np.asarray(corners / (corners + self.squares))

        slow = folded(autoregressions(8 / self.n, 8, int(4 * math.log2(self.n))))
        yield np.ones_like(slow[:1]), 2, False
        yield slow, 3, False
        yield np.concatenate([slow[::2] + noise for noise in np.geomspace(0.003, 3, 11)]), 1, False
        pairs = ((gap, size) for gap in (8, 12, 16, 22) for size in (0.04, 0.1, 0.25, 0.6))
        yield np.concatenate([slow[:-gap:2] + size * slow[gap::2] for gap, size in pairs]), 1, False

        orders = np.arange(0.06, 0.56, 0.02)[:, None]
        laws = self.squares ** -orders[:, None]
        plain = folded(laws)
        yield plain, 1, True
        crossings = np.geomspace(50 / self.n, 2, 8) ** 2
        yield np.concatenate([plain[::2] + at ** -orders[::2] for at in crossings]), 1, True
        yield folded(laws[::2] * autoregressions(0.3, 4, 24)[:, None]), 1, True


def _bands(series: Floats, first: int) -> tuple[Floats, Floats, Floats]:
    """The power of each band from the `first` frequency on, its frequencies' count and middle."""
    end = series.size // 2
    places = np.geomspace(first, end, int(3 * math.log2(end / first)) + 1)
    edges = np.unique(places.round().astype(int))
    powers = np.abs(np.fft.rfft(series)[:end]) ** 2 / series.size
    middles = np.pi / series.size * (edges[1:] + edges[:-1] - 1)
    return np.add.reduceat(powers, edges[:-1]), np.diff(edges).astype(float), middles
