"""The report of `steinbound asclt`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import steinbound as sb
from steinbound._cli.report import Report, enclosure, number
from steinbound._stream import Monitor
from steinbound._stream.calibration import Verdict

#: The least --fail-below. It takes 20,000 simulated paths.
LEAST_LEVEL = 1e-4
_LEVEL = 0.05
_PATHS = 999


class Origin(NamedTuple):
    """Where the stream came from: its name, and its share of the JSON, the rows and the notes."""

    name: str
    data: dict[str, Any]
    rows: Sequence[tuple[str, str]]
    notes: Sequence[str] = ()


def report(monitor: Monitor, origin: Origin, seed: int, fail_below: float | None) -> Report:
    try:
        wasserstein = monitor.wasserstein()
    except ValueError as error:
        raise ValueError(f"{origin.name}: {_with_options(str(error))}") from None
    level = fail_below or _LEVEL
    data = {
        **monitor.settings._asdict(),
        "n": monitor.n,
        "mean": monitor.mean,
        "std": monitor.std,
        "wasserstein": wasserstein,
        "kolmogorov": monitor.kolmogorov(),
        "peak": monitor.peak,
        "peak_at": monitor.peak_at,
        "long_run_variance": monitor.long_run_variance,
        "effective_sample_size": monitor.effective_sample_size,
    }
    rows = [*origin.rows, *_monitor_rows(monitor)]
    try:
        # No p-value is under 1 / (paths + 1), so a low level needs more paths to be reachable.
        verdict = monitor.test(seed, paths=max(_PATHS, math.ceil(2 / level) - 1))
    except ValueError as error:
        reason = _with_options(str(error)).removeprefix("no p-value: ")
        if fail_below is not None:
            raise ValueError(f"--fail-below needs a p-value, but {reason}") from None
        verdict, notes = None, [f"No verdict: {reason}."]
    if verdict is not None:
        rows += _verdict_rows(verdict)
        notes = _in_words(verdict, level)
    for name in ("pvalue", "wasserstein_pvalue", "peak_pvalue", "typical_range", "paths"):
        data[name] = getattr(verdict, name, None)
    return Report(
        data | {"seed": seed, "simd": sb.simd.active()} | origin.data,
        "The almost sure central limit theorem",
        rows,
        [*notes, *origin.notes],
        plots=[
            lambda ax: sb.plot.measure(monitor, ax=ax),
            lambda ax: sb.plot.history(monitor, ax=ax, rng=seed),
        ],
        failed=verdict is not None and verdict.pvalue < (fail_below or 0),
    )


def _monitor_rows(monitor: Monitor) -> list[tuple[str, str]]:
    kind, mean, std, burn_in, exponent = monitor.settings
    path = [kind, f"{monitor.n:,} values"]
    if burn_in:
        path.append(f"burn-in {burn_in:,}")
    if exponent:
        path.append(f"weight exponent {exponent}")
    rows = [("Path", f"{', '.join(path)}, computed with {sb.simd.active()}")]
    for label, value, given in (
        ("Mean", monitor.mean, mean),
        ("Standard deviation", monitor.std, std),
    ):
        if value is not None and kind != "martingale":
            rows.append(
                (label, f"{number(value, 10)}, {'estimated' if given is None else 'given'}")
            )
    if monitor.long_run_variance and monitor.effective_sample_size is not None:
        rows.append(("Long-run variance", number(monitor.long_run_variance)))
        rows.append(("Effective sample size", f"{monitor.effective_sample_size:,.0f}"))
    return [
        *rows,
        ("Wasserstein distance", enclosure(monitor.wasserstein())),
        ("Kolmogorov distance", enclosure(monitor.kolmogorov())),
        ("Peak", f"{number(monitor.peak, 4)}, at value {monitor.peak_at or 0:,}"),
    ]


def _verdict_rows(verdict: Verdict) -> list[tuple[str, str]]:
    distances, peaks = (
        f"{low:.2f} to {high:.2f}"
        for low, high in (verdict.typical_range, verdict.typical_peak_range)
    )
    parts = f"distance alone {verdict.wasserstein_pvalue:.3g}, peak alone {verdict.peak_pvalue:.3g}"
    if verdict.pvalue <= 1 / (verdict.paths + 1):
        parts = f"the least that {verdict.paths:,} simulated streams can give"
    return [
        ("Typical range", f"Wasserstein {distances}, peak {peaks}, for 90% of sound streams"),
        ("p-value", f"{verdict.pvalue:.3g} ({parts})"),
    ]


def _in_words(verdict: Verdict, level: float) -> list[str]:
    once = "The p-value holds for one look at this many values, not for polling."
    if verdict.pvalue >= level:
        return [
            f"Verdict: pass at the {level * 100:g}% level. Nothing here sets this stream apart "
            f"from a sound one of its length, though that does not prove it sound. {once}"
        ]
    return [
        f"Verdict: fail at the {level * 100:g}% level. A sound stream of this length seldom strays "
        f"so far. {once}",
        f"Possible causes: {_with_options('; '.join(verdict.causes))}.",
    ]


def _with_options(text: str) -> str:
    """The library's advice, in the command's terms."""
    text = text.replace("Monitor.stationary", "--path stationary").replace("pass std", "pass --std")
    return text.replace("the monitor has no points yet", "there is nothing to measure")
