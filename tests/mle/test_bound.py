import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from steinbound.mle import Beta, NormalMean, NormalVariance, bound, sample_size
from tests.mle import twin

KNOWN_MEAN = NormalVariance(mean=0)
DISTANCES = ("bounded_wasserstein", "wasserstein", "kolmogorov")


def six_digits(value):
    return pytest.approx(value, rel=5e-6)


@pytest.mark.parametrize(
    (
        "model",
        "theta",
        "n",
        "classic",
        "wasserstein",
        "true_wasserstein",
        "kolmogorov",
        "true_kolmogorov",
    ),
    [
        ("exponential_rate", 2, 30, 4.83924, 0.629705, 0.188870, 0.226460, 0.0467433),
        ("exponential_rate", 2, 1000, 0.591383, 0.108009, 0.0316544, 0.0394571, 0.00797399),
        ("exponential_mean", 2, 30, 0.805983, 0.440835, 0.0588868, 0.173341, 0.0242914),
        ("known_mean", 2, 30, 0.926186, 0.561038, 0.0832512, 0.213674, 0.0343700),
        ("bernoulli", 0.3, 30, 0.596226, 0.231078, 0.103520, 0.102959, 0.0888087),
        ("poisson", 2, 30, 0.832335, 0.129099, 0.0384597, 0.0433180, 0.0342625),
    ],
)
def test_reference_values(
    model, theta, n, classic, wasserstein, true_wasserstein, kolmogorov, true_kolmogorov
):
    truth = twin.distances(*twin.standardised_cdf(model, theta, n), points=200_001)
    assert truth == pytest.approx((true_wasserstein, true_kolmogorov), rel=1e-5)
    model = KNOWN_MEAN if model == "known_mean" else model
    found = bound(model, theta, n, form="classic", epsilon=theta / 2)
    assert found.bounded_wasserstein == six_digits(classic)
    assert bound(model, theta, n).wasserstein == six_digits(wasserstein)
    if model == "exponential_rate":  # The reference includes the step of a coarser grid.
        assert kolmogorov - 2e-4 < bound(model, theta, n).kolmogorov <= kolmogorov
    else:
        assert bound(model, theta, n).kolmogorov == six_digits(kolmogorov)


@pytest.mark.parametrize("n", [1, 30, 1000, 10**12])
def test_the_grid_of_the_kolmogorov_bound_costs_little(n):
    w = np.linspace(max(-6, 1e-9 - math.sqrt(n)), 8, 1_000_001)
    gap = np.max(special.ndtr(w) - special.ndtr(w / (1 + w / math.sqrt(n))))
    expected = min(gap + 0.33554 * (12 / math.e - 2 + 0.415) / math.sqrt(n), 1)
    assert expected <= bound("exponential_rate", 3, n).kolmogorov <= expected * (1 + 1e-4)


@pytest.mark.parametrize(
    ("b", "n", "distance", "at", "squared", "squared_at"),
    [
        (1, 100, 1.34098, 0.29, 0.0715127, 0.25),
        (1, 7500, 0.0768528, 0.10, 0.000332258, 0.06),
        (2, 1000, 0.175122, 0.16, 0.00208923, 0.13),
    ],
)
def test_beta_reference_values(b, n, distance, at, squared, squared_at):
    assert bound(Beta(b=b), 1.5, n, epsilon=at).bounded_wasserstein == six_digits(distance)
    assert bound(Beta(a=b), 1.5, n, epsilon=squared_at).mean_squared_error == six_digits(squared)
    best = bound(Beta(b=b), 1.5, n)
    assert 0.99 * distance < best.bounded_wasserstein < distance
    assert 0.99 * squared < best.mean_squared_error < squared


def check_against(cdf, atoms, model, theta, n, *, slack=0.0):
    wasserstein, kolmogorov = twin.distances(cdf, atoms)
    bounded = twin.bounded_wasserstein(cdf)
    for form in ("sharp", "classic"):
        found = bound(model, theta, n, form=form)
        assert wasserstein <= found.wasserstein + slack
        assert kolmogorov <= found.kolmogorov + slack
        assert bounded <= found.bounded_wasserstein + slack


@pytest.mark.parametrize("n", [1, 2, 3, 5, 30, 1000])
@pytest.mark.parametrize(
    ("model", "theta"),
    [
        *(("bernoulli", p) for p in (1e-6, 0.02, 0.5, 0.999)),
        *(("poisson", mean) for mean in (1e-6, 0.05, 1, 40)),
        ("exponential_mean", 1e-9),
        ("exponential_rate", 1e9),
        ("known_mean", 3),
        ("normal_variance", 3),
    ],
)
def test_bounds_hold_for_the_exact_law(model, theta, n):
    if (model, n) == ("normal_variance", 1):
        atoms = np.array([-math.sqrt(0.5)])
        law = (lambda w: 1.0 * (w >= atoms[0]), atoms)
    else:
        law = twin.standardised_cdf(model, theta, n)
    check_against(*law, KNOWN_MEAN if model == "known_mean" else model, theta, n)


@pytest.mark.parametrize("n", [1, 2, 3, 10, 100, 7500])
@pytest.mark.parametrize("theta", [1e-6, 1.5])
def test_beta_bounds_hold_for_the_exact_law(theta, n):
    check_against(*twin.standardised_cdf("exponential_rate", theta, n), Beta(b=1), theta, n)
    check_against(twin.beta_two_cdf(theta, n), (), Beta(b=2), theta, n)
    exact = theta**2 * (n + 2) / ((n - 1) * (n - 2)) if n > 2 else math.inf
    assert bound("exponential_rate", theta, n).mean_squared_error == pytest.approx(exact)
    assert bound(Beta(b=1), theta, n).mean_squared_error >= exact


def test_the_mean_squared_errors_of_means():
    for model, expected in [
        ("bernoulli", 0.3 * 0.7 / 10),
        ("poisson", 0.3 / 10),
        ("exponential_mean", 0.09 / 10),
        (KNOWN_MEAN, 2 * 0.09 / 10),
        ("normal_variance", 19 * 0.09 / 100),
        (NormalMean(std=2), 0.4),
        ("normal_mean", math.inf),
    ]:
        assert bound(model, 0.3, 10).mean_squared_error == pytest.approx(expected)


def test_the_third_moment_of_chi_square():
    third = mpmath.quad(lambda z: 2 * mpmath.npdf(z) * abs(z * z - 1) ** 3, [0, 1, mpmath.inf])
    assert bound(KNOWN_MEAN, 1, 1).wasserstein == pytest.approx(float(third) / 2**1.5, rel=1e-12)


@pytest.mark.parametrize("b", [1e-6, 0.3, 1, 50, 1e12])
@pytest.mark.parametrize("theta", [1e-9, 0.7, 300, 1e13])
def test_beta_formulas_do_not_cancel(theta, b):
    model = Beta(b=b)._family
    with mpmath.workdps(80):

        def gap(k, x):
            return mpmath.psi(k, mpmath.mpf(x)) - mpmath.psi(k, mpmath.mpf(x) + b)

        def log_beta(x):
            return mpmath.loggamma(x) - mpmath.loggamma(mpmath.mpf(x) + b)

        assert model.deviation(theta) == pytest.approx(float(gap(1, theta) ** -0.5), rel=1e-14)
        rho = (3 + gap(3, theta) / gap(1, theta) ** 2) ** 0.75
        assert model.rho(theta) == pytest.approx(float(rho), rel=1e-13)
        for y in theta * np.array([1e-5, 0.9, 1 + 1e-8, 1.0009, 1.002, 40]):
            found = model.crossing(theta, y)
            kl = (mpmath.mpf(y) - theta) * gap(0, y) - log_beta(y) + log_beta(theta)
            assert found.divergence == pytest.approx(float(kl), rel=1e-11, abs=0)
            shift = (gap(0, y) - gap(0, theta)) / mpmath.sqrt(gap(1, theta))
            assert found.shift == pytest.approx(float(shift), rel=1e-10, abs=0)


def test_the_terms_make_up_the_bound():
    classic = bound("exponential_rate", 1, 500, form="classic")
    terms = classic.terms
    total = terms.score + terms.outside + terms.curvature + terms.third_derivative
    assert classic.bounded_wasserstein == pytest.approx(total)
    for epsilon in np.linspace(0.02, 0.98, 49):
        given = bound("exponential_rate", 1, 500, form="classic", epsilon=epsilon)
        assert given.epsilon == epsilon
        assert classic.bounded_wasserstein <= given.bounded_wasserstein
    assert bound("poisson", 1, 10).epsilon is None


def test_the_boundary():
    for model, theta in [("poisson", 0), ("bernoulli", 0), ("bernoulli", 1)]:
        found = bound(model, theta, 10)
        assert found.wasserstein == found.mean_squared_error == 0
        assert "degenerate" in repr(found)
        assert sample_size(model, theta, 0.1) == 1
    for theta in (1e-300, 1e-5, 7):
        assert bound("poisson", theta, 25).wasserstein * math.sqrt(theta) == pytest.approx(0.2)


def test_an_empty_bound_says_so():
    everything = "bounded_wasserstein, wasserstein, kolmogorov, mean_squared_error"
    assert f"says nothing of {everything}" in repr(bound("exponential_rate", 1, 1))
    assert "says nothing" not in repr(bound("exponential_rate", 1, 30))


@pytest.mark.parametrize("form", ["sharp", "classic"])
@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("model", ["bernoulli", "exponential_rate", "normal_variance", Beta(b=2)])
def test_the_sample_size_is_the_least(model, distance, form):
    n = sample_size(model, 0.4, 0.13, distance=distance, form=form)
    here, before = (getattr(bound(model, 0.4, m, form=form), distance) for m in (n, n - 1))
    assert here <= 0.13 < before


@settings(max_examples=60)
@given(
    st.sampled_from(["bernoulli", "poisson", "exponential_rate", "normal_variance", Beta(a=0.5)]),
    st.floats(1e-30, 1, exclude_max=True),
    st.integers(1, 2**53),
)
def test_laws_between_the_bounds(model, theta, n):
    sharp, classic = bound(model, theta, n), bound(model, theta, n, form="classic")
    assert 0 < sharp.bounded_wasserstein <= sharp.wasserstein
    for distance in DISTANCES:
        assert getattr(sharp, distance) <= getattr(classic, distance)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: bound("poisson", -1, 5), ValueError, r"theta must lie in \[0, inf\)"),
        (lambda: bound("exponential_rate", 0, 5), ValueError, r"theta must lie in \(0, inf\)"),
        (lambda: bound("bernoulli", 0.5, 0), ValueError, "n must be at least 1"),
        (lambda: bound("bernoulli", 0.5, 2.5), ValueError, "n must be a whole number"),
        (lambda: bound("bernoulli", 0.5, 5, form="x"), ValueError, "form must be one of"),
        (lambda: bound("exponential_rate", 1, 5, epsilon=1), ValueError, "must be below 1"),
        (lambda: bound("exponential_rate", 1e-320, 5), ValueError, "at least 1e-300"),
        (lambda: bound(Beta(b=2), 1, 5, epsilon=1e-300), ValueError, "epsilon must be at least"),
        (lambda: bound("gamma", 1, 5), ValueError, "gamma_region"),
        (lambda: bound("poison", 1, 5), ValueError, "model must be one of"),
        (lambda: bound(Beta, 1, 5), TypeError, "not the class Beta"),
        (lambda: Beta(a=1, b=1), ValueError, "exactly one"),
        (lambda: sample_size("poisson", 1, 1e-12), ValueError, "stays above"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
