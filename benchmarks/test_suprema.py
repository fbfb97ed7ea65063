"""Test families, and the bounded Wasserstein distance beside SciPy's plain one."""

import numpy as np
import pytest
from scipy import stats

import steinbound as sb

N = 10**6


def samples(n):
    return np.random.default_rng(0).normal(size=(2, n))


BOUNDED = {
    "one law": lambda u, v: (u, v),
    "shifted": lambda u, v: (u, v + 0.1),
    "heavy tails": lambda u, v: (u / v, v / u[::-1]),
    "ties": lambda u, v: (u.round(1), v.round(1)),
    "unequal sizes": lambda u, v: (u, v[7:]),
    "weighted": lambda u, v: (u, v, np.abs(v), np.abs(u)),
    "unequal sizes, in dollars": lambda u, v: (1e4 * u, 1e4 * v[v.size // 3 :]),
}
LAWS = {
    "dollars": stats.norm(5e4, 2e4),
    "milliseconds": stats.lognorm(1, scale=200),
    "milliseconds since 1970": stats.norm(1.8e12, 1e8),
    "whole cents": stats.nbinom(5, 1e-6),
}


@pytest.mark.parametrize(
    ("case", "n"), [("one law", 100), ("one law", 10**4), *((case, N) for case in BOUNDED)]
)
def test_bounded(race, case, n):
    arguments = BOUNDED[case](*samples(n))
    race(
        "bounded_wasserstein",
        case,
        n,
        lambda: sb.bounded_wasserstein(*arguments),
        {"SciPy": lambda: stats.wasserstein_distance(*arguments)},
        targets={"SciPy": 2} if n == N else {},
    )


@pytest.mark.parametrize("case", LAWS)
def test_bounded_against_a_law(race, case):
    law, (standard, _) = LAWS[case], samples(10**5)
    x = law.rvs(standard.size, random_state=0)
    race(
        "bounded_wasserstein",
        f"against a law, in {case}",
        x.size,
        lambda: sb.bounded_wasserstein(x, law),
        baselines={"standard data": lambda: sb.bounded_wasserstein(standard, "norm")},
        targets={"standard data": 1 / 3},
    )


def hinge_means(x, knots):
    ordered = np.sort(x)
    sums, places = np.cumsum(ordered, dtype=np.float64), np.searchsorted(ordered, knots)
    below = np.where(places > 0, sums[places - 1], 0)
    return (sums[-1] - below - knots * (x.size - places)) / x.size


@pytest.mark.parametrize(
    ("case", "n"),
    [
        ("float64", 100),
        ("float64", 10**4),
        *((case, N) for case in ("float64", "float32", "sorted", "heavy tails")),
    ],
)
def test_hinges(race, case, n):
    u, v = samples(n).astype(np.float32 if case == "float32" else np.float64)
    u, v = {"sorted": (np.sort(u), np.sort(v)), "heavy tails": (u / v, v / u)}.get(case, (u, v))
    knots = np.quantile(u, np.linspace(0.001, 0.999, 1000)).astype(np.float64)
    family = sb.families.hinges(knots)
    race(
        "family_sup",
        f"1,000 hinges, {case}",
        n,
        lambda: sb.family_sup(u, v, family=family),
        {"NumPy": lambda: np.abs(hinge_means(u, knots) - hinge_means(v, knots)).max()},
        read=lambda: u.sum() + v.sum(),
        targets={"NumPy": 2} if (case, n) == ("float64", N) else {},
    )


def test_hinges_on_two_workers(race):
    (u, v), family = samples(10 * N), sb.families.hinges(np.linspace(-4, 4, 1000))
    race(
        "family_sup",
        "1,000 hinges, 2 workers",
        u.size,
        lambda: sb.family_sup(u, v, family=family, workers=2),
        baselines={"1 worker": lambda: sb.family_sup(u, v, family=family)},
        targets={"1 worker": 1.5},
    )


def test_sinusoids(race):
    (u, v), frequencies = samples(N), np.linspace(0.5, 5, 8)
    family = sb.families.sinusoids(frequencies)
    race(
        "family_sup",
        "8 sinusoids",
        N,
        lambda: sb.family_sup(u, v, family=family),
        {"NumPy": lambda: [np.sin(w * u).mean() - np.sin(w * v).mean() for w in frequencies]},
    )
