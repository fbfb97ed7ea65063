"""The watch as docs/mathematics/watch.md defines it, from whole arrays and with no state.

It has no floors, so agreeing with it also shows that the core's floors lose no alarm.
"""

import math
import statistics
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, rel_entr

from tests.watch.twin_seasons import Seasons

LENGTHS = [strides << level for level in range(30) for strides in (4, 6)]
TEST_PARTS = [0.25, 0.25, 0.15, 0.15, 0.05, 0.05, 0.05, 0.05]
DRIFT_PART, STEP_PART = 0.001, 0.03
START, GLANCE, STOP = 200, 201, 202  # at one count, these come after the windows


def window_part(i):
    return 0.045 if i < 16 else 0.279 * 16 / (i * (i + 1))


@dataclass
class Promise:
    alpha: float = 0.05
    false_alarm_every: float | None = None
    tolerance: float = 0.0
    columns: int = 1

    def budget(self, stride, live):
        slope = self.alpha * 4 / (math.log1p(live / 1024) + 4) ** 2 / (live + 1024)
        if self.false_alarm_every:
            slope = 1 / (2 * self.false_alarm_every)
        return min(stride * slope, 0.05) / self.columns


def fit(head):
    """The edges, the head's counts, and each test's score for each bin."""
    points = np.sort(head)[(ndtr(3.3 * np.arange(-7, 8) / 7) * len(head)).astype(int)]
    edges = points.copy()
    for value, first, count in zip(*np.unique(points, True, return_counts=True), strict=True):
        if count > 1:
            edges[first] = np.nextafter(value, -np.inf)
    counts = np.bincount(np.searchsorted(edges, head), minlength=16)
    z = ndtri((np.cumsum(counts) - counts / 2 + 0.5) / (len(head) + 1))
    scores = np.array([8 * z + 28, 8 * np.minimum(z * z, 9), 16 * (z - 1.5), 16 * (-z - 1.5)])
    scores = np.floor(np.maximum(scores, 0) + 0.5).astype(int)
    return edges, counts, np.array([sign * score for score in scores for sign in (1, -1)])


def tilt(counts, scores, total, length):
    """Chernoff's exponent, his λ, and the tilted shares of the bins."""
    shares, top = counts / counts.sum(), scores[counts > 0].max()
    below, aim = np.minimum(scores - top, 0), total / length - top

    def tilted(slope):
        return (weights := shares * np.exp(slope * below)) / weights.sum()

    if shares @ below >= aim:
        return 0.0, 0.0, shares
    slope = 64 if aim >= 0 else brentq(lambda s: tilted(s) @ below - aim, 0, 64, rtol=1e-7)
    return length * (slope * aim - math.log(shares @ np.exp(slope * below))), slope, tilted(slope)


def sharp_exponent(counts, scores, total, length):
    exponent, slope, shares = tilt(counts, scores, total, length)
    if not slope:
        return 0.0
    angles = 3 + 2 * int(1.5 * math.sqrt(length * shares @ (scores - total / length) ** 2))
    peak = np.mean(abs(np.fft.fft(np.bincount(scores % angles, shares, angles))) ** length)
    gap = math.ceil(1 / slope)
    factor = peak * math.exp(slope * gap) / (gap * 4 * math.sinh(slope / 2) ** 2)
    return exponent - min(0, math.log(factor))


def least_share(hits, trials, exponent):
    def excess(p):
        return rel_entr(hits, trials * p) + rel_entr(trials - hits, trials * (1 - p)) - exponent

    return brentq(excess, 1e-300, hits / trials) if hits else 0.0


def least_excess(i, m, j, n, exponent):
    return least_share(i, m, exponent) - (1 - least_share(n - j, n, exponent))


def epochs(limit):
    return [k << j for j in range(2, 40) for k in (4, 5, 6, 7) if k << j <= limit]


class Stage:
    """The values since the last alarm, under the bins of one head."""

    def __init__(self, x, head, promise, known, earlier):
        self.x, self.head, self.promise, self.known, self.earlier = x, head, promise, known, earlier
        self.edges, self.head_counts, self.scores = fit(x[:head])
        self.bins = np.searchsorted(self.edges, x)
        totals = np.cumsum(np.pad(self.scores[:, self.bins], ((0, 0), (1, 0))), axis=1)
        self.windows = []  # of each length: where they end, their sums, and the running records
        for i, length in enumerate(w for w in LENGTHS if w <= len(x)):
            ends = np.arange(0, len(x) + 1, 1 << i // 2)
            ends = ends[ends >= head + length]
            sums = totals[:, ends] - totals[:, ends - length]
            self.windows.append((ends, sums, np.maximum.accumulate(sums, axis=1)))

    def counts(self, first, end):
        return np.bincount(self.bins[first:end], minlength=16)

    def new_records(self):
        for i, (ends, sums, records) in enumerate(self.windows):
            is_new = np.diff(records, prepend=-(2**62)) > 0
            for test, k in zip(*np.nonzero(is_new), strict=True):
                yield int(ends[k]), i, int(test), sums[test, k]

    def past(self, t, i):
        latest = epochs(t - 1)[-2]
        if LENGTHS[i] > 512:
            latest = min(latest, t - LENGTHS[i])
        return max(epochs(latest)[-1], self.known)

    def dependence(self, t, i, test):
        """Each shorter record's exponent, and the logarithm of the number that it beat."""
        past = self.past(t, i)
        memory = max(512, (self.earlier + t - self.known) // 32, self.known)
        longest = min((past - self.head) // 4, memory)
        for (ends, _, records), length in zip(self.windows[: i + 1], LENGTHS, strict=False):
            if length <= longest:
                record = records[test, ends <= past][-1]
                exponent = tilt(self.counts(self.head, past), self.scores[test], record, length)[0]
                yield exponent, math.log((past - self.head) / length)

    def looks_independent(self, t, i, test):
        for each in {0, 1, test}:
            if any(g > 1.15 * usual + 3 for g, usual in self.dependence(t, i, each)):
                return False
        levels = self.scores[0, self.bins[max(0, self.held_from(t)) : t - LENGTHS[i]]]
        if len(levels) < 64 or not levels.var():
            return True
        correlation = 1 - np.sum(np.diff(levels) ** 2) / (2 * len(levels) * levels.var())
        return abs(correlation) <= 3 / math.sqrt(len(levels))

    @staticmethod
    def held_from(t):
        return max(0, t - 1024)

    def outdoes_past(self, t, i, test, ratio):
        weights = {0: 1, 1: 1} if test < 2 else {test: 1.4, 0: 0.6, 1: 0.6}
        caution = 1 + 256 / (self.past(t, i) - self.head)
        return all(
            caution * weight * g / (usual + 1) <= ratio
            for each, weight in weights.items()
            for g, usual in self.dependence(t, max(i, 4), each)
        )

    def is_leap(self, t, i, test):
        length, sign = LENGTHS[i], 1 - 2 * test
        if test > 1 or not 12 <= length <= 384 or (length > 128 and t < 512 + 0.75 * length):
            return False
        held = sign * self.x[self.held_from(t) : t]
        earlier = np.sort(held[: -max(length, min(len(held) // 4, 128))])
        points = earlier[len(earlier) * np.array([1, 90, 99]) // 100]
        return all(
            np.mean(held[-length:] - top > max(4 * (top - shoulder), (top - bottom) / 2)) >= 0.75
            for bottom, shoulder, top in (points, np.sort(sign * self.edges)[[2, 10, 12]])
        )

    def has_left_head(self, t, i, test):
        is_long = LENGTHS[i] >= max(256, (t - self.known) // 8)
        if test > 1 or self.head < 256 or self.earlier or not is_long:
            return False
        outside = self.bins[self.head : t] == (0 if test else 15)
        return outside[-LENGTHS[i] :].mean() >= 0.75 and outside[: -LENGTHS[i]].mean() <= 0.25

    def is_slope(self, t, i, test):
        start, scores = t - LENGTHS[i], self.scores[test, self.bins[:t]]
        head, between, within = map(np.mean, np.split(scores, [self.head, start]))
        is_long = 32 * LENGTHS[i] >= t - self.head
        return test < 2 and is_long and 3 * (between - head) > within - between

    def convicts(self, t, i, test, total):
        length, stride, live = LENGTHS[i], 1 << i // 2, t - self.known
        if 2 * length > t - self.head or stride > live:
            return False
        budget = self.promise.budget(stride, live) * window_part(i)
        threshold = -math.log(budget * TEST_PARTS[test])
        law = self.counts(self.head, t), self.scores[test], total, length
        exponent = tilt(*law)[0]
        if exponent >= threshold:
            stands_out = (
                self.outdoes_past(t, i, test, exponent / threshold)
                or self.looks_independent(t, i, test)
                or self.is_leap(t, i, test)
                or self.has_left_head(t, i, test)
                or is_stuck(self.x[self.held_from(t) : t])
            )
        else:
            stands_out = (
                length <= 3072
                and exponent + 2 >= threshold
                and sharp_exponent(*law) >= threshold
                and self.looks_independent(t, i, test)
            )
        if not stands_out or not self.promise.tolerance:
            return stands_out
        m, n, level = length, t - length - self.head, math.log(60 / budget)
        below = np.cumsum([self.counts(t - m, t), self.counts(self.head, t - m)], axis=1)[:, :-1]
        return self.promise.tolerance < max(
            max(least_excess(a, m, b, n, level), least_excess(b, n, a, m, level))
            for a, b in below.T
        )

    def wanders(self):
        ends, _, records = self.windows[10]
        laws = ((self.counts(self.head, 4096), self.scores[test]) for test in (0, 1))
        return any(
            tilt(*law, records[k, ends <= 4096][-1], 128)[0] > 10 for k, law in enumerate(laws)
        )

    def escape(self, t):
        shares = self.counts(self.head, t) / (t - self.head)
        return 0 if shares[-1] > 0.5 else 1 if shares[0] > 0.5 else None

    def drift(self, t):
        stride, test = t - epochs(t - 1)[-1], self.escape(t)
        if test is None or stride > t - self.known:
            return None
        budget = self.promise.budget(stride, t - self.known) * DRIFT_PART
        outer, level = test - 1, math.log(2 * (self.head + 2) / budget)
        hits = self.counts(self.head, t)[outer]
        excess = least_excess(hits, t - self.head, self.head_counts[outer], self.head, level)
        return test if excess > self.promise.tolerance else None


def is_stuck(held):
    *earlier, last = np.diff(np.flatnonzero(np.r_[True, held[1:] != held[:-1], True]))
    is_long = max(24, 8 * max(earlier, default=0)) <= last <= len(held) / 2
    return is_long and np.mean(held[:-last] == held[-1]) <= 1 / 8


def streak(heights, bar, budget, tolerance, most_earlier=1):
    """The length of the last streak above the bar, if it passes the test of a step, or 0."""
    n, m = len(heights), int(np.argmin(heights[::-1] > bar))
    if m < 16:
        return 0
    j = int(np.sum(heights >= heights[-m:].min()))
    if n * math.comb(j, m) / math.comb(n, m) > budget or j - m > most_earlier * m:
        return 0
    level = math.log(n * (n + 2) / budget)
    return m * (not tolerance or least_excess(m, m, j - m, n - m, level) > tolerance)


def step(x, live, promise, fence, last):
    """How many of a stage's last values make a step. `last` is the alarm to return from."""
    held, rules = x[-1024:], (promise.budget(16, live) * STEP_PART / 3, promise.tolerance)
    if m := streak(held, fence[1], *rules) or streak(-held, -fence[0], *rules):
        return m
    if last is None or len(x) > 768:
        return 0
    jump, away = abs(last.after - last.before), abs(held - last.after)
    if jump and not np.ptp(last.after_range):
        radius = 0
    elif jump > 1.5 * abs(last.before_range[int(last.after > last.before)] - last.before):
        radius = jump / 2
    else:
        return 0
    if not (m := streak(away, radius, *rules, 1024)):
        return 0
    before, after = (statistics.median_high(each) for each in (away[:-m][-8:], away[-m:][:8]))
    return m * (after - before > radius)


def events(x, promise, known, earlier, first_fit):
    """A stage's moments in order, with what the tests of that moment need."""
    yield from ((t, GLANCE) for t in range(16, min(first_fit, len(x)) + 1, 16) if t >= known + 16)
    for fit_at in (1 << j for j in range(6, 13) if first_fit <= 1 << j <= len(x)):
        end = len(x) if fit_at == 4096 else min(len(x), 2 * fit_at)
        stage = Stage(x[:end], fit_at // 4, promise, known, earlier)
        if fit_at <= known and (known < 2 * fit_at or fit_at == 4096):
            yield known, START, stage
        found = [(*each, stage) for each in stage.new_records() if each[0] > max(fit_at, known)]
        found += [(t, GLANCE) for t in range(fit_at + 16, end + 1, 16) if t >= known + 16]
        # At a refit the windows are tested under the old bins, and the drift under the new.
        stops = [t for t in epochs(end) if t < 2 * fit_at or fit_at == 4096]
        found += [(t, STOP, stage) for t in stops if t >= max(fit_at, 2048, known + 1)]
        yield from sorted(found)


def first_event(x, promise, known, earlier, first_fit, trend, seasons, last):
    """When the watch next starts afresh, by which test's alarm if any, its first fit and trend."""
    fence = seasons.fence(seasons.known + earlier)
    for t, i, *rest in events(x, promise, known, earlier, first_fit):
        now = seasons.known - known + earlier + t
        if i == START:
            trend = rest[0].escape(known)
        elif i == GLANCE:
            m = step(x[:t], t - known, promise, fence, last)
            if m and not seasons.explain(now, t, m):
                return t, "step", 512, trend
        elif i == STOP:
            if t == 4096 and seasons.origin is None and rest[0].wanders():
                seasons.origin = now - t
            is_due = seasons.alive(now) or np.isfinite(fence).any() or t.bit_count() == 1
            if is_due and seasons.origin is not None:
                seasons.learn(now)
                fence = seasons.fence(now)
            if (way := rest[0].drift(t)) is not None:
                is_news = not seasons.explain(now, t, 32) and way != trend
                return t, is_news and "drift", 512, way
        else:
            test, total, stage = rest
            if stage.convicts(t, i, test, total) and not seasons.explain(now, t, LENGTHS[i]):
                slope = stage.is_slope(t, i, test)
                trusted = t > 512 and not slope and stage.looks_independent(t, max(i, 4), 0)
                is_news = not (slope and test == trend)
                return t, is_news and "window", 128 if trusted else 512, trend
    return None


def head_first(reference):
    """A long reference, with one value from each 1,024th of its start moved to the front."""
    if len(reference) < 4096:
        return reference
    ends = np.arange(1025) * min(len(reference), 65_536) // 1024
    places = ends[:-1] + np.diff(ends) * (np.arange(1024) * 40_503 % 65_536) // 65_536
    return np.concatenate([reference[places], np.delete(reference, places)])


def alarm_times(x, alarms, reference=(), **settings):
    """When the alarms come. What `alarms` say of each change is taken on trust, but not when."""
    seasons = Seasons(np.concatenate([reference, x]), len(reference))
    x, promise = np.concatenate([head_first(reference), x], dtype=float), Promise(**settings)
    known, earlier, trend, last, times = len(reference), 0, None, None, []
    first_fit = 64 if known >= 64 else 512
    while event := first_event(x, promise, known, earlier, first_fit, trend, seasons, last):
        t, test, first_fit, trend = event
        x, known, earlier, last = x[t:], 0, earlier + t - known, None
        if not test:
            continue
        times.append(earlier)
        if len(times) > len(alarms):
            break
        alarm = alarms[len(times) - 1]
        trend = {"level up": 0, "level down": 1}.get(alarm.kind)
        last = alarm if test == "window" else None
        if test != "drift":
            seasons.move(seasons.known + earlier, alarm.at - alarm.since)
    return times
