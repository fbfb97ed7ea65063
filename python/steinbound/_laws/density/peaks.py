"""Where densities have their mass: a wide scan, a zoom on each summit, and a close scan there."""

import math
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound._laws.density.log_density import Domain, LogDensity, Products

# The scan reaches 2**±_OCTAVES from 0, from each end and from each hint. It goes further only while
# a density still rises, because far from its mass a formula's rounding can pass for a summit.
_OCTAVES = 30
_MOST_OCTAVES = 480
# No round number, so that the scan misses the removable singularities of users' formulas.
_UNIT = 2 ** (1 / math.pi)
# Heights that round to the same multiple of this are level.
_LEVEL = 1e-3
_RIM = 2.0**-33
_SUMMITS = 8
_GRID = np.arange(1, 33) / 33
# A zoom ends when four of its points are within this of the highest: two sd of a normal.
_SHOULDER = 2.0
_ZOOMS = 250
#: For the errors that a density of an extreme size would also cause.
RANGE = ". (The limits on a density's width and position are 1e-140 and 1e140.)"
# The close scan reaches from half a peak's scale to 512 times it, in steps of 2.2% of the distance.
# A mode 200 of its own standard deviations away is then met within about two of them.
_STEPS = 32
# Beyond that, longer steps go a thousand times as far.
_CLOSE = np.append(np.arange(-_STEPS, 9 * _STEPS), np.arange(9 * _STEPS, 19 * _STEPS, 6))
# It is repeated around what it finds, for this many peaks at a time.
_CLOSE_SCANS, _CLOSE_PEAKS = 6, 16


class Peak(NamedTuple):
    position: float
    #: How far from `position` the density keeps roughly its height.
    scale: float
    density: int = 0
    height: float = -math.inf


class _Summit(NamedTuple):
    density: int
    low: float
    best: float
    high: float


def find_peaks(products: Products, support: Domain, hints: Floats) -> list[Peak]:
    """The summits of all the densities, in order."""
    x, heights = _scan(products, support, hints)
    peaks: list[Peak] = []
    seen, levels = x, heights
    for scans_left in reversed(range(_CLOSE_SCANS + 1)):
        summits = [
            summit
            for density, row in enumerate(levels)
            for summit in _brackets(
                density, seen, row, support, _SUMMITS + 2 * hints.size + len(peaks)
            )
            if not any(
                p.density == density and summit.low <= p.position <= summit.high for p in peaks
            )
        ]
        if not summits:
            break
        peaks += (found := _zoom(products, summits))
        if scans_left:
            highest = sorted(_distinct(sorted(found)), key=lambda peak: -peak.height)[:_CLOSE_PEAKS]
            close = _inside([_around(peak, x, heights[peak.density]) for peak in highest], support)
            seen = np.concatenate([seen, close])
            order = seen.argsort(kind="stable")
            seen, levels = seen[order], np.hstack([levels, products.heights(close)])[:, order]
    # A tail that is still heavy where the scan stops may hide mass, however low it lies.
    for end, last, inner in ((support.low, 0, 1), (support.high, -1, -2)):
        if math.isinf(end) and x[last] * x[inner] > 0:
            fall = heights[:, inner] - heights[:, last]
            if (np.abs(fall) < 1.01 * np.log(x[last] / x[inner])).any():
                peaks.append(Peak(x[last], abs(x[last] - x[inner])))
    return _distinct(sorted(peaks))


def _around(peak: Peak, x: Floats, heights: Floats) -> Floats:
    """The close scan. A pole or a cusp has a tiny scale, so it also covers where the mass lies."""
    distances = np.abs(x - peak.position)
    masses = heights + np.log(distances)
    steps = _CLOSE + round(_STEPS * math.log2(peak.scale))
    if masses.max() > peak.height + math.log(peak.scale):
        steps = np.append(steps, _CLOSE + round(_STEPS * math.log2(distances[masses.argmax()])))
    offsets = _UNIT * np.exp2(steps / _STEPS)
    return np.concatenate([[peak.position], peak.position - offsets, peak.position + offsets])


def _ladder(anchors: Floats, octaves: Floats) -> Floats:
    steps = _UNIT * np.exp2(octaves)
    return np.ravel(anchors[:, None] + np.concatenate([steps, -steps]))


def _inside(points: list[Floats], support: Domain) -> Floats:
    x = np.unique(np.concatenate(points))
    # Closer to an end than this, the floats are too few to tabulate a pole there.
    low, high = (end * _RIM if math.isfinite(end) else 0.0 for end in map(abs, support))
    margin = (support.high - support.low) / 1024
    inside = (support.low + min(low, margin) < x) & (x < support.high - min(high, margin))
    return np.asarray(x[inside])


def _grid(support: Domain, hints: Floats, fineness: int) -> Floats:
    ends = np.array([end for end in support if math.isfinite(end)])
    octaves = np.arange(-_OCTAVES, _OCTAVES + 0.5, 1 / fineness)
    # Anchors beyond 2**_OCTAVES need steps of their own size.
    relative = _ladder(np.ones(1), np.arange(-32.0, 2, 3))
    points = [_ladder(np.append(ends, 0), octaves), hints, _ladder(hints, octaves[:: 3 * fineness])]
    points.append(np.multiply.outer(np.append(ends, hints), relative).ravel())
    if ends.size == 2:
        share = (np.arange(32 * fineness) + _UNIT / 2) / (32 * fineness)
        points.append(ends[0] * (1 - share) + ends[1] * share)
    return _inside(points, support)


def _scan(products: Products, support: Domain, hints: Floats) -> tuple[Floats, Floats]:
    x = _grid(support, hints, 1)
    if x.size < 16:
        raise ValueError(f"support {tuple(support)} is too narrow for float64 to resolve")
    heights = products.heights(x)
    if (heights == -np.inf).all(axis=1).any():
        x = _grid(support, hints, 128)
        heights = products.heights(x)
    for reach in range(_OCTAVES, _MOST_OCTAVES + 1, _OCTAVES):
        top = heights.max(axis=1, keepdims=True)
        highest = (heights[:, [0, -1]] >= top - _LEVEL) & (top > -np.inf)
        rising = highest & np.isinf(support)
        if not rising.any():
            break
        if reach == _MOST_OCTAVES:
            density, side = np.argwhere(rising)[0]
            name = list(products.densities)[density]
            raise ValueError(f"{name} is improper: it does not fall towards {support[side]}{RANGE}")
        further = _UNIT * np.exp2(np.arange(reach + 1.0, reach + _OCTAVES + 1))
        sides = np.array([-1.0, 1.0])[rising.any(axis=0)]
        x = _inside([x, np.multiply.outer(sides, further).ravel()], support)
        heights = products.heights(x)
    for (name, factors), row in zip(products.densities.items(), heights, strict=True):
        if (row == -np.inf).all():
            _require_numbers([products.factors[index] for index in factors], x)
            # It may yet turn up on the panels of another density.
            if (heights == -np.inf).all():
                raise not_found(name)
    return x, heights


def _require_numbers(factors: list[LogDensity], x: Floats) -> None:
    for factor in factors:
        values = factor(x)
        for wrong, word in ((np.isnan(values), "NaN"), (values == np.inf, "infinite")):
            if wrong.any():
                raise ValueError(f"{factor.name} is {word} at {x[wrong][wrong.sum() // 2]:.6g}")


def not_found(name: str) -> ValueError:
    return ValueError(
        f"{name} is zero at every point that was tried; if it has mass, pass a point inside that "
        f"as points, or a narrower support{RANGE}"
    )


def _brackets(
    density: int, x: Floats, heights: Floats, support: Domain, most: int
) -> list[_Summit]:
    """The highest runs of level points that stand above both their neighbours."""
    levels = np.round(heights / _LEVEL)
    starts = np.flatnonzero(np.append(True, levels[1:] != levels[:-1]))
    stops = np.append(starts[1:], x.size)
    runs = np.concatenate([[-np.inf], levels[starts], [-np.inf]])
    summits = np.flatnonzero((runs[1:-1] > runs[:-2]) & (runs[1:-1] > runs[2:]))
    summits = summits[np.argsort(-runs[summits + 1], kind="stable")[:most]]
    low = support.low if math.isfinite(support.low) else x[0]
    high = support.high if math.isfinite(support.high) else x[-1]
    walls = np.concatenate([[low], x, [high]])
    return [
        _Summit(density, walls[start], x[start + heights[start:stop].argmax()], walls[stop + 1])
        for start, stop in zip(starts[summits], stops[summits], strict=True)
    ]


def _zoom(products: Products, brackets: list[_Summit]) -> list[Peak]:
    peaks: list[Peak] = []
    density, low, best, high = np.array(brackets).T
    density = density.astype(np.intp)
    for zooms_left in reversed(range(_ZOOMS)):
        rows = np.arange(low.size)
        x = np.sort(np.column_stack([low[:, None] + np.outer(high - low, _GRID), best]), axis=1)
        x = np.where((low[:, None] < x) & (x < high[:, None]), x, best[:, None])
        heights = products.heights(x)[density, rows]
        summit = heights.argmax(axis=1)
        best, step = x[rows, summit], (high - low) * _GRID[0]
        shoulders = (heights >= heights[rows, summit, None] - _SHOULDER).sum(axis=1)
        finest = np.spacing(np.abs(best))
        done = (shoulders >= 4) | (step <= 4 * finest) | (not zooms_left)
        scale = np.maximum(step * shoulders / 2, 4 * finest)
        columns = best, scale, density, heights[rows, summit]
        peaks += map(Peak, *(column[done].tolist() for column in columns))
        if done.all():
            break
        low, high = np.maximum(low, best - step)[~done], np.minimum(high, best + step)[~done]
        density, best = density[~done], best[~done]
    return peaks


def _distinct(peaks: list[Peak]) -> list[Peak]:
    """Without those that a neighbour of like scale covers."""
    kept = peaks[:1]
    for peak in peaks[1:]:
        small, large = sorted([peak.scale, kept[-1].scale])
        if large > 2 * small or peak.position - kept[-1].position > small / 2:
            kept.append(peak)
    return kept
