"""Sufficient statistics: what a model needs of a sample, whatever its size."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from steinbound._core import mle as _core
from steinbound._input import options
from steinbound._input.rules import Rule

# What the models allow. Their words follow "the ... model needs values that are".
REALS = Rule("finite")
NON_NEGATIVE = Rule("finite and at least 0", 0.0)
POSITIVE = Rule("finite and above 0", math.ulp(0.0))
COUNTS = Rule("whole and at least 0", 0.0, whole=True)
BINARY = Rule("0 or 1", 0.0, 1.0, whole=True)
UP_TO_ONE = Rule("above 0 and at most 1", math.ulp(0.0), 1.0)
BELOW_ONE = Rule("at least 0 and below 1", 0.0, math.nextafter(1.0, 0.0))
EXPOSURE = Rule("must lie between 1e-100 and 1e100", 1e-100, 1e100)


def covers(rule: Rule, other: Rule) -> bool:
    """Whether `rule` allows all that `other` does."""
    return rule.least <= other.least and other.most <= rule.most and rule.whole <= other.whole


class Support:
    """Version 1 pickled a `Statistics` with its rule under this name."""

    def __new__(cls, least: float, most: float, whole: bool, words: str) -> Rule:  # type: ignore[misc]
        return Rule(words, least, most, whole)


class ExposedSums(NamedTuple):
    """What checks the Poisson model on counts x whose exposures differ."""

    #: Σ x ln(x / exposure), from which the deviance follows.
    logs: float = 0.0
    #: How many counts are above 0.
    occupied: int = 0
    longest: float = 0.0

    def merged(self, other: "ExposedSums") -> "ExposedSums":
        longest = max(self.longest, other.longest)
        return ExposedSums(self.logs + other.logs, self.occupied + other.occupied, longest)


@dataclass(frozen=True, init=False, repr=False)
class Statistics:
    """The sufficient statistics of `n` values. Every function that takes data takes these too.

    `sb.mle.statistics` finds them in one pass. To type them in, give what the model needs.
    ``a + b`` gives the statistics of two samples together.

    Parameters
    ----------
    n : int
        The number of values. For k successes in n trials, write ``Statistics(n, total=k)``.
    total, mean : float
        One of them, for every model but the beta.
    std : float
        The standard deviation with divisor n - 1, for the normal models and `Mean`. With it, the
        Poisson and exponential models are checked against the data.
    mean_log : float
        The mean of ln x, for the gamma and ``Beta(b=...)``.
    mean_log1m : float
        The mean of ln(1 - x), for ``Beta(a=...)``.
    exposure : float
        For Poisson counts, the exposure of all n together. The rate is then for a unit of it.
        Give `std` with it only if each count had the same exposure.
    events : int
        For lifetimes, how many ended. The rest are right-censored, and `total` is the whole time
        at risk.
    """

    n: int
    total: float | None = None
    mean: float | None = None
    std: float | None = None
    mean_log: float | None = None
    mean_log1m: float | None = None
    exposure: float | None = None
    events: int | None = None
    #: What rounding took from `total`. Merging needs it where the mean dwarfs the spread.
    _residue: float = 0.0
    #: What every value was found to lie in. None if the statistics were typed in.
    _support: Rule | None = None
    #: The least and the greatest value.
    _extremes: tuple[float, float] | None = field(default=None, compare=False)
    _exposed: ExposedSums | None = field(default=None, compare=False)
    #: The total of the lifetimes that ended, where some may be censored.
    _ended: float | None = field(default=None, compare=False)

    def __init__(
        self,
        n: int,
        *,
        total: float | None = None,
        mean: float | None = None,
        std: float | None = None,
        mean_log: float | None = None,
        mean_log1m: float | None = None,
        exposure: float | None = None,
        events: int | None = None,
    ) -> None:
        if isinstance(n, float) and 0 < n % 1 < 1:
            raise ValueError(
                f"n must be a whole number, not {n}; for a count over an exposure, write "
                f"Statistics(1, total=..., exposure={n})"
            )
        n, fields = options.count(n, "n", least=1), vars(self)
        fields["n"] = n
        if total is not None and mean is not None:
            raise ValueError("give total or mean, not both")
        if total is not None:
            total = options.finite(total, "total")
            fields.update(total=total, mean=total / n)
        elif mean is not None:
            mean = options.finite(mean, "mean")
            fields.update(total=options.finite(mean * n, "n times the mean"), mean=mean)
        if std is not None:
            fields["std"] = options.non_negative(std, "std")
        if mean_log is not None:
            fields["mean_log"] = options.finite(mean_log, "mean_log")
        if mean_log1m is not None:
            fields["mean_log1m"] = options.finite(mean_log1m, "mean_log1m")
        if exposure is not None:
            fields["exposure"] = exposure_of(exposure)
        if events is not None:
            fields["events"] = options.count(events, "events", most=n)

    def __add__(self, other: "Statistics") -> "Statistics":
        if not isinstance(other, Statistics):
            return NotImplemented
        if not self.n or not other.n:
            return self if self.n else other
        parts = (self, other)
        checked = [part._support for part in parts if part._support]
        # Counts and lifetimes keep their spread only to check the model, and can do without it.
        spare = {"events", "std"} if {COUNTS, NON_NEGATIVE} & {*checked} else {"events"}
        if {*self._known()} - spare != {*other._known()} - spare:
            raise ValueError(
                f"these statistics are of different models: one has {', '.join(self._known())}, "
                f"and the other {', '.join(other._known())}"
            )
        sums = self._sums()
        sums.merge(other._sums())
        widest = next((s for s in checked if all(covers(s, c) for c in checked)), REALS)
        spread = None if self.std is None or other.std is None else "std"
        merged = from_sums(sums, spread, widest if checked else None)
        fields = vars(merged)
        if self.total is None:
            fields.update(total=None, mean=None)
        for name in {"mean_log", "mean_log1m"}.intersection(self._known()):
            fields[name] = sum(getattr(part, name) * part.n for part in parts) / merged.n
        if self._extremes and other._extremes:
            ends = self._extremes + other._extremes
            fields["_extremes"] = min(ends), max(ends)
        if self.events is not None or other.events is not None:
            fields["events"] = sum(p.n if p.events is None else p.events for p in parts)
            first, second = (p.total if p.events is None else p._ended for p in parts)
            fields["_ended"] = None if first is None or second is None else first + second
        if self.exposure and other.exposure:
            fields["exposure"] = self.exposure + other.exposure
            if not math.isclose(self.exposure / self.n, other.exposure / other.n):
                fields["std"] = None
            if self._exposed and other._exposed:
                fields["_exposed"] = self._exposed.merged(other._exposed)
        return merged

    def __radd__(self, zero: int) -> "Statistics":
        """For `sum`, which starts from 0."""
        return self if zero == 0 else NotImplemented

    def __repr__(self) -> str:
        known = [f"{name}={getattr(self, name)}" for name in ("n", *self._known())]
        return f"Statistics({', '.join(known)})"

    def _known(self) -> list[str]:
        names = ("total", "std", "mean_log", "mean_log1m", "exposure", "events")
        return [name for name in names if getattr(self, name) is not None]

    def _sums(self) -> _core.SampleSums:
        spread = (self.std or 0.0) * math.sqrt(self.n - 1)
        return _core.SampleSums(self.n, self.total or 0.0, self._residue, spread)

    def _with(self, **fields: Any) -> "Statistics":
        vars(changed := object.__new__(Statistics)).update(vars(self), **fields)
        return changed


def exposure_of(value: Any, name: str = "exposure") -> float:
    """One exposure that the user gave."""
    if not EXPOSURE.least <= (number := options.positive(value, name)) <= EXPOSURE.most:
        raise ValueError(f"{name} {EXPOSURE.words}, not {value}")
    return number


def from_sums(sums: _core.SampleSums, extra: str | None, support: Rule | None) -> Statistics:
    """Name what the core found. `extra` is the statistic that it gathered beside the total."""
    count, total, residue, mean, spread, logs, least, most = sums.read()
    if not math.isfinite(total) or not math.isfinite(spread):
        raise ValueError(
            "the values overflow float64: each must be under 1e304 in size, and so must their sum"
        )
    # Calls on a few values spend much of their time here, so the fields are set directly.
    fields = (found := object.__new__(Statistics)).__dict__
    fields["n"] = n = int(count)
    fields["total"], fields["_residue"], fields["_support"] = total, residue, support
    if n:
        fields["mean"] = mean
        if extra:
            fields[extra] = spread / math.sqrt(n - 1 or 1) if extra == "std" else logs / n
    if least <= most:
        fields["_extremes"] = least, most
    return found
