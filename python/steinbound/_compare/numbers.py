"""Two columns of numbers or times, or one and a law: their distances, each with its interval."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from steinbound._cells import distances
from steinbound._cells.enclosure import Enclosure
from steinbound._cells.overlay import Overlay
from steinbound._compare.axis import ColumnAxis
from steinbound._compare.evidence import Evidence, Measured
from steinbound._compare.margins import Risk, kolmogorov_margins, kolmogorov_pvalue
from steinbound._compare.number_side import NumberSide
from steinbound._compare.results import CdfOutline, Distance, Shares
from steinbound._compare.words import from_to, span_text, value_text
from steinbound._core.compare import both_distances, contrast
from steinbound._distances.public import kolmogorov, wasserstein
from steinbound._input.data import Floats

#: Below this many values on either side, no asymptotic interval is trusted.
FEWEST_FOR_ASYMPTOTICS = 20
# Of the values' risk, so that a lone column's interval is not much wider than one for the means.
_WASSERSTEIN_SHARE = 0.75
# The shift of a normal law, in sd, for each unit of Kolmogorov's distance that it causes.
_SHIFT_FOR_A_GAP = math.sqrt(2 * math.pi)


class _Contrast(NamedTuple):
    """The fields of ``Contrast`` in ``contrast.hpp``."""

    means: list[float]
    sds: list[float]
    kurtoses: list[float]
    noises: list[float]
    area: float
    gap: float
    beyond_band: float
    heaviest: float
    bulk: float
    widest: tuple[float, float, float]
    outline: Floats


class NumberPair(NamedTuple):
    reference: NumberSide
    current: NumberSide
    axis: ColumnAxis
    workers: int = 1

    def measured(self, risk: Risk) -> Measured:
        u, v = self.reference, self.current
        n, m, finite = u.size(), v.size(), (u.size(finite=True), v.size(finite=True))
        band, above = kolmogorov_margins(n, m, risk.share(1 - _WASSERSTEIN_SHARE))
        infinite = [sum(u.summary.infinities) / n, sum(v.summary.infinities) / m]
        cells = None
        if all(finite):
            # Beside infinities the band is about other CDFs than those of the finite values.
            finite_band = math.inf if any(infinite) else band
            cells = _Contrast(*contrast(u.summary, v.summary, *finite, finite_band))
        area, gap = self._distances(cells, any(infinite))

        shown = self._beyond_jitter(gap.lower) if gap.lower > band else gap.lower
        # Values that were rounded to one float may have differed.
        hidden = (cells.heaviest if cells else 1.0) * self._is_rounded()
        slack = gap.upper - gap.value + hidden
        ends = max(shown - band, 0.0), min(gap.value + slack + above, 1.0)
        distance = Distance(gap.value, *ends, True)
        of_gap = Evidence(distance, band, above, 0.87 * math.sqrt(1 / n + 1 / m), slack)

        found = self._of_finite_values(cells, area, of_gap, risk) if cells and area else Measured()
        pvalue = kolmogorov_pvalue(shown, n, m, risk.anytime)
        changes = [found.change, f"infinite {from_to(*infinite)}" if any(infinite) else ""]
        found = found._replace(
            evidence=[*found.evidence, of_gap],
            fields=found.fields
            | {"unit": self.axis.unit, "pvalue": pvalue, "kolmogorov": distance},
            change="; ".join(filter(None, changes)),
        )
        if shown < gap.lower:
            limit = "values differ by rounding, as float32 does from float64"
            return found._replace(limit=limit, can_settle=False)
        if hidden > 0.05:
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

    def _distances(
        self, cells: _Contrast | None, has_infinities: bool
    ) -> tuple[Enclosure | None, Enclosure]:
        """Wasserstein's distance between the finite values, and Kolmogorov's between them all."""
        x, y, exact = self.reference.values, self.current.values, None
        if cells and not has_infinities and self._are_points():
            exact = cells.area, cells.gap
        elif not (has_infinities or x is None or y is None):
            exact = both_distances(x, y, self.workers)
        if exact:
            return Enclosure(*[exact[0]] * 3), Enclosure(*[exact[1]] * 3)
        return self._enclosure(finite=True) if cells else None, self._enclosure(finite=False)

    def _enclosure(self, *, finite: bool) -> Enclosure:
        u, v = sorted(self[:2], key=lambda side: side.law is not None)
        if u.values is not None:
            operands = u.operand(finite=finite), v.operand(finite=finite)
            measure = wasserstein if finite else kolmogorov
            exact = float(measure(*operands, nan_policy="omit", workers=self.workers))
            return Enclosure(exact, exact, exact)
        (first, error), (second, other) = u.cells(finite=finite), v.cells(finite=finite)
        if finite:
            return distances.wasserstein(Overlay.of(first, second), error + other)
        return distances.kolmogorov(first, second, error + other)

    def _of_finite_values(
        self, cells: _Contrast, area: Enclosure, gap: Evidence, risk: Risk
    ) -> Measured:
        """Wasserstein's part of the row."""
        u, v, axis, means = self.reference, self.current, self.axis, cells.means
        n, m = u.size(finite=True), v.size(finite=True)
        sds = [side.law_sd if side.law else sd for side, sd in zip((u, v), cells.sds, strict=True)]
        size = 0.0
        if not (u.law or v.law):
            size = min(max(abs(means[0]) + sds[0], abs(means[1]) + sds[1]), 1e308)
        blur, jitter = size * 2.0**-51 * self._is_rounded(), size * u.precision.jitter(v.precision)
        low, high, is_few = cells.beyond_band, math.inf, min(n, m) < FEWEST_FOR_ASYMPTOTICS
        reach, noise = _reach(sds, cells, n, m, risk.share(_WASSERSTEIN_SHARE))
        if not is_few and max(reach, area.upper) < math.inf:
            low, high = max(low, 0 if risk.anytime else area.lower - reach), area.upper + reach
        low, high = min(max(low - blur - jitter, 0.0), area.value), high + blur

        sd = _unit_of_spread(means, sds, n, m)
        own = Distance(axis.length(area.value), axis.length(low), axis.length(high), False)
        scaled = Distance(area.value / sd, low / sd, high / sd, False)
        below = max(reach, area.value - cells.beyond_band) if risk.anytime else reach
        slack = area.upper - area.value + blur
        evidence, limit = Evidence(scaled, below / sd, reach / sd, noise / sd, slack / sd), ""
        # So few values say nothing of their spread, and the forecast takes them for normal.
        if is_few:
            margin = _SHIFT_FOR_A_GAP * gap.above
            evidence = Evidence(scaled, math.inf, margin, margin / 2, is_telling=False)
        # In so large a unit any change in the bulk would look small, so Kolmogorov's stands for it.
        elif sd > 3 * cells.bulk > 0 and _SHIFT_FOR_A_GAP * gap.distance.high > scaled.high:
            scaled = replace(scaled, high=_SHIFT_FOR_A_GAP * gap.distance.high)
            slack = _SHIFT_FOR_A_GAP * (gap.likely() + gap.slack)
            above, noise = _SHIFT_FOR_A_GAP * gap.above, _SHIFT_FOR_A_GAP * gap.noise
            evidence = Evidence(scaled, math.inf, above, noise, slack, is_telling=False)
            limit = "far values inflate the reference's sd, and may hide a change in the rest"

        shares = Shares(axis.value(cells.widest[0]), *cells.widest[1:])
        fields = {
            "wasserstein": own,
            "wasserstein_sd": scaled,
            "largest_gap": shares,
            "_outline": CdfOutline(cells.outline, axis, cells.widest[0]),
        }
        if not area.value:
            return Measured([evidence], fields, limit=limit)
        spread = min(sd, area.value)
        before, after = (value_text(axis.value(mean), spread) for mean in means)
        changes = [f"Wasserstein {span_text(own.estimate, axis.unit)}", f"mean {before} -> {after}"]
        note = ""
        if not is_few and max(sds) > 1.25 * min(sds):
            changes.append("sd " + " -> ".join(span_text(axis.length(s), axis.unit) for s in sds))
            if max(sds) > 3 * min(sds) > 0:
                note = changes[-1]
                limit = limit or "far values on one side leave Wasserstein's interval wide"
        changes.append(
            f"share up to {value_text(shares.value, spread)}: {from_to(*cells.widest[1:])}"
        )
        return Measured([evidence], fields, "; ".join(changes), note, limit)


def _reach(
    sds: list[float], cells: _Contrast, n: float, m: float, risk: Risk
) -> tuple[float, float]:
    """How far ∫ |error of F - G| reaches, and its mean.

    A small sample may show too little spread, or none. So this is also worked out with the variance
    of the two together standing for each, which comes to exchanging n and m. Where that is greater,
    it counts as far as the small sample's variance is in doubt.
    """
    from scipy.special import stdtrit

    if math.inf in sds:
        return math.inf, 0.0
    quantile = -float(stdtrit(max(min(n, m), FEWEST_FOR_ASYMPTOTICS) - 1, risk.at(n, m) / 2))
    biases = [math.sqrt(2 / math.pi) * noise for noise in cells.noises]
    errors = [math.hypot(sds[0] / a**0.5, sds[1] / b**0.5) for a, b in ((n, m), (m, n))]
    own, exchanged = map(math.hypot, biases, (quantile * error for error in errors))
    # A law's quantiles do not show its rarest values, so its kurtosis is not known.
    kurtosis = math.inf if math.inf in (n, m) else max(*cells.kurtoses, 3)
    doubt = min(quantile**2 * (kurtosis - 1) / min(n, m), 1)
    blend = math.hypot(math.sqrt(1 - doubt) * own, math.sqrt(doubt) * exchanged)
    return max(own, blend if doubt < 1 else exchanged), max(biases)


def _unit_of_spread(means: list[float], sds: list[float], n: float, m: float) -> float:
    """The reference's sd, or else that of all the values, or 1 where they are all the same."""
    if 0 < sds[0] < math.inf:
        return sds[0]
    share = 0.5 if math.inf in (n, m) else m / (n + m)
    apart = (means[0] / 2 - means[1] / 2) * (2 * math.sqrt(share * (1 - share)))
    within = sds[1] * math.sqrt(share) if sds[1] < math.inf else 0.0
    return (sds[1] if sds[0] == math.inf else math.hypot(within, apart)) or 1.0
