"""The report of `steinbound asclt`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import steinbound as sb
from steinbound._cli.report import Report, enclosure
from steinbound._display import number
from steinbound._stream import Monitor
from steinbound._stream.checks import precisely
from steinbound._stream.kinds import KINDS
from steinbound._stream.verdict import ANY_TIME, LEVEL, ONE_LOOK, Verdict

#: The least --fail-below. It takes 20,000 simulated paths.
LEAST_LEVEL = 1e-4
_PATHS = 999
_VERDICT_KEYS = (
    *("pvalue", "rejected", "inconclusive", "anytime", "findings", "symptoms", "covers"),
    *("wasserstein_pvalue", "peak_pvalue", "typical_range", "paths"),
)
# The library's advice, in the command's terms.
_OPTIONS = {
    "Monitor.stationary": "--path stationary",
    "pass std": "pass --std",
    "a given mean and std": "--mean and --std",
    "sb.Watch": "steinbound watch",
    "the monitor has no points yet": "there is nothing to measure",
}


class Origin(NamedTuple):
    """Where the stream came from: its name, and its share of the JSON, the rows and the notes."""

    name: str
    data: dict[str, Any]
    rows: Sequence[tuple[str, str]]
    notes: Sequence[str] = ()


def judge(monitor: Monitor, seed: int, level: float, *, anytime: bool) -> Verdict:
    try:
        # No p-value is under 1 / (paths + 1), so a low level needs more paths to be reachable.
        return monitor.test(seed, paths=max(_PATHS, math.ceil(2 / level) - 1), anytime=anytime)
    except ValueError as error:
        raise ValueError(_with_options(str(error))) from None


def report(
    monitor: Monitor, origin: Origin, seed: int, fail_below: float | None, anytime: bool
) -> Report:
    try:
        wasserstein = monitor.wasserstein()
    except ValueError as error:
        raise ValueError(f"{origin.name}: {_with_options(str(error))}") from None
    level = fail_below or LEVEL
    data = {
        **monitor.settings._asdict(),
        "n": monitor.n,
        "mean": monitor.mean,
        "std": monitor.std,
        "observed_mean": monitor.observed_mean,
        "observed_std": monitor.observed_std,
        "wasserstein": wasserstein,
        "kolmogorov": monitor.kolmogorov(),
        "peak": monitor.peak,
        "peak_at": monitor.peak_at,
        "long_run_variance": monitor.long_run_variance,
        "effective_sample_size": monitor.effective_sample_size,
    }
    rows = [*origin.rows, *_monitor_rows(monitor)]
    try:
        verdict = judge(monitor, seed, level, anytime=anytime)
    except ValueError as error:
        reason = str(error).removeprefix("no p-value: ")
        if fail_below is not None:
            raise ValueError(f"--fail-below needs a p-value, but {reason}") from None
        verdict, notes = None, [f"No verdict: {reason}."]
    failed = verdict is not None and verdict.pvalue < (fail_below or 0)
    if verdict is not None:
        rows += _verdict_rows(verdict)
        notes = _in_words(verdict, level, failed if fail_below else verdict.rejected)
    for name in _VERDICT_KEYS:
        data[name] = getattr(verdict, name, None)
    return Report(
        data | {"seed": seed, "simd": sb.simd.active()} | origin.data,
        "The almost sure central limit theorem",
        rows,
        [*notes, *origin.notes],
        plots=[
            lambda ax: sb.plot.profile(monitor, ax=ax, rng=seed, verdict=verdict),
            lambda ax: sb.plot.measure(monitor, ax=ax),
            lambda ax: sb.plot.history(monitor, ax=ax, rng=seed, verdict=verdict),
        ],
        failed=failed,
    )


def _monitor_rows(monitor: Monitor) -> list[tuple[str, str]]:
    kind, mean, std, burn_in, exponent = monitor.settings
    path = [kind, f"{monitor.n:,} values"]
    if burn_in:
        path.append(f"burn-in {burn_in:,}")
    if exponent:
        path.append(f"weight exponent {exponent}")
    rows = [("Path", f"{', '.join(path)}, computed with {sb.simd.active()}")]
    # Enough digits to show a mean's error, however far from 0 it lies.
    error = (monitor.observed_std or 0) / math.sqrt(monitor.n)
    for label, seen, given in (
        ("Mean", monitor.observed_mean, mean),
        ("Standard deviation", monitor.observed_std, std),
    ):
        parts = [f"{precisely(seen, error)} observed"] if seen is not None else []
        parts += [f"{precisely(given)} given"] if given is not None else []
        rows += [(label, ", ".join(parts))] if parts else []
    if monitor.long_run_variance is not None:
        rows.append(("Long-run variance", number(monitor.long_run_variance)))
    if (size := monitor.effective_sample_size) is not None:
        rows.append(("Effective sample size", f"{size:,.0f}"))
    elif KINDS[kind].has_memory:
        rows.append(("Effective sample size", "unknown: the stream does not show its memory"))
    return [
        *rows,
        ("Wasserstein distance", enclosure(monitor.wasserstein())),
        ("Kolmogorov distance", enclosure(monitor.kolmogorov())),
        ("Peak", f"{number(monitor.peak, 4)}, at value {monitor.peak_at or 0:,}"),
    ]


def _verdict_rows(verdict: Verdict) -> list[tuple[str, str]]:
    pvalue = f"{verdict.pvalue:.3g}"
    if verdict.paths and verdict.pvalue <= 1 / (verdict.paths + 1):
        pvalue += f" (the least that {verdict.paths:,} simulated streams can give)"
    if math.isnan(verdict.peak_pvalue):
        return [("p-value", pvalue)]
    distances, peaks = (
        f"{low:.2f} to {high:.2f}"
        for low, high in (verdict.typical_range, verdict.typical_peak_range)
    )
    return [
        ("Typical range", f"Wasserstein {distances}, peak {peaks}, for 90% of sound streams"),
        ("p-value", pvalue),
    ]


def _in_words(verdict: Verdict, level: float, fails: bool) -> list[str]:
    # The table shows what was observed.
    findings = [_with_options(f) for f in verdict.findings if not f.startswith("Observed")]
    told = len(verdict.symptoms) if fails else 0
    if fails:
        notes = [" ".join([f"Verdict: fail at the {level * 100:g}% level.", *findings[:told]])]
        notes.append(f"Possible causes: {_with_options('; '.join(verdict.causes))}.")
    elif verdict.inconclusive:
        notes, told = [f"Verdict: inconclusive. {findings[0]}"], 1
    else:
        notes = [
            f"Verdict: pass at the {level * 100:g}% level. No check sets this stream apart from a "
            "sound one of its length at that level, though that does not prove it sound."
        ]
    return [*notes, " ".join([*findings[told:], ANY_TIME if verdict.anytime else ONE_LOOK])]


def _with_options(text: str) -> str:
    for ours, theirs in _OPTIONS.items():
        text = text.replace(ours, theirs)
    return text
