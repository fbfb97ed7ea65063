"""Sufficient statistics: what a model needs of a sample, whatever its size."""

import math
from dataclasses import dataclass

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


def covers(rule: Rule, other: Rule) -> bool:
    """Whether `rule` allows all that `other` does."""
    return rule.least <= other.least and other.most <= rule.most and rule.whole <= other.whole


@dataclass(frozen=True, init=False, repr=False)
class Statistics:
    """The sufficient statistics of `n` values. Every function that takes data takes these too.

    `sb.mle.statistics` finds them in one pass. To type them in, give what the model needs:

    - ``total`` or ``mean``: every model but the beta;
    - ``std``, the standard deviation with divisor n - 1: the normal models;
    - ``mean_log``, the mean of ln x: the gamma, and ``Beta(b=...)``;
    - ``mean_log1m``, the mean of ln(1 - x): ``Beta(a=...)``.

    ``a + b`` gives the statistics of two samples together.
    """

    n: int
    total: float | None
    mean: float | None
    std: float | None
    mean_log: float | None
    mean_log1m: float | None
    #: What rounding took from `total`. Merging needs it where the mean dwarfs the spread.
    _residue: float
    #: What every value was found to lie in. None if the statistics were typed in.
    _support: Rule | None

    def __init__(
        self,
        n: int,
        *,
        total: float | None = None,
        mean: float | None = None,
        std: float | None = None,
        mean_log: float | None = None,
        mean_log1m: float | None = None,
    ) -> None:
        n = options.count(n, "n", least=1)
        if total is not None and mean is not None:
            raise ValueError("give total or mean, not both")
        if total is not None:
            total = options.finite(total, "total")
            mean = total / n
        elif mean is not None:
            mean = options.finite(mean, "mean")
            total = options.finite(mean * n, "n times the mean")
        vars(self).update(
            n=n,
            total=total,
            mean=mean,
            std=None if std is None else options.non_negative(std, "std"),
            mean_log=None if mean_log is None else options.finite(mean_log, "mean_log"),
            mean_log1m=None if mean_log1m is None else options.finite(mean_log1m, "mean_log1m"),
            _residue=0.0,
            _support=None,
        )

    def __add__(self, other: "Statistics") -> "Statistics":
        if not isinstance(other, Statistics):
            return NotImplemented
        if not self.n or not other.n:
            return self if self.n else other
        if self._known() != other._known():
            raise ValueError(
                f"these statistics are of different models: one has {', '.join(self._known())}, "
                f"and the other {', '.join(other._known())}"
            )
        sums = self._sums()
        sums.merge(other._sums())
        checked = [part._support for part in (self, other) if part._support]
        widest = next((s for s in checked if all(covers(s, c) for c in checked)), REALS)
        merged = from_sums(sums, None if self.std is None else "std", widest if checked else None)
        if self.total is None:
            vars(merged).update(total=None, mean=None)
        for name in {"mean_log", "mean_log1m"}.intersection(self._known()):
            logs = getattr(self, name) * self.n + getattr(other, name) * other.n
            vars(merged)[name] = logs / merged.n
        return merged

    def __radd__(self, zero: int) -> "Statistics":
        """For `sum`, which starts from 0."""
        return self if zero == 0 else NotImplemented

    def __repr__(self) -> str:
        known = [f"{name}={getattr(self, name)}" for name in ("n", *self._known())]
        return f"Statistics({', '.join(known)})"

    def _known(self) -> list[str]:
        names = ("total", "std", "mean_log", "mean_log1m")
        return [name for name in names if getattr(self, name) is not None]

    def _sums(self) -> _core.Sums:
        spread = (self.std or 0.0) * math.sqrt(self.n - 1)
        return _core.Sums(self.n, self.total or 0.0, self._residue, spread)


def from_sums(sums: _core.Sums, extra: str | None, support: Rule | None) -> Statistics:
    """Name what the core found. `extra` is the statistic that it gathered beside the total."""
    count, total, residue, spread, logs = sums.read()
    if not math.isfinite(total) or not math.isfinite(spread):
        raise ValueError(
            "the values overflow float64: each must be under 1e304 in size, and so must their sum"
        )
    n = int(count)
    mean = None
    if n and not residue:
        mean = total / n
    elif n:  # In integers, so that the mean is rounded once and a constant's mean is itself.
        (a, b), (c, d) = total.as_integer_ratio(), residue.as_integer_ratio()
        mean = (a * d + c * b) / (b * d * n)
    fields = vars(found := object.__new__(Statistics))
    fields.update(n=n, total=total, mean=mean, _residue=residue, _support=support)
    fields.update(std=None, mean_log=None, mean_log1m=None)
    if extra and n:
        fields[extra] = spread / math.sqrt(max(n - 1, 1)) if extra == "std" else logs / n
    return found
