"""Checks that a stream's level and spread stay the same, by the ranks of its stretches."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._core import calibration as _core
from steinbound._core import normal
from steinbound._input.containers import Floats
from steinbound._stream import memory
from steinbound._stream.checks import Check, Sighting, apart
from steinbound._stream.null_model import seed_from
from steinbound._stream.profile import Profile
from steinbound._stream.stuck import Standstill

_LEAST_STRETCHES = 8
# The lag-one correlation of 64 batch means, for an autoregression that is worth 40 values.
_BATCHES, _LONGEST_MEMORY = 64, 0.45
_FACTORS = {0.5: "halved", 2: "doubled", 3: "tripled", 4: "quadrupled"}


class Trace:
    """The level or the spread of each whole stretch, and the window in which it differs most."""

    def __init__(self, values: Floats, rounding: Floats) -> None:
        self.values, self.scores = values, _normal_scores(values, rounding)

    @cached_property
    def window(self) -> tuple[int, int]:
        """By the values, which see a large change better, unless the ranks find little there."""
        by_rank, by_value = _best_window(self.scores), _best_window(self.values)
        sums = _sums(self.scores)
        enough = _strength(sums, *by_value) > min(_strength(sums, *by_rank) / 2, 5)
        return by_value if enough and by_value[1] - by_value[0] > 1 else by_rank

    @cached_property
    def inside(self) -> NDArray[np.bool_]:
        places = np.arange(self.values.size)
        return (places >= self.window[0]) & (places < self.window[1])

    def residuals(self, series: Floats) -> Floats:
        """What the window does not explain."""
        inside = self.inside
        fit: Floats = np.where(inside, series[inside].mean(), series[~inside].mean())
        return series - fit

    def deflated(self) -> Floats:
        """The scores, shrunk so that long windows of them vary as if they were independent."""
        time = max(memory.correlation_time(self.residuals(self.scores)), 1)
        # The estimate is uncertain, and taking out the window has lowered it. And a dependent
        # stream's quiet spells give its sums a tail that is longer than a normal one.
        margin = 1 + (time - 1) * (16 / self.scores.size + 0.6 / time)
        return self.scores / math.sqrt(time * margin)

    def is_plain(self) -> bool:
        """Whether the window stands out from the way in which the rest wanders."""
        inside, rest = self.inside, self.residuals(self.values)
        gap = self.values[inside].mean() - self.values[~inside].mean()
        variance = max(rest[inside].var(), rest[~inside].var())
        time = max(memory.correlation_time(rest), 1)
        return bool(
            gap**2 > 16 * variance * min(time * (1 / inside.sum() + 1 / (~inside).sum()), 1)
        )

    def trend(self) -> str | None:
        """A verb, if a straight line fits both the ranks and the values better than the window."""
        line = np.arange(self.scores.size) - (self.scores.size - 1) / 2
        for series in (self.scores, self.values):
            misfit = series - line * (line @ series) / (line @ line)
            if not misfit.var() < (1 - 4 / line.size) * self.residuals(series).var():
                return None
        return "climbs" if line @ self.scores > 0 else "sinks"


def change_checks(
    profile: Profile, has_memory: bool, paths: int, rng: np.random.Generator
) -> list[Check]:
    if profile.whole.stop < _LEAST_STRETCHES:
        return []
    means, spreads = profile.means[profile.whole], profile.spreads()
    # Equal sums must tie, however they were rounded, or ranks would show the order of addition.
    rounding = 1e-9 * spreads + 1e-13 * np.abs(means)
    level, spread = Trace(means, rounding), Trace(spreads, rounding)

    found = _core.shuffle_scores(level.scores, spread.scores, seed_from(rng), paths + 1)
    seen, null = found[0], found[1:].T
    if has_memory:
        seen = _core.shuffle_scores(level.deflated(), spread.deflated(), 0, 1)[0]
    still = Standstill.of(profile)

    def told(trace: Trace) -> Sighting:
        if still and _explains(still, trace, has_memory):
            return still.describe()
        if trace is level:
            return _describe_level(profile, level, spread)
        return _describe_spread(profile, spread)

    checks = [
        Check("level", seen[0], null[0], lambda: told(level)),
        Check("spread", seen[1], null[1], lambda: told(spread)),
    ]
    if still and not has_memory:
        checks.insert(0, Check("stuck", still.surprise, None, still.describe))
    if means.size < _BATCHES:
        return checks
    if has_memory:
        noise = rng.standard_normal((2, paths))
        return [_memory_check(profile, level, spread, told, noise), *checks]
    text = "long sums cancel too well, as they do with a period or a negative autocorrelation"
    return [*checks, Check("period", seen[2], null[2], lambda: profile.sighting(text))]


def _explains(still: Standstill, trace: Trace, has_memory: bool) -> bool:
    """Whether the standstill is what the trace has seen. A sampler's stream has many short ones."""
    first, end = still.window
    if still.surprise < 10 or (has_memory and end - first < 4 * still.runner_up):
        return False
    inside = trace.inside
    return bool(2 * inside[first:end].sum() > inside.sum() or 4 * (end - first) > inside.size)


def _tenths(profile: Profile) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and the last tenth of the whole stretches."""
    places = np.arange(profile.whole.stop)
    size = math.ceil(places.size / 10)
    return places[:size], places[-size:]


def _describe_level(profile: Profile, level: Trace, spread: Trace) -> Sighting:
    if verb := level.trend():
        early, late = apart(*map(profile.mean_of, _tenths(profile)))
        text = f"the mean was {early} in the first tenth, and {late} in the last"
        return profile.sighting(f"the level {verb} throughout: {text}")
    place, rest = profile.where(*level.window)
    inside = np.flatnonzero(level.inside)
    mean, other = profile.mean_of(inside), profile.mean_of(np.flatnonzero(~level.inside))
    figures = "the mean was {}, against {} {}".format(*apart(mean, other), rest)
    # Where the spread is wide, the means are far out by chance.
    error = _pooled_std(profile, spread, inside) / math.sqrt(inside.size * profile.length)
    is_chance = profile.length >= 4 and abs(mean - other) < 4.5 * error
    if level.is_plain():
        text = f"the level {_verb(mean, other, rest)} {place}: {figures}"
    else:
        text = f"the level wanders; {place} {figures}"
        is_chance |= _is_forgotten(level.scores)  # A short memory moves the level too.
    return profile.sighting(text, level.window, is_side_effect=is_chance)


def _describe_spread(profile: Profile, spread: Trace) -> Sighting:
    if verb := spread.trend():
        early, late = apart(*(_pooled_std(profile, spread, part) for part in _tenths(profile)))
        text = f"the standard deviation was {early} in the first tenth, and {late} in the last"
        text, window = f"the spread {verb} throughout: {text}", None
    else:
        window = spread.window
        place, rest = profile.where(*window)
        std, other = (_pooled_std(profile, spread, at) for at in (spread.inside, ~spread.inside))
        figures = "the standard deviation was {}, against {} {}".format(*apart(std, other), rest)
        named = [word for f, word in _FACTORS.items() if abs(std - f * other) < 0.05 * f * other]
        verb = named[0] if named and rest != "after" else _verb(std, other, rest)
        text = f"{verb} {place}: {figures}" if spread.is_plain() else f"wanders; {place} {figures}"
        text = f"the spread {text}"
    return profile.sighting(text, window, is_side_effect=profile.length < 4)


def _pooled_std(profile: Profile, spread: Trace, chosen: NDArray[Any]) -> float:
    return profile.unit * math.sqrt(np.mean(spread.values[chosen] ** 2))


def _verb(seen: float, usual: float, rest: str) -> str:
    return (("was higher", "was lower") if rest == "after" else ("rose", "fell"))[seen < usual]


def _is_forgotten(series: Floats) -> bool:
    """Whether its memory is short beside its length."""
    return memory.correlation_time(series) * memory.LEAST_WORTH < series.size


def _memory_check(
    profile: Profile, level: Trace, spread: Trace, told: Callable[[Trace], Sighting], null: Floats
) -> Check:
    """That a stationary stream forgets its level and its spread within a fortieth of its length."""
    edges = np.arange(_BATCHES + 1) * level.scores.size // _BATCHES
    sizes = []
    for trace in (level, spread):
        means = np.diff(_sums(trace.scores)[edges]) / np.diff(edges)
        correlation = means[1:] @ means[:-1] / (means @ means + 1e-9)
        # Fisher's transformation makes it nearly normal.
        error = 1 / math.sqrt(_BATCHES * (1 - _LONGEST_MEMORY**2))
        sizes.append((math.atanh(correlation) - math.atanh(_LONGEST_MEMORY)) / error)

    def describe() -> Sighting:
        trace = level if sizes[0] > min(sizes[1], 2.5) else spread
        drifts = "drifts, or has a memory that is too long for this many values"
        if trace.trend():
            return told(trace)
        if not trace.is_plain():
            return profile.sighting(f"the {'level' if trace is level else 'spread'} {drifts}")
        seen = told(trace)
        if _is_forgotten(trace.residuals(trace.values)):
            return seen
        return seen._replace(text=f"{seen.text}; besides that it {drifts}")

    return Check("memory", max(sizes), null.max(0), describe)


def _normal_scores(values: Floats, rounding: Floats) -> Floats:
    """Normal quantiles of the ranks, with variance 1. Values within `rounding` share their mean."""
    order = np.argsort(values)
    groups = np.cumsum(np.append(0, np.diff(values[order]) > rounding[order][1:]))
    scores = np.empty(values.size)
    scores[order] = (np.bincount(groups, _quantiles(values.size)) / np.bincount(groups))[groups]
    return scores / scores.std() if groups[-1] else np.zeros(values.size)


@cache
def _quantiles(m: int) -> Floats:
    return np.asarray(normal.quantile((np.arange(m) + 0.5) / m))


def _sums(series: Floats) -> Floats:
    return np.append(0, np.cumsum(series - series.mean()))


def _strength(sums: Floats, first: Any, end: Any) -> Any:
    """A window's sum over its standard error, were the series shuffled and of variance 1."""
    m, width = sums.size - 1, np.abs(np.subtract(end, first))
    return np.abs(sums[end] - sums[first]) / np.sqrt(np.maximum(width * (m - width), 1) / m)


def _best_window(series: Floats) -> tuple[int, int]:
    """The best of a ladder of lengths, with each end then moved to its best place."""
    sums, m = _sums(series), series.size
    best, first, end = -1.0, 0, 1
    for width in (2**k for k in range(1, m.bit_length() - 1)):
        sizes = np.abs(sums[width:] - sums[:-width])
        place = int(sizes.argmax())
        if (size := sizes[place] / math.sqrt(width * (m - width))) > best:
            best, first, end = size, place, place + width
    for _ in range(2):
        end = (
            first + 2 + int(_strength(sums, first, np.arange(first + 2, m + (first > 0))).argmax())
        )
        first = int(_strength(sums, np.arange(end == m, end - 1), end).argmax()) + (end == m)
    # A change at one place is told of the shorter part.
    if first == 0 and 2 * end >= m:
        return end, m
    return (0, first) if end == m and 2 * first < m * 0.9 else (first, end)
