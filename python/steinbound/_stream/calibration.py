"""A monitor's path and its profile, judged against sound streams that are simulated or shuffled."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input import options
from steinbound._input.containers import Floats
from steinbound._stream import claims
from steinbound._stream.changes import change_checks
from steinbound._stream.checks import Check, Sighting, rank
from steinbound._stream.martingale_checks import martingale_checks
from steinbound._stream.memory import LEAST_WORTH
from steinbound._stream.null_model import FlatStart, simulate
from steinbound._stream.outliers import Outliers
from steinbound._stream.profile import Profile
from steinbound._stream.state import State
from steinbound._stream.verdict import LEVEL, Symptom, Verdict, verdict_on

#: About half a minute of simulation.
MAX_PATHS = 10**6

_TYPICAL = (0.05, 0.5, 0.95)
_UNTESTED = ("the shape of the values' law", "lone outliers", "the quality of a random generator")
# A standard deviation this many times the interquartile range is set by the extreme values.
_SWAMPED = 5
# Outliers that take the standard deviation further over its claim make the verdict inconclusive.
_MOST_EXCESS = 1.2


class Band(NamedTuple):
    """The 5%, 50% and 95% points of the null distance, at each n of a monitor's history.

    Each n is taken alone: a sound stream leaves the band somewhere more than a tenth of the time.
    """

    n: NDArray[np.int64]
    low: Floats
    median: Floats
    high: Floats


def test(state: State, rng: Any, paths: int) -> Verdict:
    """One p-value from every check that suits the monitor."""
    paths, rng = options.count(paths, "paths", least=1, most=MAX_PATHS), np.random.default_rng(rng)
    n, profile, untested = state.reading.n, state.settled, list(_UNTESTED)
    figures: dict[str, Any] = {}
    checks: list[Check] = []
    try:
        (distances,), (peaks,) = simulate(state, [n], paths, rng)
    except FlatStart:
        if profile is None or not profile.std > 0:
            raise
        untested.append("the distance and the peak, since the first values are all equal")
    else:
        distances, peaks = (each[~np.isnan(distances)] for each in (distances, peaks))
        (low, median, high), (least, _, most) = _typical(distances), _typical(peaks)
        figures = {"typical_range": (low, high), "typical_median": median}
        figures["typical_peak_range"] = least, most
        if state.kind.has_memory and state.memory.ratio > 2 * state.batch_ratio:
            untested.append("the distance and the peak, whose unit is too small for this memory")
        else:
            checks, paths = _path_checks(state, distances, peaks), distances.size

    with np.errstate(all="ignore"):  # A claim may be wrong by more than float64 can square.
        if profile is not None and profile.n > 1 and not math.isnan(profile.std):
            checks = [*_profile_checks(state, profile, paths, rng), *checks]
            early = state.core.head()[state.settings.burn_in :]
            if not state.kind.has_variances and _is_swamped(early, state.rest or profile):
                untested.append("changes among the ordinary values, which extreme ones swamp")
                if not state.kind.has_memory:
                    checks.append(claims.early_correlation_check(early, state.settings.burn_in))
        pvalue, alone, adjusted = rank(checks, paths, rng)
        symptoms = _symptoms(checks, adjusted)
    if pvalue > LEVEL and (doubt := _reason_for_no_pass(state)):
        raise ValueError(f"no p-value: {doubt}")
    for check, its_own in zip(checks, alone.tolist(), strict=True):
        if check.name in ("wasserstein", "peak"):
            figures[f"{check.name}_pvalue"] = its_own
    if state.kind.has_memory:
        untested.append("independence, which a stationary stream need not have")
    figures["inconclusive"] = pvalue > LEVEL and _few_values_decide(state)
    covers = int(profile.starts[0]) if profile else n, n
    return verdict_on(state, covers, symptoms, untested, pvalue=pvalue, paths=paths, **figures)


def null_band(state: State, rng: Any = None, paths: int = 999) -> Band:
    """What is typical of the distance at each n of the history, for a plot."""
    last = state.reading.n
    counts = [reading.n for reading in state.history() if reading.n < last] + [last]
    distances, _ = simulate(state, counts, paths, np.random.default_rng(rng))
    low, median, high = np.array([_typical(row[~np.isnan(row)]) for row in distances]).T
    return Band(np.array(counts), low, median, high)


def _path_checks(state: State, distances: Floats, peaks: Floats) -> list[Check]:
    reading, at = state.reading, state.snapshot.peak_at
    far = "the running sums lie further from their limit law than chance allows"
    high = f"the path strays too far for chance: it peaks at {reading.peak:.3g}, at value {at:,}"
    # Lattice data give ties, which rounding must not decide against the stream.
    distance, peak = reading.wasserstein.lower * (1 - 1e-9), reading.peak * (1 - 1e-9)
    return [
        Check("peak", peak, peaks, lambda: Sighting(high, 0, at, True)),
        Check("wasserstein", distance, distances, lambda: Sighting(far, 0, reading.n, True)),
    ]


def _profile_checks(
    state: State, profile: Profile, paths: int, rng: np.random.Generator
) -> list[Check]:
    kind, (_, mean, std, _, _) = state.kind, state.settings
    if kind.has_variances:
        return martingale_checks(state, profile)

    def of_order(profile: Profile) -> tuple[list[Check], list[Check]]:
        changes = change_checks(profile, kind.has_memory, paths, rng)
        is_tested = not kind.has_memory and profile.std > 0
        return changes, claims.correlation_checks(profile, 0, 1) if is_tested else []

    checks, correlations = of_order(profile)
    if (outliers := state.outliers) and (rest := state.rest) and rest.std > 0:
        # The rest are exchangeable too. The claims are not of them, but of all the values.
        whole = [_yielding(check, outliers) for check in (*checks, *correlations)]
        checks, correlations = ([_set_aside(c, outliers) for c in part] for part in of_order(rest))
        if outliers.are_a_burst:
            checks = [*whole, *checks]
        else:
            correlations += whole
    if std is not None:
        checks.append(claims.std_check(state, profile, std))
    if mean is not None:
        checks.append(claims.mean_check(state, profile, mean))
    return [*checks, *correlations]


def _set_aside(check: Check, outliers: Outliers) -> Check:
    """A burst is itself the fault to tell of, and what is left around it is not."""

    def describe() -> Sighting:
        text, start, stop, is_side_effect = check.describe()
        text = f"with the outliers set aside, {text}"
        return Sighting(text, start, stop, is_side_effect or outliers.are_a_burst)

    return check._replace(describe=describe)


def _yielding(check: Check, outliers: Outliers) -> Check:
    """Outliers distort what a check of all the values reports, unless they are what it has seen."""

    def describe() -> Sighting:
        seen = check.describe()
        return seen if outliers.fill(seen.start, seen.stop) else seen._replace(is_side_effect=True)

    return check._replace(describe=describe)


def _is_swamped(early: Floats, profile: Profile) -> bool:
    """Whether extreme values set the variance, and are too many to be set aside."""
    if early.size < 100:
        return False
    low, high = claims.quartiles(early)
    return 0 < _SWAMPED * (high - low) < profile.std


def _symptoms(checks: list[Check], pvalues: Floats) -> list[Symptom]:
    seen = [(c, float(p), c.describe()) for c, p in zip(checks, pvalues, strict=True) if p <= LEVEL]
    seen = [each for each in seen if not each[2].is_side_effect] or seen
    told: list[Symptom] = []
    for check, pvalue, (text, start, stop, is_side_effect) in seen:
        # Two may see one thing.
        if not any(
            earlier.text.startswith(text) or (is_side_effect and earlier.check == check.name)
            for earlier in told
        ):
            told.append(Symptom(check.name, text, start, stop, pvalue))
    return told


def _reason_for_no_pass(state: State) -> str | None:
    """Why a stream that no check has rejected still cannot be called sound."""
    profile = state.settled
    if profile and math.isnan(profile.std):
        return "the values' spread is more than 1e140 times off what was claimed or first seen"
    if profile and profile.std == 0 and not state.unprofiled:
        return (
            f"the {profile.n:,} values are all equal, and too few to show whether that is a fault "
            "or the wait for a rare event"
        )
    if state.kind.has_memory and state.memory.is_endless:
        return "the stream has long memory: its correlations die away too slowly to be summed"
    if state.kind.has_memory and state.memory.is_too_long:
        return (
            "the stream's memory is too long for its length: it is worth fewer than "
            f"{LEAST_WORTH} independent values"
        )
    return None


def _few_values_decide(state: State) -> bool:
    """Sound heavy-tailed streams often look so, which is why this is no error."""
    profile, outliers = state.settled, state.outliers
    if not (profile and outliers and outliers.are_few):
        return False
    most = _MOST_EXCESS * (state.claimed_std or math.inf)
    return bool(outliers.decide_all or profile.std > most)


def _typical(values: Floats) -> list[float]:
    if not values.size:
        return [np.nan] * len(_TYPICAL)
    ordered = np.sort(values)
    return [float(ordered[int(share * values.size)]) for share in _TYPICAL]
