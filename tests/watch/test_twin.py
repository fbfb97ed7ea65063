"""The core against its slow twin, and the twin's bounds against exact laws."""

import math
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import steinbound as sb
from tests.watch import twin
from tests.watch.streams import streams

CASES = [
    *((name, 0, ()) for name in streams()),
    ("steps", 0, (("false_alarm_every", 2000),)),
    ("small steps", 0, (("alpha", 1e-4),)),
    ("counts", 0, (("tolerance", 0.02),)),
    ("steep slope", 0, (("tolerance", 0.5),)),
    ("steps", 690, ()),
    ("small steps", 4900, ()),
    ("steep slope", 2100, ()),
    ("long season", 9000, ()),
    ("days", 4500, ()),
    ("outages", 0, (("tolerance", 0.3),)),
    ("events", 70, ()),
]


@cache
def expected(name, known, settings, alarms):
    x = streams()[name]
    return twin.alarm_times(x[known:], alarms, x[:known], **dict(settings))


@pytest.mark.parametrize(("name", "known", "settings"), CASES)
def test_alarms_come_when_the_twin_says(isa, name, known, settings):
    x = streams()[name]
    alarms = sb.Watch(x[:known] if known else None, **dict(settings)).update(x[known:]).alarms
    assert [alarm.at for alarm in alarms] == expected(name, known, settings, tuple(alarms))
    assert alarms or (name, known) == ("steep slope", 2100)


def test_columns_share_the_budget():
    x = streams()["small steps"][:6000]
    alarms = [a for a in sb.Watch().update(np.tile(x, (300, 1)).T).alarms if a.column == 7]
    assert [a.at for a in alarms] == twin.alarm_times(x, alarms, columns=300)
    assert alarms[0].at > sb.Watch().update(x).alarms[0].at


@pytest.mark.parametrize(
    ("counts", "scores", "length"),
    [
        ([300, 300], [0, 1], 128),
        ([990, 10], [28, 53], 96),
        ([20, 200, 180, 7], [-50, -31, -24, -3], 48),
        ([5, 40, 100, 40, 5], [9, 20, 28, 35, 47], 6),
    ],
)
def test_the_sharpened_bound_is_above_the_exact_tail(counts, scores, length):
    counts, scores = np.array(counts), np.array(scores)
    # ways[k, s]: the number of ways to draw k values, without replacement, that sum to s.
    steps = scores - scores.min()
    ways = np.zeros((length + 1, length * steps.max() + 1))
    ways[0, 0] = 1
    for step in np.repeat(steps, counts):
        ways[1:, step:] += ways[:-1, : ways.shape[1] - step].copy()
    tails = np.cumsum(ways[length, ::-1])[::-1] / ways[length].sum()
    gains = []
    for total in np.flatnonzero((ways[length] > 0) & (tails < 0.1) & (tails > 1e-12))[::3]:
        law = counts, scores, total + length * scores.min(), length
        assert math.exp(-twin.sharp_exponent(*law)) >= tails[total] * (1 - 1e-9)
        gains.append(twin.sharp_exponent(*law) - twin.tilt(*law)[0])
    assert max(gains) > 0.5 or np.diff(scores).min() > 1


def test_the_bound_on_a_step_is_above_its_exact_chance():
    # Every way to place 4 low values among 24.
    budget, places = 0.03, list(combinations(range(24), 4))
    fired = sum(twin.streak(1.0 - np.isin(range(24), low), 0.5, budget, 0) > 0 for low in places)
    assert 0 < fired <= budget * len(places)


def test_the_bound_on_a_share_is_below_the_exact_one():
    for hits, trials in [(1, 4), (4, 4), (30, 100), (900, 1000)]:
        exact = stats.beta.ppf(math.exp(-9), hits, trials - hits + 1)
        assert exact / 3 < twin.least_share(hits, trials, 9) <= exact * (1 + 1e-9)


@pytest.mark.parametrize("stride", [1, 256, 2**20])
def test_the_parts_of_the_budget_add_up(stride):
    assert sum(twin.TEST_PARTS) == pytest.approx(1)
    assert 0.99 < twin.DRIFT_PART + twin.STEP_PART + sum(map(twin.window_part, range(128))) <= 1
    spent = sum(twin.Promise().budget(stride, stride * m) for m in range(1, 20_001))
    clock = math.log1p(stride * 20_000 / 1024)
    assert spent <= 0.05 * clock / (clock + 4)
