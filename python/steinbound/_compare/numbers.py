"""Two columns of numbers or times, or one and a law: their distances, each with its interval."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._cells import distances
from steinbound._cells.cells import Cells
from steinbound._cells.enclosure import Enclosure
from steinbound._cells.overlay import Overlay
from steinbound._compare.axis import ColumnAxis, Precision
from steinbound._compare.evidence import Evidence, Measured
from steinbound._compare.margins import Risk, kolmogorov_margins, kolmogorov_pvalue
from steinbound._compare.results import CdfOutline, Distance, Shares
from steinbound._compare.words import from_to, span_text, value_text
from steinbound._core.compare import NumberColumn, contrast, fill
from steinbound._distances.public import kolmogorov, wasserstein
from steinbound._laws import Law
from steinbound._sketch.sketch import cells_of

#: Below this many values on either side, no asymptotic interval is trusted.
FEWEST_FOR_ASYMPTOTICS = 20
# Of the values' risk, so that a lone column's interval is not much wider than one for the means.
_WASSERSTEIN_SHARE = 0.75
_QUANTILES = 512
_WORTH_NO_PASS = 200_000


class NumberSide(NamedTuple):
    """One side's summary and, where they are at hand, its values or its law."""

    summary: NumberColumn
    precision: Precision = Precision()
    values: NDArray[Any] | None = None
    law: Law | None = None
    law_sd: float = math.nan

    @classmethod
    def of_values(cls, values: NDArray[Any], precision: Precision) -> "NumberSide":
        return cls(fill([(None, values)], 1)[0], precision, values)

    @classmethod
    def of_law(cls, law: Law, sd: float) -> "NumberSide":
        """Its quantiles serve for the margins and the picture. The distances use the law itself."""
        quantiles = law.quantile((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        return cls(fill([(None, quantiles)], 1)[0], law=law, law_sd=sd if sd >= 0 else math.inf)

    def size(self, *, finite: bool = False) -> float:
        return math.inf if self.law else self.summary.count - finite * sum(self.summary.infinities)

    def operand(self, *, finite: bool) -> Any:
        """For an exact distance."""
        if self.values is None:
            return self.law
        has_infinities = any(self.summary.infinities)
        return self.values[np.isfinite(self.values)] if finite and has_infinities else self.values

    def cells(self, *, finite: bool) -> tuple[Any, float]:
        """For an enclosure: cells or a law, and their relative error."""
        if self.law:
            return self.law, 0.0
        cells, error = cells_of(self.summary.finite)
        if finite or not any(counts := self.summary.infinities):
            return cells, error
        places = [place for place, count in zip((0, cells.left.size), counts, strict=True) if count]
        held = np.flatnonzero(counts)
        ends = np.array([-np.inf, np.inf])[held]
        added = (ends, ends, np.array(counts, float)[held], 0.0)
        columns = (np.insert(old, places, new) for old, new in zip(cells[:4], added, strict=True))
        return Cells(*columns, *cells[4:]), error


class NumberPair(NamedTuple):
    reference: NumberSide
    current: NumberSide
    axis: ColumnAxis
    workers: int = 1

    def measured(self, risk: Risk) -> Measured:
        u, v = self.reference, self.current
        n, m = u.size(), v.size()
        band, above = kolmogorov_margins(n, m, risk.share(1 - _WASSERSTEIN_SHARE))
        gap = self._enclosure(finite=False)
        shown = self._beyond_jitter(gap.lower) if gap.lower > band else gap.lower
        fields: dict[str, Any] = {
            "unit": self.axis.unit,
            "pvalue": kolmogorov_pvalue(shown, n, m, risk.anytime),
        }
        evidence, changes, slack = [], [], gap.upper - gap.value
        infinite = [sum(side.summary.infinities) / side.size() for side in (u, v)]
        heaviest = 1.0
        if u.size(finite=True) and v.size(finite=True):
            area, heaviest = self._of_finite_values(risk, math.inf if any(infinite) else band)
            evidence, changes = [*area.evidence], [area.change]
            fields |= area.fields
        if any(infinite):
            changes.append(f"infinite {from_to(*infinite)}")
        # Values that were rounded to one float may have differed.
        slack += heaviest * self._is_rounded()
        ends = max(shown - band, 0.0), min(gap.value + slack + above, 1.0)
        fields["kolmogorov"] = distance = Distance(gap.value, *ends, True)
        evidence.append(Evidence(distance, band, above, 0.87 * math.sqrt(1 / n + 1 / m), slack))
        found = Measured(evidence, fields, "; ".join(filter(None, changes)))
        if shown < gap.lower:
            limit = "values differ by rounding, as float32 does from float64"
            return found._replace(limit=limit, can_settle=False)
        if self._is_rounded() and heaviest > 0.05:
            return found._replace(limit="the values are too close together for float64")
        return found

    def _is_rounded(self) -> bool:
        return self.reference.precision.rounded or self.current.precision.rounded

    def _are_points(self) -> bool:
        """Whether the cells hold each value apart."""
        return not any(side.law or side.summary.finite.shift for side in self[:2])

    def _beyond_jitter(self, gap: float) -> float:
        """What is left of a Kolmogorov distance if ties that rounding has parted are joined."""
        u, v = self.reference, self.current
        if u.law or v.law or not (jitter := u.precision.jitter(v.precision)):
            return gap
        f, g = u.cells(finite=False)[0], v.cells(finite=False)[0]
        at = np.concatenate([f.right, f.heavy[:, 0], g.right, g.heavy[:, 0]])
        with np.errstate(over="ignore"):
            later = at * np.where(at > 0, 1 + jitter, 1 - jitter)
        left = max(float((a.band(at)[0] - b.band(later)[1]).max()) for a, b in ((f, g), (g, f)))
        # Between cells this loses up to a cell's mass on each side, with no tie to blame.
        return max(left, 0.0) if gap - left > (1e-9 if self._are_points() else 0.03) else gap

    def _enclosure(self, *, finite: bool) -> Enclosure:
        """Wasserstein's distance between the finite values, or Kolmogorov's between them all."""
        u, v = sorted(self[:2], key=lambda side: side.law is not None)
        # Points give the exact distance too, without another pass.
        if u.values is not None and not (
            u.size() + v.size() > _WORTH_NO_PASS and self._are_points()
        ):
            operands = u.operand(finite=finite), v.operand(finite=finite)
            measure = wasserstein if finite else kolmogorov
            exact = float(measure(*operands, nan_policy="omit", workers=self.workers))
            return Enclosure(exact, exact, exact)
        (first, error), (second, other) = u.cells(finite=finite), v.cells(finite=finite)
        if finite:
            return distances.wasserstein(Overlay.of(first, second), error + other)
        return distances.kolmogorov(first, second, error + other)

    def _of_finite_values(self, risk: Risk, band: float) -> tuple[Measured, float]:
        """Wasserstein's part, given a band that holds F - G; and the largest share of one cell."""
        u, v, axis = self.reference, self.current, self.axis
        n, m = u.size(finite=True), v.size(finite=True)
        means, sds, noises, certain, heaviest, widest, steps = contrast(
            u.summary, v.summary, n, m, band
        )
        sds = [side.law_sd if side.law else sd for side, sd in zip((u, v), sds, strict=True)]
        area = self._enclosure(finite=True)
        size = (
            max(abs(mean) + sd for mean, sd in zip(means, sds, strict=True))
            if not (u.law or v.law)
            else 0.0
        )
        blur, jitter = (
            min(size, 1e308) * share
            for share in (2.0**-51 * self._is_rounded(), u.precision.jitter(v.precision))
        )
        low, high = certain, math.inf
        reach, noise = _reach(sds, noises, n, m, risk.share(_WASSERSTEIN_SHARE))
        if min(n, m) >= FEWEST_FOR_ASYMPTOTICS and max(reach, area.upper) < math.inf:
            low, high = max(low, 0 if risk.anytime else area.lower - reach), area.upper + reach
        low, high = min(max(low - blur - jitter, 0.0), area.value), high + blur

        sd = _unit_of_spread(means, sds, n, m)
        own = Distance(*map(axis.length, (area.value, low, high)), False)
        scaled = replace(own, estimate=area.value / sd, low=low / sd, high=high / sd)
        below = max(reach, area.value - certain) if risk.anytime else reach
        slack = area.upper - area.value + blur
        evidence = Evidence(scaled, below / sd, reach / sd, noise / sd, slack / sd)

        shares = Shares(axis.value(widest[0]), *widest[1:])
        spread = min(sd, area.value or sd) if any(sds) or area.value else 0.0
        before, after = (value_text(axis.value(mean), spread) for mean in means)
        change = (
            f"Wasserstein {span_text(own.estimate, axis.unit)}; mean {before} -> {after}; "
            f"at most {value_text(shares.value, spread)}: {from_to(*widest[1:])}"
        )
        fields = {
            "wasserstein": own,
            "wasserstein_sd": scaled,
            "largest_gap": shares,
            "_outline": CdfOutline(steps, axis, widest[0]),
        }
        change = change if area.value else ""
        return Measured([evidence], fields, change), heaviest


def _reach(
    sds: list[float], noises: list[float], n: float, m: float, risk: Risk
) -> tuple[float, float]:
    """How far ∫ |error of F - G| reaches, and its mean.

    A small sample may show no spread at all. So this is also worked out with the variance of the
    two together standing for each, which comes to exchanging n and m, and the greater is taken.
    """
    from scipy.special import stdtrit

    if math.inf in sds:
        return math.inf, 0.0
    quantile = -float(stdtrit(max(min(n, m), FEWEST_FOR_ASYMPTOTICS) - 1, risk.at(n, m) / 2))
    biases = [math.sqrt(2 / math.pi) * noise for noise in noises]
    errors = [math.hypot(sds[0] / a**0.5, sds[1] / b**0.5) for a, b in ((n, m), (m, n))]
    return max(map(math.hypot, biases, (quantile * error for error in errors))), max(biases)


def _unit_of_spread(means: list[float], sds: list[float], n: float, m: float) -> float:
    """The reference's sd, or else that of all the values, or 1 where they are all the same."""
    if 0 < sds[0] < math.inf:
        return sds[0]
    share = 0.5 if math.inf in (n, m) else m / (n + m)
    apart = (means[0] / 2 - means[1] / 2) * (2 * math.sqrt(share * (1 - share)))
    within = sds[1] * math.sqrt(share) if sds[1] < math.inf else 0.0
    return (sds[1] if sds[0] == math.inf else math.hypot(within, apart)) or 1.0
