import math
from itertools import product

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

import steinbound as sb
from tests.distances.twin import SHAPES, area_against, gap_against

FIVE = [0.5, -1.2, 2, 0.1, -0.3], "norm", 1 / np.arange(1, 6)


def quantile_of(family, *shapes):
    """In float64, since an error in a crossing enters the area squared."""
    return lambda p: mp.mpf(
        family.ppf(float(p), *shapes) if p < 0.5 else family.isf(float(1 - p), *shapes)
    )


def normal(mean=0, sd=1):
    def shortfall(t):
        z = (t - mean) / sd
        return sd * (z * mp.ncdf(z) + mp.npdf(z))

    return shortfall, lambda p: mean + sd * quantile_of(stats.norm)(p), mean


def gamma(k):
    def shortfall(t):
        t = max(t, 0)
        below = [mp.gammainc(shape, 0, t, regularized=True) for shape in (mp.mpf(k), mp.mpf(k) + 1)]
        return t * below[0] - k * below[1]

    return shortfall, quantile_of(stats.gamma, k), k


def lognormal(s):
    mean = mp.exp(mp.mpf(s) ** 2 / 2)

    def shortfall(t):
        return t * mp.ncdf(mp.log(t) / s) - mean * mp.ncdf(mp.log(t) / s - s) if t > 0 else 0

    return shortfall, lambda p: mp.exp(s * special.ndtri(float(p))), mean


def pareto(b):
    b = mp.mpf(b)
    return (
        lambda t: t - 1 - (1 - t ** (1 - b)) / (b - 1) if t > 1 else 0,
        lambda p: (1 - p) ** (-1 / b),
        b / (b - 1),
    )


def uniform(a, width):
    return (
        lambda t: min(max(t - a, 0), width) ** 2 / (2 * width) + max(t - a - width, 0),
        lambda p: a + width * p,
        a + width / 2,
    )


STUDENT_2 = (
    lambda t: (t + mp.sqrt(2 + t * t)) / 2,
    lambda p: (2 * p - 1) / mp.sqrt(2 * p * (1 - p)),
    0,
)
LOGISTIC = lambda t: mp.log1p(mp.exp(t)), lambda p: mp.log(p / (1 - p)), 0

CONTINUOUS = {
    "normal": (stats.norm(3, 0.7), normal(3, 0.7)),
    "normal far from 0": (stats.norm(1.8e9, 10), normal(1.8e9, 10)),
    "new normal": (stats.Normal(mu=-1, sigma=2), normal(-1, 2)),
    "transformed": (2 * stats.Normal() + 1, normal(1, 2)),
    "gamma": (stats.gamma(2), gamma(2)),
    "spiked gamma": (stats.gamma(a=0.05), gamma(0.05)),
    "new gamma": (stats.make_distribution(stats.gamma)(a=2), gamma(2)),
    "lognormal": (stats.lognorm(3), lognormal(3)),
    "pareto": (stats.pareto(1.01), pareto(1.01)),
    "student": (stats.t(2), STUDENT_2),
    "uniform far from 0": (stats.uniform(1.8e9, 10), uniform(1.8e9, 10)),
    "new uniform": (stats.Uniform(a=0, b=2), uniform(0, 2)),
    "not frozen": (stats.logistic, LOGISTIC),
}


def draw(law, n, rng):
    return law.sample(n, rng=rng) if hasattr(law, "sample") else law.rvs(size=n, random_state=rng)


def test_reference_values():
    assert sb.wasserstein([0], "norm") == pytest.approx(0.7978845608028654, rel=1e-14)
    assert sb.wasserstein([-1, 1], "norm") == pytest.approx(0.53537732154788, rel=1e-13)
    assert sb.wasserstein(*FIVE) == pytest.approx(0.38062726971959, rel=1e-13)
    assert sb.kolmogorov(*FIVE) == pytest.approx(0.27540406711343, rel=1e-13)
    assert sb.bounded_wasserstein(*FIVE) == pytest.approx(0.23064, abs=1e-5)
    assert sb.wasserstein([1], "expon") == pytest.approx(2 / math.e, rel=1e-12)


# Above 1,024 points the cells come into play, which do not depend on how a law is spelt.
LONG = ["normal far from 0", "spiked gamma", "lognormal", "pareto", "student", "uniform far from 0"]


@pytest.mark.parametrize(("name", "n"), [*product(CONTINUOUS, [1, 40]), *product(LONG, [1100])])
def test_continuous_laws_against_mpmath(rng, name, n):
    law, twin = CONTINUOUS[name]
    x = draw(law, n, rng)
    weights = None if n > 1000 else rng.random(n)
    assert sb.wasserstein(x, law, weights) == pytest.approx(
        area_against(x, weights, *twin), rel=1e-11
    )
    assert sb.kolmogorov(x, law) == pytest.approx(gap_against(x, law), rel=1e-12)


@pytest.mark.parametrize("name", ["normal", "gamma", "pareto", "student", "new uniform"])
@pytest.mark.parametrize("far", [-1e12, 1e12])
@pytest.mark.parametrize("weight", [1, 1e-18])
def test_a_point_far_outside(name, far, weight):
    law, twin = CONTINUOUS[name]
    x, weights = [1.5, far], np.array([1, weight])
    assert sb.wasserstein(x, law, weights) == pytest.approx(
        area_against(x, weights, *twin), rel=1e-11
    )


def closed_form(x):
    """Against N(0,1), with sums in extended precision; good to about 1e-12 on a random sample."""
    x, levels = np.sort(x), np.arange(1, len(x)) / len(x)
    turns = np.clip(special.ndtri(levels), x[:-1], x[1:])

    def integral(t):
        return (t * special.ndtr(t) + stats.norm.pdf(t)).astype(np.longdouble)

    inner = levels * (2 * turns - x[:-1] - x[1:]) + integral(x[:-1]) + integral(x[1:])
    return float((inner - 2 * integral(turns)).sum() + integral(x[0]) + integral(-x[-1]))


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "every magnitude"])
@pytest.mark.parametrize("law", ["norm", stats.Normal() + 0], ids=["closed form", "numerical"])
def test_large_samples_of_any_shape(rng, shape, law):
    x = SHAPES[shape](rng, 150_000)
    assert sb.wasserstein(x, law) == pytest.approx(closed_form(x), rel=1e-10)
    assert sb.kolmogorov(x, law) == pytest.approx(gap_against(x, stats.norm), rel=1e-11)


def test_every_instruction_set(isa, rng):
    x, repeats = rng.normal(size=30_000), rng.integers(0, 4, 30_000)
    assert sb.wasserstein(x, "norm", repeats) == pytest.approx(
        closed_form(x.repeat(repeats)), rel=1e-10
    )
    gap = gap_against(x.repeat(repeats), stats.norm)
    assert sb.kolmogorov(x, "norm", repeats) == pytest.approx(gap, rel=1e-12)


def test_a_sample_that_crosses_the_law_in_every_gap():
    n = 100_000
    grid = (np.arange(n) + 0.5) / n
    assert sb.wasserstein(3 * grid, stats.uniform(0, 3)) == pytest.approx(3 / (4 * n), rel=1e-10)
    x = stats.norm.ppf(grid[25::50], 1, 0.3)
    expected = area_against(x, None, *normal(1, 0.3))
    assert sb.wasserstein(x, stats.norm(1, 0.3)) == pytest.approx(expected, rel=1e-11)


class Halving(stats.rv_discrete):
    def _pmf(self, k):
        return 0.5 ** (k + 1)


DISCRETE = {
    "bernoulli": (stats.bernoulli(0.3), np.arange(2)),
    "poisson": (stats.poisson(3), np.arange(60)),
    "wide poisson": (stats.poisson(1e4), np.arange(8500, 11500)),
    "wide geometric": (stats.geom(1e-4), np.arange(1, 400_000)),
    "shifted": (stats.binom(10, 0.3, loc=0.5), np.arange(11) + 0.5),
    "two tails": (stats.skellam(3, 4), np.arange(-60, 60)),
    "table": (stats.rv_discrete(values=([1, 2.5, 7], [0.2, 0.3, 0.5])), np.array([1, 2.5, 7])),
    "no cdf": (stats.betabinom(30, 2, 3), np.arange(31)),
    "user's own": (Halving(), np.arange(80)),
}
if hasattr(stats, "Binomial"):  # From SciPy 1.16 on.
    DISCRETE["new style"] = stats.Binomial(n=10, p=0.3), np.arange(11)


@pytest.mark.parametrize("name", DISCRETE)
@pytest.mark.parametrize("n", [1, 30, 5000])
@pytest.mark.parametrize("jitter", [0, 0.4])
def test_a_discrete_law_is_a_weighted_sample(rng, name, n, jitter):
    law, points = DISCRETE[name]
    masses = law.pmf(points)
    x = rng.choice(points, n, p=masses / masses.sum()) + jitter * rng.normal(size=n)
    for distance in (sb.wasserstein, sb.kolmogorov):
        assert distance(x, law) == pytest.approx(distance(x, points, None, masses), rel=1e-9)


def test_atoms_at_a_location_that_float64_rounds():
    x = np.repeat(np.arange(3) + 0.1, [1, 2, 1])
    assert sb.kolmogorov(x, stats.binom(2, 0.5, loc=0.1)) < 1e-15


@pytest.mark.parametrize(
    ("law", "least", "mean"),
    [
        (stats.zipf(2.05), 1, special.zeta(1.05) / special.zeta(2.05)),
        (stats.yulesimon(1.5), 1, 3),
        (stats.geom(1e-12), 1, 1e12),
        (stats.randint(0, 10**12 + 1), 0, 5e11),
        (stats.fisk(1.1), 0, (math.pi / 1.1) / math.sin(math.pi / 1.1)),
        (stats.invgamma(1.05), 0, 20),
        (stats.lognorm(10), 0, math.exp(50)),
        (stats.gamma(1e-4), 0, 1e-4),
        (stats.vonmises(2), -math.pi, 0),
        (stats.Mixture([stats.Normal(), stats.Normal(mu=1e4)], weights=[1 - 1e-5, 1e-5]), -40, 0.1),
    ],
)
def test_the_whole_tail_counts(law, least, mean):
    assert sb.wasserstein([least], law) == pytest.approx(mean - least, rel=1e-9)


@pytest.mark.parametrize(
    "law",
    [
        stats.cauchy(),
        stats.t(0.5),
        stats.pareto(1),
        stats.levy(),
        stats.levy_l(),
        stats.zipf(1.5),
        stats.zipf(2),
    ],
)
def test_a_law_without_a_mean_is_infinitely_far(law):
    assert sb.wasserstein([0, 1e12], law) == np.inf
    assert sb.wasserstein([-1e200, 1e200], law) == np.inf
    assert 0 < sb.kolmogorov([0, 1e12], law) <= 1


@pytest.mark.parametrize("law", ["norm", stats.t(3), stats.poisson(2), stats.zipf(3)])
def test_the_largest_floats(law):
    largest = np.finfo(float).max
    assert sb.wasserstein([-largest, 0, 0, largest], law) == pytest.approx(largest / 2, rel=1e-12)


def test_a_far_point_against_a_law_that_scipy_sums_term_by_term():
    mean = special.zeta(2) / special.zeta(3)
    assert sb.wasserstein([1e15], stats.zipf(3)) == pytest.approx(1e15 - mean, rel=1e-15)


def test_a_histogram_has_a_kink_at_every_edge(rng):
    counts = rng.integers(0, 9, 300)
    law = stats.rv_histogram((counts, np.arange(301.0)))
    assert sb.wasserstein([0], law) == pytest.approx(
        np.average(np.arange(300) + 0.5, weights=counts), rel=1e-9
    )


def test_infinite_points():
    assert sb.wasserstein([0, np.inf], "norm") == np.inf
    assert sb.kolmogorov([-np.inf, np.inf, np.inf], "norm") == pytest.approx(2 / 3)
    assert sb.kolmogorov(np.repeat([0, np.inf], 2000), stats.poisson(1)) == pytest.approx(0.5)


def test_a_noisy_cdf_is_reported():
    class Rounded(stats.rv_continuous):
        def _cdf(self, x):
            return np.round(x**2 + 1e-5 * np.sin(1e9 * x), 12)

        def _ppf(self, p):
            return np.sqrt(p)

    with pytest.warns(RuntimeWarning, match="could be integrated only to about"):
        sb.wasserstein([0.5], Rounded(a=0, b=1))


def test_an_error_in_the_law_reaches_the_caller(rng):
    class Broken(stats.rv_continuous):
        def _cdf(self, x):
            raise LookupError("its own")

        def _ppf(self, p):
            return p

    with pytest.raises(LookupError, match="its own"):
        sb.kolmogorov(rng.random(2_200_000), Broken(a=0, b=1), workers=2)


@pytest.mark.parametrize(
    ("law", "error", "text"),
    [
        ("normal", ValueError, "did you mean 'norm'"),
        ("gamma", ValueError, r"needs its parameters: pass scipy.stats.gamma\(a\)"),
        (stats.gamma(-1), ValueError, "gamma does not allow: a=-1"),
        (stats.norm(np.nan), ValueError, "loc=nan"),
        (stats.Normal(sigma=-1), ValueError, "Normal does not allow"),
        (stats.norm([0, 1]), ValueError, r"one law, but its parameters have shape \(2,\)"),
        (stats.gamma([1, 2]), ValueError, "one law"),
        (stats.Normal, TypeError, "not the class Normal"),
        (stats.multivariate_normal([0, 0]), TypeError, "univariate"),
        (stats.norm.cdf, TypeError, "not a method"),
    ],
)
def test_refused_laws(law, error, text):
    with pytest.raises(error, match=text):
        sb.wasserstein([0.0], law)


@pytest.mark.parametrize("n", [1, 2, 100])
@pytest.mark.parametrize("shift", [-30, 0, 9])
def test_kolmogorov_of_a_short_sample_near_and_far(rng, n, shift):
    law = stats.gamma(2.5, 1, 3)
    x = np.round(law.rvs(n, random_state=rng) + shift)
    expected = stats.kstest(x, law.cdf).statistic
    assert sb.kolmogorov(x, law) == pytest.approx(expected, rel=1e-13)
    assert sb.kolmogorov(x, law, np.ones(n)) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("far", [0.0, np.nan])
@pytest.mark.parametrize("x", [[-3.0, 0.1, 3.0, 99.0], [0.1, 99.0], [98.0, 99.0]])
def test_a_short_sample_is_not_misled_by_a_cdf_that_fails_far_out(far, x):
    class Failing(type(stats.logistic)):
        def _cdf(self, x):
            return np.where(x > 50, far, special.expit(x))

    assert sb.kolmogorov(x, Failing()) == pytest.approx(stats.kstest(x, "logistic").statistic)


def test_a_short_sample_does_not_escape_the_limit_on_a_law():
    with pytest.raises(ValueError, match="reach beyond"):
        sb.kolmogorov([-1.0, 1.0], stats.laplace(0, 1e300))
