import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from steinbound.prior import binomial, impact, normal_mean
from tests.prior import modes, twin
from tests.prior.cases import EXPECTED, bernoulli
from tests.prior.test_conjugate import figures, priors

LINE = (-math.inf, math.inf)


def bell(mean=1.0, sd=1.0):
    return lambda t: -0.5 * ((t - mean) / sd) ** 2


def box(low, high):
    return lambda t: np.where((low < t) & (t < high), 0.0, -np.inf)


def assert_within_error(result, exact, most_error):
    assert figures(result) == pytest.approx(figures(exact), rel=0, abs=result.error + exact.error)
    assert result.error < most_error * exact.distance


@pytest.mark.parametrize(
    ("mean", "sd", "prior", "most_error"),
    [
        (1, 0.3, (0, 1), 1e-8),
        (1e6, 1e-3, (1e6, 1), 1e-8),
        (1e9, 1e-3, (1e9 + 1e-3, 1e-2), 1e-4),
        (0, 1e-12, (0, 1e-11), 1e-8),
        (-1e30, 1e25, (0, 1e30), 1e-8),
        (0, 1e12, (1, 1e13), 1e-8),
        (0, 1, (100, 1), 1e-8),
        (0, 1, (1e6, 1), 1e-4),
        (0, 1, (3, 1e-6), 1e-5),
        (0, 1, (0, 1e5), 1e-8),
    ],
)
def test_it_finds_narrow_wide_and_distant_posteriors(mean, sd, prior, most_error):
    result = impact(bell(mean, sd), bell(*prior), LINE)
    exact = normal_mean(mean, 1, prior, std=sd)
    assert_within_error(result, exact, most_error)
    assert result.posterior_sd == pytest.approx(exact.posterior_sd, rel=most_error)


@settings(max_examples=60)
@given(st.integers(0, 1000), st.integers(0, 1000), priors)
def test_the_error_estimate_covers_the_error(x, failures, prior):
    result = impact(bernoulli(x, x + failures), stats.beta(*prior), (0, 1))
    exact = binomial(x, x + failures, prior)
    assert figures(result) == pytest.approx(figures(exact), rel=0, abs=result.error + exact.error)
    assert result.lower <= result.distance <= result.upper + result.error


@pytest.mark.parametrize("x", [0, 10])
@pytest.mark.parametrize("shape", [0.5, 0.01])
def test_a_pole_at_an_end(x, shape):
    result = impact(bernoulli(x, 10), stats.beta(shape, shape), (0, 1))
    assert_within_error(result, binomial(x, 10, (shape, shape)), 1e-5)


def test_a_likelihood_that_has_lost_digits():
    result = impact(bernoulli(3e11, 1e12), stats.beta(2, 5), (0, 1))
    assert_within_error(result, binomial(3e11, 1e12, (2, 5)), 1e-3)
    single = impact(lambda t: bell()(t.astype("f4")), lambda t: bell(0)(t.astype("f4")), LINE)
    assert_within_error(single, normal_mean(1, 1, (0, 1), std=1), 1e-4)


@pytest.mark.parametrize(("low", "high"), [(0.2, 0.6), (0, 0.5)])
def test_jumps_that_nobody_declared(low, high):
    result = impact(bernoulli(3, 10), box(low, high), (0, 1))
    expected = EXPECTED[f"Bin n=10 x=3 Uniform({low},{high})"]
    assert figures(result) == pytest.approx(tuple(expected.values()), rel=1e-9)


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_priors_of_random_kinks_and_jumps(seed):
    rng = np.random.default_rng(seed)
    cuts = np.sort(rng.normal(size=rng.integers(1, 6)) * 1.5)
    levels, slopes = rng.normal(size=(2, cuts.size + 1)) * 10 ** rng.uniform(-5, 0, (2, 1))
    mean, sd = rng.normal() * 10 ** rng.uniform(-1, 4), 10 ** rng.uniform(-2, 2)

    def log_prior(t):
        piece = np.searchsorted(cuts, z := (t - mean) / sd)
        return levels[piece] + slopes[piece] * z

    # Each piece is a shifted normal, and the baseline's kernel is its variance.
    ends = np.concatenate([[-np.inf], cuts, [np.inf]])
    masses = np.exp(levels + slopes**2 / 2)
    masses *= special.ndtr(ends[1:] - slopes) - special.ndtr(ends[:-1] - slopes)
    jumps = np.exp(levels[:-1] + slopes[:-1] * cuts)
    jumps *= abs(np.expm1(np.diff(levels) + np.diff(slopes) * cuts))
    exact = sd * (masses @ abs(slopes) + stats.norm.pdf(cuts) @ jumps) / masses.sum()
    result = impact(bell(mean, sd), log_prior, LINE)
    assert result.upper == pytest.approx(exact, rel=0, abs=result.error)
    assert result.lower <= result.distance <= result.upper + result.error
    assert result.error < 1e-6 * exact


def test_a_kink():
    # The slope of a Laplace prior is ±1 and a normal's kernel is its variance.
    assert impact(bell(), lambda t: -abs(t - 0.3), LINE).upper == pytest.approx(1, rel=1e-9)


def test_a_small_jump_against_the_trend_adds_to_the_bound():
    smooth = impact(bell(0), lambda t: t, LINE)
    stepped = impact(bell(0), lambda t: t - 1e-6 * (t > 0.7), LINE)
    assert smooth.upper - smooth.lower == pytest.approx(0, abs=1e-14)
    assert stepped.upper - stepped.lower == pytest.approx(2e-6 * stats.norm(1).pdf(0.7), rel=1e-3)


def test_a_turn_where_the_baseline_underflows():
    result = impact(bell(0), lambda t: np.where(t > 60, -60 * (t - 60), 120 * (t - 60)), LINE)
    # The baseline's kernel is 1, so U = E2 |l'|.
    below, above = (special.erfcx(slope / math.sqrt(2)) for slope in (60, 120))
    assert result.upper == pytest.approx((120 * below + 60 * above) / (below + above), rel=1e-8)


@pytest.mark.parametrize(
    ("log_likelihood", "log_prior"),
    [
        (bell(), lambda t: np.sin(np.floor(2 * t))),
        (bell(), lambda t: np.sin(5 * t)),
        (bell(), lambda t: np.where(abs(t) < 0.5, -np.inf, -abs(t))),
        (lambda t: np.where(t > 0.25, -2 * t, -np.inf), stats.cauchy(1).logpdf),
        (lambda t: -np.abs(t[:, None] - [0.1, 0.7, 2.2]).sum(axis=1), stats.t(3).logpdf),
    ],
)
def test_rough_models_against_a_fine_grid(log_likelihood, log_prior):
    coarse, fine = (
        np.array(twin.on_grid(log_likelihood, log_prior, np.arange(-16, 16, step)))
        for step in (2.0**-12, 2.0**-13)
    )
    # At a jump the grid's error is proportional to its step.
    expected = tuple(2 * fine - coarse)
    assert figures(impact(log_likelihood, log_prior, LINE)) == pytest.approx(expected, rel=1e-6)


def test_points_lead_to_further_modes():
    def two_modes(t):
        return np.logaddexp(bell(100, 0.01)(t), bell(103, 0.01)(t))

    result = impact(two_modes, stats.norm(100, 3), LINE, points=[100.1, 102.7])
    expected = twin.on_grid(two_modes, bell(100, 3), np.linspace(99, 104, 200_001))
    assert figures(result) == pytest.approx(expected, rel=1e-7)


def test_a_law_leads_to_its_own_mass():
    assert impact(bell(), stats.uniform(1.5, 1e-6), LINE).posterior_mean == pytest.approx(1.5000005)


def test_new_style_laws():
    assert_within_error(
        impact(bell(), stats.Normal(), LINE), normal_mean(1, 1, (0, 1), std=1), 1e-8
    )


def test_two_priors():
    result = impact(bernoulli(3, 10), stats.beta(2, 5), (0, 1), baseline=stats.beta(0.5, 0.5))
    assert_within_error(result, binomial(3, 10, (2, 5), baseline="jeffreys"), 1e-8)


def test_supports_may_nest_either_way_or_not_at_all():
    likelihood = bernoulli(3, 10)
    inner_first = impact(likelihood, lambda t: 0, (0, 1), baseline=box(0.2, 0.6))
    assert_within_error(inner_first, impact(likelihood, box(0.2, 0.6), (0, 1)), 1e-8)
    crossed = impact(likelihood, box(0.2, 0.6), (0, 1), baseline=box(0.3, 0.8))
    assert crossed.upper == math.inf
    assert "upper=inf (no bound)" in repr(crossed)


def test_a_prior_with_a_pole_inside_has_a_distance_but_no_bound():
    result = impact(bell(0), lambda t: -0.5 * np.log(abs(t)), LINE)
    # θ² / 2 is Gamma(1/4) in place of Gamma(1/2), and the CDFs cross only at 0.
    exact = math.sqrt(2) * (1 / math.gamma(0.5) - math.gamma(0.75) / math.gamma(0.25))
    assert result.distance == pytest.approx(exact, rel=1e-8)
    assert result.upper == math.inf


def test_a_flat_prior_changes_nothing():
    assert figures(impact(bell(), lambda t: 0, LINE)) == (0, 0, 0)


def test_nan_far_from_the_mass_does_no_harm():
    def naive(t):
        p = special.expit(t)
        return sum(y * np.log(p) + (1 - y) * np.log(1 - p) for y in [1] * 3 + [0] * 7)

    stable = impact(lambda t: 3 * t - 10 * np.logaddexp(0, t), stats.norm(), LINE)
    assert_within_error(impact(naive, stats.norm(), LINE), stable, 1e-8)


def test_a_function_may_change_its_argument():
    def in_place(t):
        t -= 1
        return -t * t / 2

    assert impact(in_place, bell(0), LINE) == impact(bell(), bell(0), LINE)


@pytest.mark.parametrize(
    ("log_likelihood", "log_prior", "support", "message"),
    [
        (bernoulli(0, 9), bernoulli(-1, -2), (0, 1), "^the posterior is improper: towards 0"),
        (bernoulli(9, 9), bernoulli(-1, -2), (0, 1), "^the posterior is improper: towards 1"),
        (bell(20), lambda t: -np.log(t), (0, math.inf), "^the posterior is improper: towards 0"),
        (lambda t: 0, stats.norm(), LINE, "flat-prior posterior is improper"),
        (lambda t: -np.logaddexp(0, -t), stats.norm(), LINE, "improper: .* towards inf"),
        (lambda t: np.logaddexp(-t * t, -100), stats.norm(), LINE, "improper"),
        (lambda t: t - np.log(1 + np.exp(t)), stats.norm(), LINE, "overflows near 709.*improper"),
        (stats.cauchy(3).logpdf, stats.norm(), LINE, "flat-prior posterior has no mean"),
        (bell(), np.log, LINE, "log_prior is NaN at -"),
        (bell(), lambda t: t * np.nan, LINE, "log_prior is NaN"),
        (lambda t: t * np.nan, bell(), LINE, "log_likelihood is NaN"),
        (bell(), lambda t: np.where(t > 0, np.inf, 0), LINE, "log_prior is infinite"),
        (bell(), box(1.5, 1.5000001), LINE, "zero at every point .* points"),
        (bell(), lambda t: np.sin(1e6 * t), LINE, "has not converged"),
        (bell(1e15, 1e-3), bell(0, 1e15), LINE, "too narrow for float64"),
        (lambda t: bell()(t).sum(), bell(), LINE, r"log_likelihood returned shape \(\)"),
        (bell(), bell(), (1, 0), "support must be a pair"),
        (bell(), bell(), (0, math.nan), "support must be a pair"),
    ],
)
def test_errors_name_the_cause(log_likelihood, log_prior, support, message):
    with pytest.raises(ValueError, match=message):
        impact(log_likelihood, log_prior, support)


def test_bad_points_and_functions():
    with pytest.raises(ValueError, match=r"points has 2\.0, which is not in the support"):
        impact(bell(), bell(), (0, 1), points=[2])
    with pytest.raises(ValueError, match="points must have at most 1,000 entries"):
        impact(bell(), bell(), LINE, points=np.arange(1001))
    with pytest.raises(TypeError, match="log_prior must be callable, not str"):
        impact(bell(), "jeffreys", LINE)
    with pytest.raises(TypeError, match=r"np\.vectorize"):
        impact(math.cos, bell(), LINE)


def test_a_second_mode_that_nobody_pointed_to():
    def two_modes(t):
        return np.logaddexp(bell(3, 0.1)(t), bell(7, 0.1)(t))

    expected = twin.on_grid(two_modes, bell(3, 4), np.linspace(1.5, 8.5, 200_001))
    assert figures(impact(two_modes, bell(3, 4), LINE)) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("shape", modes.SHAPES)
@pytest.mark.parametrize("widths", [1, 30])
def test_modes_up_to_200_deviations_apart(rng, shape, widths):
    for peaks in (2, 3) * 4:
        arguments, grid = modes.random_case(rng, peaks, shape, widths)
        found = impact(*arguments)
        # The grid's steps are 0.6% of the distance from a peak.
        assert found.distance == pytest.approx(
            modes.distance_on_grid(*arguments[:2], grid), rel=1e-3
        )
        assert found.distance <= found.upper + found.error


@pytest.mark.parametrize("mean", [11, 37, 150])
def test_a_mode_beside_a_pole(mean):
    def log_likelihood(t):
        return np.logaddexp(stats.gamma.logpdf(t, 0.5), stats.norm.logpdf(t, mean, mean / 200))

    found = impact(log_likelihood, lambda t: 0, (0, math.inf))
    assert found.baseline_mean == pytest.approx((0.5 + mean) / 2, rel=1e-9)


def test_a_prior_that_underflows_under_the_posterior():
    assert normal_mean(600, 10, stats.laplace(), std=1).distance == pytest.approx(0.1, rel=1e-9)
    for prior in (stats.laplace(), lambda t: np.log(np.exp(-abs(t)))):
        with pytest.raises(ValueError, match=r"prior underflows near 74\d"):
            normal_mean(1000, 10, prior, std=1)


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_sizes_past_the_limit(size):
    with pytest.raises(ValueError, match="1e-140 and 1e140"):
        impact(bell(size, size), bell(0, size), LINE)


@pytest.mark.parametrize("width", [1e-3, 1e-8])
@pytest.mark.parametrize(("mle", "places"), [(2, [2.5]), (2, [-1.7, 0.9, 4.2]), (3.3, [-1.7])])
def test_a_law_shows_its_spikes_wherever_they_are(mle, places, width):
    centres, sds = np.array([0, *places]), np.array([10] + [width] * len(places))
    shares = np.array([1 - 0.05 * len(places)] + [0.05] * len(places))
    parts = [stats.Normal(mu=mu, sigma=sd) for mu, sd in zip(centres, sds, strict=True)]
    found = impact(lambda t: -((t - mle) ** 2) / 2, stats.Mixture(parts, weights=shares), (-50, 50))
    weights = shares * stats.norm.pdf(mle, centres, np.hypot(1, sds))
    mean = np.average((centres + mle * sds**2) / (1 + sds**2), weights=weights)
    assert found.posterior_mean == pytest.approx(mean, abs=1e-7)
    assert found.lower <= found.distance + found.error <= found.upper + 2 * found.error


@pytest.mark.parametrize("place", np.linspace(-3.9, 3.7, 12))
def test_a_function_shows_a_spike_of_a_hundredth_of_the_posterior(place):
    def prior(t):
        return np.logaddexp(stats.norm.logpdf(t, 0, 10), stats.norm.logpdf(t, place, 0.01) - 3)

    weight = stats.norm.pdf(place, 0, np.hypot(1, 0.01)) * np.exp(-3)
    share = weight / (weight + stats.norm.pdf(0, 0, np.hypot(1, 10)))
    found = impact(bell(0, 1), prior, LINE)
    assert found.posterior_mean == pytest.approx(share * place / (1 + 0.01**2), abs=1e-8)


def comb(teeth):
    """Half a wide normal law and half narrow ones, with its posterior mean under `bell(0, 1)`."""
    centres = np.append(0, np.random.default_rng(teeth).uniform(-3, 5, teeth))
    sds, shares = np.array([10] + [1e-6] * teeth), np.array([0.5] + [0.5 / teeth] * teeth)

    class Comb(stats.rv_continuous):
        def _pdf(self, x):
            return np.exp(-(((x[..., None] - centres) / sds) ** 2) / 2) @ (shares / sds) / root

        def _cdf(self, x):
            return special.ndtr((x[..., None] - centres) / sds) @ shares

    root = np.sqrt(2 * np.pi)
    weights = shares * stats.norm.pdf(centres, 0, np.hypot(1, sds))
    return Comb()(), np.average(centres / (1 + sds**2), weights=weights)


def test_a_law_with_hundreds_of_spikes():
    law, mean = comb(200)
    assert impact(bell(0, 1), law, (-50, 50)).posterior_mean == pytest.approx(mean, abs=1e-7)


def test_a_law_with_more_spikes_than_the_panels_allow(monkeypatch):
    monkeypatch.setattr("steinbound._laws.density.mesh.MAX_PANELS", 5000)
    with pytest.raises(ValueError, match="too many spikes"):
        impact(bell(0, 1), comb(200)[0], (-50, 50))
