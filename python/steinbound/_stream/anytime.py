"""A p-value for a claimed mean that survives polling, from a non-negative supermartingale."""

import math

import numpy as np

from steinbound._numerics.evidence import log_evidence
from steinbound._stream.checks import apart
from steinbound._stream.state import State
from steinbound._stream.verdict import LEVEL, Symptom, Verdict, verdict_on

_UNTESTED = ["anything but the mean, which alone has a test that survives polling; see sb.Watch"]


def test_at_any_time(state: State) -> Verdict:
    _, mean, std, _, _ = state.settings
    if mean is None or (std is None and not state.kind.has_variances):
        raise ValueError(
            "no p-value: one that survives polling needs a given mean and std, or a martingale's "
            "variances; to be told when any other stream changes, use sb.Watch"
        )
    n, profile, evidence = state.core.n, state.profile, 0.0
    if profile is not None:
        with np.errstate(all="ignore"):
            unit = np.float64(std or _first_spread(state)) / profile.unit
            claimed = profile.standard(mean)
            evidence = log_evidence(
                profile.n * -claimed / unit,
                profile.squares_about(claimed).sum() / unit / unit,
                profile.n if std else profile.variances.sum() / unit / unit,
            )
    pvalue = math.exp(-evidence) if evidence > 0 else 1.0
    symptoms = []
    if profile is not None and pvalue <= LEVEL:
        text = "the mean is {}, not the claimed {}".format(*apart(profile.centre, mean))
        symptoms.append(Symptom("mean", text, state.unprofiled, n, pvalue))
    covers = (state.unprofiled, n)
    return verdict_on(state, covers, symptoms, _UNTESTED, pvalue=pvalue, anytime=True)


def _first_spread(state: State) -> float:
    """A unit that was known before any term that is not 0."""
    variances = state.core.head_companion()
    return math.sqrt(variances[(variances > 0).argmax()]) or 1.0
