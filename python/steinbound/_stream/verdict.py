"""What `Monitor.test` says of a stream."""

import math
from dataclasses import dataclass
from typing import Any

from steinbound._display import Account, Readable
from steinbound._stream.checks import apart, precisely
from steinbound._stream.state import State

LEVEL = 0.05
ONE_LOOK = "The p-value holds for one look at an n fixed beforehand, not for polling."
ANY_TIME = "The p-value holds however often the stream is looked at."
_NOTHING = (math.nan, math.nan)


@dataclass(frozen=True, slots=True)
class Symptom:
    """One thing that is wrong with a stream. It lies in the values ``x[start:stop]``."""

    #: The check that saw it; docs/verdict.md lists them.
    check: str
    text: str
    start: int
    stop: int
    #: Allowing for all the checks that were made.
    pvalue: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict(Readable):
    """Whether a stream keeps to its monitor's claim. Print it for a report.

    A figure of the simulated paths is NaN where none were used.
    """

    kind: str
    n: int
    #: From all the checks together. For one look it is never below 1 / (paths + 1).
    pvalue: float
    #: Whether `pvalue` survives polling.
    anytime: bool = False
    #: Whether the stream is neither rejected nor passed, since a few values decide its variance.
    inconclusive: bool = False
    #: What was seen at the 5% level, the most telling first.
    symptoms: tuple[Symptom, ...]
    #: Sentences: each symptom, any outliers, the observed mean and std, and what was not tested.
    findings: tuple[str, ...]
    #: The profile covers the values ``x[covers[0]:covers[1]]``.
    covers: tuple[int, int]
    wasserstein: float
    peak: float
    wasserstein_pvalue: float = math.nan
    peak_pvalue: float = math.nan
    #: The central 90% of the distances of streams that obey the claim, and their median.
    typical_range: tuple[float, float] = _NOTHING
    typical_median: float = math.nan
    #: The central 90% of their peaks.
    typical_peak_range: tuple[float, float] = _NOTHING
    #: The sound streams that this one was ranked among.
    paths: int = 0
    #: What a small p-value may mean for this monitor.
    causes: tuple[str, ...]

    @property
    def rejected(self) -> bool:
        """Whether `pvalue` is at most 5%."""
        return self.pvalue <= LEVEL

    def __repr__(self) -> str:
        fields = f"kind={self.kind!r}, n={self.n}, pvalue={self.pvalue:.3g}"
        remark = ", inconclusive=True" * self.inconclusive
        return f"Verdict({fields}, rejected={self.rejected}{remark})"

    @property
    def _outcome(self) -> str:
        if self.inconclusive:
            return "Inconclusive"
        return f"{'Rejected' if self.rejected else 'Not rejected'} at the 5% level"

    def _account(self) -> Account:
        title = f"{self._outcome}: p = {self.pvalue:.3g} ({self.kind}, n = {self.n:,})"
        if self.anytime:
            return Account(title, notes=[*self.findings, ANY_TIME])
        lines = list(self.findings)
        if not math.isnan(self.peak_pvalue):
            lines.append(
                "The distance is {:.3g} (typically {:.2f} to {:.2f}), and the peak {:.3g} "
                "(typically {:.2f} to {:.2f}).".format(
                    self.wasserstein, *self.typical_range, self.peak, *self.typical_peak_range
                )
            )
        if (self.paths + 1) * LEVEL < 1:
            lines.append("These are too few paths to reject anything at the 5% level.")
        return Account(title, notes=[*lines, ONE_LOOK])


def verdict_on(
    state: State,
    covers: tuple[int, int],
    symptoms: list[Symptom],
    untested: list[str],
    **figures: Any,
) -> Verdict:
    """Puts a test's results into words."""
    name, mean, std, _, _ = state.settings
    n, kind = state.core.n, state.kind
    findings = [f"{symptom.text[0].upper()}{symptom.text[1:]}." for symptom in symptoms]
    findings += [
        *_outliers(state, symptoms, figures.get("inconclusive", False)),
        *_observations(state),
    ]
    if covers[0] == covers[1]:
        findings.append("The profile covers no values, so level and spread were not followed.")
    elif covers[0]:
        why = "the burn-in" if covers[0] > state.unprofiled else "from a file of format version 1"
        findings.append(
            f"The profile covers values {covers[0] + 1:,} to {n:,}; the earlier ones are {why}."
        )
    findings.append(f"Not tested: {'; '.join(untested)}.")
    claims = [
        *["a mean other than the one given"] * (mean is not None and not kind.has_variances),
        *["a standard deviation other than the one given"] * (std is not None),
    ]
    has_points = bool(state.snapshot.measure)
    return Verdict(
        kind=name,
        n=n,
        symptoms=tuple(symptoms),
        findings=tuple(findings),
        covers=covers,
        wasserstein=state.reading.wasserstein.value if has_points else math.nan,
        peak=state.snapshot.peak,
        causes=(*claims, *kind.causes),
        **figures,
    )


def _observations(state: State) -> list[str]:
    error = state.profile.error if state.profile else 0.0
    parts = [
        f"{name} {precisely(seen, within)}"
        if claimed is None
        else "{} {} (claimed {})".format(name, *apart(seen, claimed, digits=4))
        for name, seen, within, claimed in (
            ("mean", state.observed_mean, error, state.settings.mean),
            (
                "standard deviation",
                state.observed_std,
                state.observed_std or 0.0,
                state.claimed_std,
            ),
        )
        if seen is not None
    ]
    if state.observed_std is not None and state.unprofiled and not state.estimates_both:
        parts[-1] += f" from value {state.unprofiled + 1:,} on"
    return [f"Observed: {', '.join(parts)}."] if parts else []


def _outliers(state: State, symptoms: list[Symptom], decide: bool) -> list[str]:
    """No check objects to heavy tails, but the reader must know when a few values decide much."""
    outliers = state.outliers
    if outliers and decide:
        return [
            f"{outliers.describe(state.rest).capitalize()}. So few cannot show whether they are "
            "faults, such as a code for a missing value, or rare events. Remove any faults."
        ]
    if outliers is None or outliers.share < 0.25:
        return []
    if outliers.are_a_burst and any(outliers.fill(s.start, s.stop) for s in symptoms):
        return []
    if not (outliers.are_few or (state.rest and state.rest.std > 0)):
        return []  # These are the events of a stream that is otherwise constant.
    return [
        f"{outliers.describe(state.rest).capitalize()}. Look there for a fault, such as a code for "
        "a missing value; it may also be a rare event or a heavy tail."
    ]
