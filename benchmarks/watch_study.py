"""How often the watch alarms falsely and how soon it sees a change, beside its peers.

    python -m benchmarks.watch_study [quiet] [delays] [late] [seasons] [real] [--nab FOLDER]

The peers are river's ADWIN and PageHinkley with their defaults, and a two-sided CUSUM that takes
its mean and standard deviation from 500 values. Each sees the same streams, but the slow ones see
fewer of them. Delays count from the change to the first alarm after it, whatever came before.
"""

import argparse
import copy
import json
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from river import drift

import steinbound as sb
from benchmarks.watch_streams import CHANGES, DEPENDENT, INDEPENDENT, LONG_SEASONS, normal, seasonal

AFTER = 5000
RATE = 10**6


class Ours:
    def __init__(self, **settings):
        self.watch = sb.Watch(**settings)

    def first_alarm(self, x, go_on=False):
        start = self.watch.n
        alarms = self.watch.update(x).new_alarms
        return alarms[0].at - start if alarms else np.inf


class River:
    def __init__(self, kind):
        self.detector = kind()

    def first_alarm(self, x, go_on=False):
        detector, first = self.detector, np.inf
        for start in range(0, len(x), 4096):
            for count, value in enumerate(
                x[start : start + 4096].astype(float).tolist(), start + 1
            ):
                detector.update(value)
                if detector.drift_detected:
                    first = min(first, count)
                    if not go_on:
                        return first
        return first


@numba.njit
def _cusum(x, state):
    """The limit gives one false alarm in 1e6 normal values whose mean and spread are known."""
    first = np.inf
    for i, value in enumerate(x):
        count, total, squares, up, down = state
        if count < 500:
            state[:] = count + 1, total + value, squares + value * value, 0.0, 0.0
            continue
        mean = total / 500
        z = (value - mean) / max(np.sqrt(max(squares / 500 - mean * mean, 0)), 1e-150)
        state[3], state[4] = max(0.0, up + z - 0.5), max(0.0, down - z - 0.5)
        if max(state[3], state[4]) > 12.65:
            first = min(first, i + 1)
            state[:] = 0
    return first


class Cusum:
    def __init__(self):
        self.state = np.zeros(5)

    def first_alarm(self, x, go_on=False):
        return _cusum(x.astype(float), self.state)


DETECTORS = {
    "Watch": Ours,
    "Watch, N = 1e6": lambda: Ours(false_alarm_every=RATE),
    "ADWIN": lambda: River(drift.ADWIN),
    "PageHinkley": lambda: River(drift.PageHinkley),
    "CUSUM": Cusum,
}


def show(title, rows, columns=DETECTORS):
    print(f"\n| {title} | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for name, cells in rows:
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def alarm_shares(make, n, streams, slow_streams):
    rng, alarmed = np.random.default_rng(2027), {name: [] for name in DETECTORS}
    for stream in range(streams):
        x = make(rng, n)
        for name, new in DETECTORS.items():
            if stream < slow_streams or name not in ("ADWIN", "PageHinkley"):
                alarmed[name].append(new().first_alarm(x) < np.inf)
    return [f"{np.mean(each):.1%}".replace(".0%", "%") for each in alarmed.values()]


def quiet():
    rows = ((name, alarm_shares(make, 10**6, 100, 10)) for name, make in INDEPENDENT.items())
    show("Streams of 1e6 that alarm", rows)
    rows = ((name, alarm_shares(make, 10**5, 200, 10)) for name, make in DEPENDENT.items())
    show("Streams of 1e5 that alarm", rows)


def settled(new, before, n, rng):
    detector = new()
    for size in [10**6] * (n // 10**6) + [n % 10**6 + rng.integers(1024)]:
        detector.first_alarm(before(rng, size), go_on=True)
    return detector


def median_delay(detectors, after, changes):
    """Each change comes after a few more sound values, so at any phase of a detector's clock."""
    rng, delays = np.random.default_rng(2028), []
    for change in range(changes):
        before, detector = detectors[change % len(detectors)]
        detector = copy.deepcopy(detector)
        detector.first_alarm(before(rng, rng.integers(256)), go_on=True)
        delays.append(detector.first_alarm(after(rng, AFTER)))
    return f"{median:,.0f}" if (median := np.median(delays)) < np.inf else "missed"


def delays():
    starts = {}
    for before in dict.fromkeys(before for before, _ in CHANGES.values()):
        for name, new in DETECTORS.items():
            rng = np.random.default_rng(2029)
            count = {"ADWIN": 50, "PageHinkley": 10}.get(name, 200)
            starts[before, name] = [
                (before, settled(new, before, 10**5, rng)) for _ in range(count)
            ]
    rows = (
        (change, [median_delay(starts[before, name], after, 400) for name in DETECTORS])
        for change, (before, after) in CHANGES.items()
    )
    show("Median delay after 1e5 values", rows)


def late():
    """The watch sees only the order of values, so uniform ones can stand for the early normal."""
    from scipy.special import ndtr

    def uniform(rng, n):
        return rng.random(n, dtype=np.float32)

    rng = np.random.default_rng(2030)
    starts = [
        [(uniform, settled(Ours, uniform, n, rng)) for _ in range(count)]
        for n, count in ((10**5, 200), (10**9, 3))
    ]
    rows = (
        (change, [median_delay(s, lambda r, n, f=after: ndtr(f(r, n)), 300) for s in starts])
        for change, (before, after) in CHANGES.items()
        if before is normal
    )
    show("Median delay, default settings", rows, ["after 1e5", "after 1e9"])
    print("\nSaved bytes after 1e9:", max(len(d.watch.to_bytes()) for _, d in starts[1]))
    print("False alarms in the long streams:", sum(len(d.watch.alarms) for _, d in starts[1]))


def season_counts(shape, period, rng):
    """Of 40 turns, with a jump of twice the stream's range after about 30."""
    x, change = seasonal(shape, period)(rng, 40 * period), int(rng.uniform(29, 31) * period)
    x[change:] += rng.choice([-2, 2]) * np.ptp(np.quantile(x, [0.01, 0.99]))
    at = np.array([alarm.at for alarm in sb.Watch().update(x).alarms])
    early, late, caught, later = np.histogram(at, [0, 5 * period, change + 1, change + 65, np.inf])[
        0
    ]
    return early, late, caught > 0, later - (later > 0 and not caught)


def seasons():
    rng, rows = np.random.default_rng(2031), []
    for name, season in LONG_SEASONS.items():
        early, late, caught, later = np.mean([season_counts(*season, rng) for _ in range(100)], 0)
        rows.append((name, [f"{early:.1f}", f"{late:.2f}", f"{caught:.0%}", f"{later:.2f}"]))
    columns = ["alarms in 5 turns", "in the next 25", "jump seen within 64", "alarms after that"]
    show("Season", rows, columns)


def real(folder):
    """The Numenta Anomaly Benchmark's series, with the windows that its team labelled."""
    places = {name: [] for name in DETECTORS}
    for file, windows in json.loads((folder / "windows.json").read_text()).items():
        frame = pd.read_csv(folder / file, parse_dates=["timestamp"])
        for name, new in DETECTORS.items():
            if (at := new().first_alarm(frame.value.to_numpy())) == np.inf:
                places[name].append("never")
                continue
            time = frame.timestamp[int(at) - 1]
            inside = any(pd.Timestamp(a) <= time <= pd.Timestamp(b) for a, b in windows)
            places[name].append("inside a window" if inside else "outside")
    rows = (
        (place, [str(each.count(place)) for each in places.values()])
        for place in ("inside a window", "outside", "never")
    )
    show("First alarm", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["quiet", "delays", "late", "seasons", "real"])
    parser.add_argument("--nab", type=Path, help="a folder of series, with their windows.json")
    args = parser.parse_args()
    for part in args.parts:
        if part != "real":
            {"quiet": quiet, "delays": delays, "late": late, "seasons": seasons}[part]()
        elif args.nab:
            real(args.nab)
