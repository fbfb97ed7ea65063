import math
import pickle

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from steinbound.prior import binomial, exponential, normal_mean, normal_variance, poisson
from tests.prior import twin
from tests.prior.cases import CALLS, EXPECTED

hyperparameters = st.floats(-3, 3).map(lambda exponent: 10**exponent)
priors = st.tuples(hyperparameters, hyperparameters)


def figures(result):
    return result.lower, result.distance, result.upper


@pytest.mark.parametrize("case", EXPECTED)
def test_reference_values(case):
    result = CALLS[case]()
    for name, expected in EXPECTED[case].items():
        # The table has ten digits or more.
        assert getattr(result, name) == pytest.approx(expected, rel=1e-9, abs=0), name


@settings(max_examples=60)
@given(
    st.sampled_from(["binomial", "poisson", "variance"]),
    st.integers(0, 300),
    st.integers(3, 300),
    priors,
    priors,
    st.booleans(),
)
def test_two_priors_against_closed_forms_in_sixty_digits(model, x, n, prior, baseline, close):
    if close:
        baseline = (prior[0] * (1 + 1e-7), prior[1] * (1 + 2e-7))
    call, law = {
        "binomial": (
            lambda *p, **k: binomial(x, x + n, *p, **k),
            lambda a, b: twin.Beta(x + a, n + b),
        ),
        "poisson": (lambda *p, **k: poisson(x, n, *p, **k), lambda a, b: twin.Gamma(x + a, n + b)),
        "variance": (
            lambda *p, **k: normal_variance(x + 1, n, *p, **k),
            lambda a, b: twin.InverseGamma(n / 2 + a, (x + 1) / 2 + b),
        ),
    }[model]
    result = call(prior, baseline=baseline)
    with mp.workdps(twin.DIGITS):
        first, second = (law(*map(mp.mpf, pair)) for pair in (baseline, prior))
        lower, distance, upper = twin.conjugate(first, second)
        upper = min(upper, float(twin.closed_form_upper(second, first)))
    assert figures(result) == pytest.approx((lower, distance, upper), rel=0, abs=result.error)
    assert figures(call(baseline, baseline=prior)) == pytest.approx(
        figures(result), rel=0, abs=result.error
    )


@pytest.mark.parametrize("n", [5, 6, 7])
def test_heavy_tails_of_a_variance(n):
    result = normal_variance(30, n, (1, 1))
    with mp.workdps(twin.DIGITS):
        half = mp.mpf(n) / 2
        expected = twin.conjugate(twin.InverseGamma(half - 1, 15), twin.InverseGamma(half + 1, 16))
    assert figures(result) == pytest.approx(expected, rel=0, abs=result.error)


@given(st.integers(0, 2**52), st.floats(0, 1), priors)
def test_the_bounds_are_in_order_at_any_n(n, share, prior):
    result = binomial(int(n * share), n, prior)
    assert result.lower <= result.distance <= result.upper <= result.closed_form + result.error


@settings(max_examples=50)
@given(st.integers(0, 10**6), priors, priors, priors)
def test_triangle_inequality(total, a, b, c):
    ab, bc, ac = (poisson(total, 40, p, baseline=q) for p, q in [(a, b), (b, c), (a, c)])
    assert ac.distance <= ab.distance + bc.distance + ab.error + bc.error + ac.error


@given(st.floats(-1e3, 1e3), hyperparameters, st.floats(-1e3, 1e3), hyperparameters)
def test_normal_mean_against_the_folded_normal(mean, std, centre, spread):
    result = normal_mean(mean, 1, (centre, spread), std=std)
    with mp.workdps(twin.DIGITS):
        shrink = 1 / (1 + (mp.mpf(spread) / std) ** 2)
        shift, narrowing = shrink * (mp.mpf(centre) - mean), std * (1 - mp.sqrt(1 - shrink))
        z = shift / narrowing
        exact = narrowing * (2 * mp.npdf(z) + z * (2 * mp.ncdf(z) - 1))
    assert result.distance == pytest.approx(float(exact), rel=0, abs=result.error)


@pytest.mark.parametrize(
    ("result", "baseline", "posterior"),
    [
        (binomial(3, 10, (2, 5)), stats.beta(4, 8), stats.beta(5, 12)),
        (poisson(7, 2.5, "jeffreys"), stats.gamma(8, scale=0.4), stats.gamma(7.5, scale=0.4)),
        (exponential(30, 12, "Jeffreys"), stats.gamma(13, 0, 1 / 30), stats.gamma(12, 0, 1 / 30)),
        (normal_mean(1, 4, (0, 1), std=2), stats.norm(1), stats.norm(0.5, 0.5**0.5)),
        (normal_variance(30, 20, (3, 5)), stats.invgamma(9, 0, 15), stats.invgamma(13, 0, 20)),
    ],
)
def test_the_posteriors_are_scipys(result, baseline, posterior):
    assert result.posterior_sd == pytest.approx(posterior.std())
    assert result.posterior_mean == pytest.approx(posterior.mean())
    assert result.baseline_mean == pytest.approx(baseline.mean())
    restored = pickle.loads(pickle.dumps(result))
    assert restored == result
    for (points, density), law in zip(restored.curves(), (baseline, posterior), strict=True):
        np.testing.assert_allclose(density, law.pdf(points), rtol=1e-9)
        assert 0.999 <= law.cdf(points[-1]) - law.cdf(points[0]) < 0.9999


@pytest.mark.parametrize(
    ("call", "pair", "law", "baseline"),
    [
        (lambda *p, **k: binomial(10, 10, *p, **k), (0.5, 0.5), stats.beta(0.5, 0.5), (2, 5)),
        (lambda *p, **k: binomial(3e11, 1e12, *p, **k), (2, 5), stats.beta(2, 5), "haldane"),
        (lambda *p, **k: poisson(0, 1e12, *p, **k), (0.5, 1), stats.gamma(0.5), (2, 2)),
        (lambda *p, **k: exponential(30, 12, *p, **k), (3, 4), stats.gamma(3, 0, 0.25), "jeffreys"),
        (
            lambda *p, **k: normal_mean(1e6, 9, *p, std=2, **k),
            (0, 1e3),
            stats.norm(0, 1e3),
            (5, 9e2),
        ),
        (lambda *p, **k: normal_variance(30, 5, *p, **k), (1, 2), stats.invgamma(1, 0, 2), (3, 5)),
    ],
)
def test_a_scipy_law_gives_what_its_hyperparameters_do(call, pair, law, baseline):
    for options in ({}, {"baseline": baseline}):
        exact, numerical = call(pair, **options), call(law, **options)
        assert figures(numerical) == pytest.approx(figures(exact), rel=0, abs=numerical.error)
        assert numerical.error < 1e-5 * exact.distance


def test_the_same_prior_twice_changes_nothing():
    assert figures(binomial(3, 10, "flat")) == (0, 0, 0)
    assert figures(poisson(3, 10, (2, 2), baseline=(2, 2))) == (0, 0, 0)


def test_only_a_beta_prior_against_a_flat_one_has_a_closed_form():
    assert binomial(3, 10, (2, 5), baseline="jeffreys").closed_form is None
    assert binomial(3, 10, stats.uniform(0.2, 0.4)).closed_form is None
    assert poisson(3, 10, (2, 5)).closed_form is None


def test_a_posterior_may_have_no_variance():
    assert normal_variance(3, 3, (0.25, 1), baseline=(1, 1)).posterior_sd == math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: binomial(11, 10, "jeffreys"), "successes is 11, which is more than the 10 trials"),
        (lambda: binomial(-1, 10, "jeffreys"), "successes must be at least 0"),
        (lambda: binomial(2.5, 10, "jeffreys"), "successes must be a whole number"),
        (lambda: binomial(1, 10**17, "jeffreys"), "trials must be at most"),
        (lambda: binomial(0, 10, "haldane"), "the posterior is improper with no successes"),
        (lambda: binomial(9, 9, (1, 1), baseline="haldane"), "baseline .* improper with no fail"),
        (lambda: binomial(3, 10, (2, -1)), "prior's b must not be negative, but is -1"),
        (lambda: binomial(3, 10, (math.nan, 1)), "prior's a must be finite"),
        (lambda: binomial(3, 10, "jefreys"), "prior must be one of 'flat', 'jeffreys', 'haldane'"),
        (lambda: binomial(3, 10, stats.binom(3, 0.5)), "prior must be a continuous law"),
        (lambda: binomial(3, 10, stats.uniform(2, 1)), "the posterior is zero at every point"),
        (lambda: poisson(0, 10, (0, 1)), "improper with no events"),
        (lambda: poisson(3, 0, (1, 1)), "n must be positive"),
        (lambda: exponential(-3, 2, (1, 1)), "total must be positive"),
        (lambda: normal_mean(0, 3, (0, 0), std=1), "the prior's std must be positive"),
        (lambda: normal_mean(0, 3, (0, 1), std=1e-200), "beyond float64's range"),
        (lambda: normal_variance(3, 9, (1, 1e300)), "beyond float64's range"),
        (lambda: normal_variance(3, 4, (1, 1)), "the flat-prior posterior has no mean with n = 4"),
        (lambda: normal_variance(3, 2, (1, 1)), "the flat-prior posterior is improper with n = 2"),
        (lambda: normal_variance(3, 2, (0.01, 1), baseline=(1, 1)), "too heavy a tail"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("prior", [2.0, (1, 2, 3), None, {"a": 1, "b": 2}])
def test_a_prior_of_the_wrong_kind(prior):
    with pytest.raises(TypeError, match=r"prior must be a pair \(a, b\), a SciPy law or one of"):
        binomial(3, 10, prior)
