import math
import re
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from steinbound.mle import Beta, NormalMean, NormalVariance, Statistics, bound, interval

LEVELS = (0.2, 0.9, 0.95, 0.999999)
ALTERNATIVES = ("two-sided", "less", "greater")


def ends(*arguments, **options):
    found = interval(*arguments, **options)
    return found.low, found.high


@pytest.mark.parametrize(
    ("model", "mean", "expected"),
    [
        ("exponential_rate", 1, (0.616135, 1.510873)),
        ("bernoulli", 0.3, (0.137592, 0.508306)),
        ("poisson", 2, (1.499386, 2.607209)),
    ],
)
def test_tilted_reference_values(model, mean, expected):
    found = ends(Statistics(30, mean=mean), model, method="tilted")
    assert found == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize(
    ("n", "most", "coverage"), [(30, 1.26, 0.985), (1000, 1.07, 0.963), (10**6, 1.0025, 0.951)]
)
def test_tilted_is_nearly_as_narrow_as_wald(n, most, coverage):
    tilted, wald = (
        interval(Statistics(n, mean=1), "exponential_rate", method=m) for m in ("tilted", "wald")
    )
    assert 1 < tilted.width / wald.width <= most
    covered = stats.gamma.cdf(n * tilted.high, n) - stats.gamma.cdf(n * tilted.low, n)
    assert covered == pytest.approx(coverage, abs=5e-4)


@pytest.mark.parametrize("n", [1, 2, 5, 30, 200])
@pytest.mark.parametrize("method", ["exact", "tilted", "stein"])
@pytest.mark.parametrize("model", ["bernoulli", "poisson"])
def test_coverage_by_enumeration(model, method, n):
    totals = np.arange(n + 1 if model == "bernoulli" else 120)
    for level, alternative in [
        *((p, "two-sided") for p in LEVELS),
        (0.3, "less"),
        (0.9, "greater"),
    ]:
        options = {"method": method, "confidence_level": level, "alternative": alternative}
        low, high = np.array([ends(Statistics(n, total=k), model, **options) for k in totals]).T
        # Coverage is least just outside a limit.
        theta = np.r_[0, 1e-12, 1, np.nextafter(low, -1), np.nextafter(high, np.inf)]
        theta = theta[(theta >= 0) & (theta <= (1 if model == "bernoulli" else 50 / n))]
        theta = theta[(theta == 0) | (theta > 1e-300)][:, None]
        law = stats.binom(n, theta) if model == "bernoulli" else stats.poisson(n * theta)
        missed = (law.pmf(totals) * ((theta < low) | (theta > high))).sum(axis=1)
        assert missed.max() <= (1 - level) * (1 + 1e-12)


def test_wald_fails_the_same_enumeration():
    covered = [
        0.02 in interval(Statistics(30, total=k), "bernoulli", method="wald") for k in range(31)
    ]
    assert stats.binom.pmf(np.arange(31), 30, 0.02) @ covered < 0.46


def gamma_tails(shape, x):
    """P(G < x) and P(G > x). SciPy's lower tail is wrong at large shapes, so integrate."""
    if x in (0, math.inf):
        return (0, 1) if x == 0 else (1, 0)
    if shape < 1e5:
        return stats.gamma.cdf(x, shape), stats.gamma.sf(x, shape)
    with mpmath.workdps(35):
        constant, side = mpmath.loggamma(shape), 1 if x > shape else -1
        points = [x + side * k * mpmath.sqrt(shape) for k in (0, 3, 12)]
        area = mpmath.quad(
            lambda u: mpmath.exp((shape - 1) * mpmath.log(u) - u - constant),
            points,
            method="gauss-legendre",
        )
        return (float(1 - abs(area)), float(abs(area)))[::side]


@pytest.mark.parametrize("n", [1, 2, 7, 1000, 10**9, 10**12])
@pytest.mark.parametrize("method", ["exact", "tilted", "stein"])
def test_coverage_by_the_gamma_law(method, n):
    """Each interval is the estimate times constants, so one interval gives the coverage."""
    sample = Statistics(n, mean=0.5, std=3, mean_log=-2)
    cases = [
        ("exponential_mean", n, lambda end: n / 2 / end),
        ("exponential_rate", n, lambda end: n / 2 * end),
        (Beta(b=1), n, lambda end: 2 * n * end),
        (NormalVariance(mean=1.5), n / 2, lambda end: (9 * (n - 1) + n) / 2 / end),
        ("normal_variance", (n - 1) / 2, lambda end: 9 * (n - 1) / 2 / end),
    ]
    for model, shape, pivot in cases[: 4 + (n > 1)]:
        for level, alternative in [(0.95, "two-sided"), (1 - 1e-9, "two-sided"), (0.8, "less")]:
            found = interval(
                sample, model, method=method, confidence_level=level, alternative=alternative
            )
            with np.errstate(divide="ignore"):
                least, most = sorted(pivot(np.array([found.low, found.high])))
            missed = gamma_tails(shape, least)[0] + gamma_tails(shape, most)[1]
            assert missed <= 1 - level
            # The outward rounding of Beta's estimate is 4e-6 standard errors at n = 1e12.
            assert method != "exact" or missed == pytest.approx(1 - level, rel=1e-4)


@pytest.mark.parametrize("n", [1, 3, 40])
@pytest.mark.parametrize("mean_log", [-1e-3, -1, -300])
def test_beta_limits_are_rejected_by_the_exact_law(n, mean_log):
    """For Beta(θ, 2), -Σ ln X is Gamma(n)/θ + Gamma(n)/(θ + 1)."""
    found = interval(Statistics(n, mean_log=mean_log), Beta(b=2))
    assert 1 / found.estimate + 1 / (found.estimate + 1) == pytest.approx(-mean_log, rel=1e-14)
    draws = stats.gamma.ppf((np.arange(20000) + 0.5) / 20000, n)
    below, above = (
        stats.gamma.cdf((-n * mean_log - draws / (theta + 1)) * theta, n).mean()
        for theta in (found.low, found.high)
    )
    assert 0.001 < below <= 0.025
    assert 0.001 < 1 - above <= 0.025


@pytest.mark.parametrize("known", ["a", "b"])
def test_the_beta_estimate_maximises_the_likelihood(rng, known):
    x = rng.beta(1.5, 4, 300)
    fixed = {"fa": 1.5} if known == "a" else {"fb": 4}
    expected = stats.beta.fit(x, floc=0, fscale=1, **fixed)[known == "a"]
    found = interval(x, Beta(a=1.5) if known == "a" else Beta(b=4))
    assert (found.estimate, found.method) == (pytest.approx(expected, rel=1e-8), "tilted")


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_exact_intervals_match_scipy(rng, alternative):
    x, options = rng.normal(5, 2, 12), {"confidence_level": 0.9, "alternative": alternative}
    student = stats.ttest_1samp(x, 0, alternative=alternative).confidence_interval(0.9)
    for method in ("auto", "tilted"):
        assert ends(x, "normal_mean", method=method, **options) == pytest.approx(student, rel=1e-12)
    for k in (0, 3, 12):
        expected = stats.binomtest(k, 12, alternative=alternative).proportion_ci(0.9)
        found = ends(np.arange(12) < k, "bernoulli", **options)
        assert found == pytest.approx(expected, abs=5e-12)  # SciPy's own tolerance is 2e-12


def test_the_normal_mean_with_a_known_std():
    expected = stats.norm.interval(0.95, 5, 2 / 3)
    for method in ("exact", "tilted", "wald"):
        found = ends(Statistics(9, mean=5), NormalMean(std=2), method=method)
        assert found == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("n", [10**6, 10**9, 10**12, 2**53])
@pytest.mark.parametrize("level", [0.95, 1 - 1e-12])
def test_clopper_pearson_at_large_n(n, level):
    for k in (1, 1000):  # Rare events are Poisson, to within θ.
        sample = Statistics(n, total=k)
        expected = ends(sample, "poisson", confidence_level=level)
        found = ends(sample, "bernoulli", confidence_level=level)
        assert found == pytest.approx(expected, rel=2e-6 + expected[1], abs=0)
    k = round(0.3 * n)
    found = interval(Statistics(n, total=k), "bernoulli", confidence_level=level)
    z = -special.ndtri((1 - level) / 2)
    for side, p in ((-1, found.low), (1, found.high)):  # The Cornish-Fisher quantile is k.
        std = math.sqrt(n * p * (1 - p))
        quantile = n * p - side * z * std + (1 - 2 * p) * (z * z - 1) / 6
        assert abs(k + side / 2 - quantile) < 1e-4 * std


def test_stein_says_what_it_would_take():
    short = interval([1, 2, 3], "exponential_mean", method="stein")
    assert (short.low, short.high, short.unbounded) == (0, math.inf, True)
    assert short.required_n == math.ceil((12 / math.e / (0.05**2 / 16)) ** 2)
    assert "unbounded: it would take n >= 798,239,981" in repr(short)
    for model in ("exponential_mean", "exponential_rate", "normal_variance", Beta(b=2)):

        def at(n, model=model):
            return interval(Statistics(n, mean=1, std=1, mean_log=-1), model, method="stein")

        n = at(10).required_n
        assert at(n - 1).unbounded
        assert not at(n).unbounded
        assert at(n).required_n is None


def test_stein_keeps_every_theta_that_its_inequality_accepts():
    n = 10**10
    slack = 2 * math.sqrt(12 / math.e / math.sqrt(n))
    z = special.ndtri(0.975 + slack) / math.sqrt(n)
    found = ends(Statistics(n, mean=3), "exponential_mean", method="stein")
    assert found == pytest.approx((3 / (1 + z), 3 / (1 - z)), rel=1e-14)

    def margin(theta):
        slack = 2 * math.sqrt(bound("poisson", theta, n, form="classic").bounded_wasserstein)
        return special.ndtr((2 - theta) * math.sqrt(n / theta)) + slack - 0.025

    found = interval(Statistics(n, mean=2), "poisson", method="stein")
    assert (found.low, found.high) == (0, pytest.approx(optimize.brentq(margin, 2, 3), rel=1e-12))
    found = interval(Statistics(n, mean=0.5), "bernoulli", method="stein")
    assert (found.low, found.high, found.required_n) == (0, 1, None)
    assert "at every n" in repr(found)


@settings(max_examples=300)
@given(
    st.sampled_from(["bernoulli", "poisson", "exponential_mean", "exponential_rate", Beta(b=1)]),
    st.integers(1, 2**53) | st.integers(1, 20),
    st.floats(0, 1),
    st.floats(1e-6, 1 - 1e-15),
    st.sampled_from([1e-90, 1.0, 1e90]),
)
def test_the_methods_nest(model, n, share, level, unit):
    if model in ("bernoulli", "poisson"):
        sample = Statistics(n, total=round(n * share))
    elif isinstance(model, Beta):
        sample = Statistics(n, mean_log=-unit * (1 + share))
    else:
        sample = Statistics(n, mean=unit * (1 + share))
    exact, tilted = (
        interval(sample, model, confidence_level=level, method=m) for m in ("exact", "tilted")
    )
    assert tilted.low <= tilted.estimate <= tilted.high
    assert exact.low <= exact.high
    assert not tilted.unbounded or model == "bernoulli"
    # They meet at the boundary, and at huge n, where Clopper-Pearson is padded more.
    slack = 2e-6 * exact.width + 1e-14 * exact.high
    assert tilted.low - slack <= exact.low
    assert exact.high <= tilted.high + slack


def test_one_value_leaves_a_nuisance_unbounded():
    for method in ("auto", "tilted"):
        assert ends([3], "normal_mean", method=method) == (-math.inf, math.inf)
        assert ends([3], "normal_variance", method=method) == (0, math.inf)
    assert "unbounded" in repr(interval([3], "normal_variance"))
    assert "not guaranteed" in repr(interval([3], "poisson", method="wald"))
    assert not interval([0, 0], "poisson").unbounded


def test_levels_and_limits_that_round():
    assert interval([1], "poisson", confidence_level=1e-300, alternative="less").high > 0
    found = interval(Statistics(2**53, total=2**53 - 1), "bernoulli")
    assert (found.high, found.unbounded) == (1, False)


def test_horse_kicks(real_data):
    table = pd.read_csv(real_data / "horse_kicks.csv")
    found = interval(table.deaths[table.in_ten_corps_subset == 1], "poisson")
    assert (found.n, found.estimate) == (200, 0.61)
    garwood = stats.chi2.ppf([0.025, 0.975], [244, 246]) / 400
    assert (found.low, found.high) == pytest.approx(garwood, rel=1e-12)


@pytest.mark.parametrize(
    ("x", "model", "options", "message"),
    [
        ([1, -1], "poisson", {}, "x has -1 at position 1, but the poisson model needs"),
        ([], "poisson", {}, "x is empty"),
        ([np.nan], "poisson", {"nan_policy": "omit"}, "x is empty"),
        ([0, 0], "exponential_rate", {}, "the mean of x is 0"),
        ([2, 2], "normal_mean", {}, "values are equal"),
        ([2, 2], NormalVariance(mean=2), {}, "standard deviation 0"),
        ([1, 1], Beta(b=2), {}, "not every value may be 1"),
        ([0.5], Beta(b=2), {"method": "exact"}, "no exact pivot"),
        ([1, 2], "normal_mean", {"method": "stein"}, r"NormalMean\(std=...\)"),
        ([1], "poisson", {"method": "score"}, "method must be one of"),
        ([1], "poisson", {"alternative": "both"}, "alternative must be one of"),
        *(
            ([1], "poisson", {"confidence_level": p}, "confidence_level")
            for p in (0, 1, 95, np.nan)
        ),
    ],
)
def test_refusals(x, model, options, message):
    with pytest.raises(ValueError, match=message):
        interval(x, model, **options)


def test_the_manuals_table_of_coverages():
    page = (Path(__file__).parents[2] / "docs/intervals.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| `(\w+)` \| (\S+) \| (\d+) \| (\S+) \| (\S+) \| (\S+) \|", page)
    assert rows
    for model, theta, size, *shown in rows:
        for method, figure in zip(("wald", "exact", "tilted"), shown, strict=True):
            n, totals = int(size), np.arange(min(int(size), 250) + 1)
            if theta == "any":
                low, high = ends(Statistics(n, mean=1), model, method=method)
                coverage = stats.gamma.cdf(n / low, n) - stats.gamma.cdf(n / high, n)
            else:
                p = float(theta)
                law = stats.binom(n, p) if model == "bernoulli" else stats.poisson(n * p)
                covers = [
                    p in interval(Statistics(n, total=k), model, method=method) for k in totals
                ]
                coverage = law.pmf(totals) @ covers
            assert f"{coverage:.3f}" == figure


def test_it_reads_well_and_rounds_outward():
    found = interval(Statistics(200, total=122), "poisson")
    assert str(found).splitlines()[2].split() == ["0.61", "0.506568", "0.728341", "95%", "exact"]
    assert "<td>0.728341</td>" in found._repr_html_()
    wald = str(interval([3], "poisson", method="wald"))
    assert "Coverage not guaranteed." in wald
    assert "covers the truth" not in wald
