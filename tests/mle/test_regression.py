import itertools
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import optimize, special, stats

from steinbound._core import mle as _core
from steinbound.mle import regression
from tests.mle import twin

DOSES = np.array([[1.0, -1], [1, 0], [1, 1]])


def simulate(rng, model, n, d):
    design = np.c_[np.ones(n), rng.normal(size=(n, d - 1))]
    eta = design @ rng.normal(0, 0.5, d)
    return design, rng.binomial(1, special.expit(eta)) if model == "logistic" else rng.poisson(
        np.exp(eta)
    )


def test_the_reference_value():
    found = regression(DOSES, [3, 5, 7], "logistic", trials=10, scale=2.5)
    assert found.threshold - math.log(0.05) == pytest.approx(-22.822590, abs=5e-7)
    assert (found.low[1], found.high[1]) == pytest.approx((-0.833647, 2.983168), abs=5e-7)
    rows = regression(
        np.repeat(DOSES, 10, axis=0), (np.arange(10) < [[3], [5], [7]]).ravel(), "logistic"
    )
    assert np.r_[rows.low, rows.high] == pytest.approx(np.r_[found.low, found.high], abs=1e-8)


@pytest.mark.parametrize("model", ["logistic", "poisson"])
@pytest.mark.parametrize(("n", "scale"), [(25, 2.5), (25, 0.01), (9000, 2.5)])
def test_each_limit_is_where_the_profile_meets_the_threshold(rng, model, n, scale):
    design, y = simulate(rng, model, n, 3)
    found = regression(design, y, model, scale=scale)
    mean = (special.expit if model == "logistic" else np.exp)(design @ found.estimate)
    assert design.T @ (y - mean) == pytest.approx(0, abs=1e-9)
    weights = mean * (1 - mean) if model == "logistic" else mean
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ (design * weights[:, None]))))
    assert found.wald_high - found.estimate == pytest.approx(special.ndtri(0.975) * errors)
    for column, ends in itertools.product((0, 2), (found.low, found.high)):
        value = twin.profile(design, y, 1, model, found.estimate + 0.01, column, ends[column])
        assert found.threshold - 1e-6 < value <= found.threshold + 1e-9


@pytest.mark.parametrize(("model", "y"), [("logistic", [1, 3, 2]), ("poisson", [1, 0, 9])])
@pytest.mark.parametrize("scale", [0.3, 2.5])
def test_the_threshold_is_below_the_mixed_likelihood(model, y, scale):
    z = np.linspace(-8, 8, 401)
    grid = scale * np.stack(np.meshgrid(z, z)).reshape(2, -1)
    eta = (DOSES @ grid).T
    values = (y * eta - 4 * (np.logaddexp(0, eta) if model == "logistic" else np.exp(eta))).sum(
        axis=1
    )
    mixed = special.logsumexp(values + stats.norm.logpdf(grid / scale).sum(axis=0)) + 2 * math.log(
        0.04
    )
    found = regression(DOSES, y, model, trials=4, scale=scale).threshold - math.log(0.05)
    assert mixed - 1 < found <= mixed


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_many_coefficients(rng, model):
    design, y = simulate(rng, model, 300, 20)
    found = regression(design, y, model)
    for column, ends in itertools.product((0, 19), (found.low, found.high)):
        value = twin.profile(design, y, 1, model, found.estimate, column, ends[column])
        assert found.threshold - 1e-6 < value <= found.threshold + 1e-9


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_the_kernel_at_every_length(isa, rng, model):
    design, y = simulate(rng, model, 1100, 6)
    trials, beta = 1.0 + rng.integers(0, 3, 1100), rng.normal(0, 2, 6)
    eta = design @ beta
    mean = trials * (special.expit(eta) if model == "logistic" else np.exp(eta))
    weights = mean * special.expit(-eta) if model == "logistic" else mean
    for n in [*range(40), *range(500, 530), *range(1020, 1040)]:
        rows = design[:n]
        value, gradient, information = _core.evaluate(
            rows.T, y[:n], trials[:n], model == "logistic", beta, True
        )
        assert value == pytest.approx(
            twin.log_likelihood(rows, y[:n], trials[:n], model, beta), rel=1e-13
        )
        size = 1e-14 * (mean[:n].sum() + n)
        assert gradient == pytest.approx(rows.T @ (y - mean)[:n], abs=4 * size)
        assert information == pytest.approx(rows.T @ (rows * weights[:n, None]), abs=16 * size)


def is_separated(design, y, trials):
    """By a linear programme: is there a direction along which no row's likelihood falls?"""
    rows = np.r_[design[y > 0], -design[y < trials]]
    return (
        optimize.linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1)).fun < -1e-7
    )


@pytest.mark.parametrize(("model", "most"), [("logistic", 4), ("poisson", 6)])
def test_coverage_by_enumeration(model, most):
    """A refusal claims nothing, so it does not miss. Counts beyond `most` are taken to miss."""
    betas = [np.array(beta) for beta in itertools.product((-6, -1, -0.5), (-0.7, 0, 0.4))]
    trials = most if model == "logistic" else 1
    covered = np.zeros(len(betas))
    for y in map(np.array, itertools.product(range(most + 1), repeat=3)):
        if is_separated(DOSES, y, most if model == "logistic" else np.inf):
            with pytest.raises(ValueError, match="separated"):
                regression(DOSES, y, model, trials=trials)
            inside = [True] * len(betas)
        else:
            found = regression(DOSES, y, model, trials=trials, scale=0.5, confidence_level=0.6)
            inside = [beta in found for beta in betas]
            boxed = [all(found.low <= beta) and all(beta <= found.high) for beta in betas]
            assert all(np.greater_equal(boxed, inside))
            assert np.isfinite(found.high - found.low).all()
        eta = np.array(betas) @ DOSES.T
        chances = (
            stats.binom.pmf(y, most, special.expit(eta))
            if model == "logistic"
            else stats.poisson.pmf(y, np.exp(eta))
        )
        covered += chances.prod(axis=1) * inside
    assert 0.6 <= covered.min() < 0.99


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_small_awkward_designs_are_solved_or_truly_separated(rng, model):
    for _ in range(60):
        n, d = rng.integers(6, 16), rng.integers(2, 5)
        design = np.c_[np.ones(n), rng.standard_cauchy((n, d - 1))]
        y = rng.integers(0, 2, n) * (1 if model == "logistic" else rng.integers(1, 30, n))
        if is_separated(design, y, 1 if model == "logistic" else np.inf):
            with pytest.raises(ValueError, match="separated"):
                regression(design, y, model)
        else:
            found = regression(design, y, model)
            assert np.isfinite(found.high - found.low).all()
            assert all(found.low < found.wald_low) or any(found.high > found.wald_high)
            assert found.estimate in found


def test_a_badly_scaled_design(rng):
    year = np.arange(1875.0, 1895).repeat(10)
    y = rng.poisson(0.6, year.size)
    raw = regression(np.c_[year**0, year, year**2], y, "poisson")
    centred = regression(np.c_[year**0, year - 1885, (year - 1885) ** 2], y, "poisson")
    assert raw.estimate[2] == pytest.approx(centred.estimate[2], rel=1e-7)
    assert raw.low[2] < raw.wald_low[2] == pytest.approx(centred.wald_low[2], rel=1e-7)
    assert np.isfinite(raw.high - raw.low).all()


def test_huge_counts():
    found = regression(DOSES, [1e12, 2e12, 4e12], "poisson", scale=30)
    assert found.estimate == pytest.approx(np.log([2e12, 2]), rel=1e-13)
    assert 2 < (found.high - found.low)[1] / (found.wald_high - found.wald_low)[1] < 6


def test_frames_masks_and_missing_values(rng):
    design, y = simulate(rng, "poisson", 40, 2)
    expected = regression(design[2:], y[2:], "poisson")
    frame = pd.DataFrame(design)
    frame.iloc[0, 1] = np.nan
    hidden = np.ma.array(y, mask=np.arange(40) == 1)
    with pytest.raises(ValueError, match=r"design has NaN at position \(0, 1\)"):
        regression(frame, hidden, "poisson")
    found = regression(frame, hidden, "poisson", nan_policy="omit")
    assert found.n == 38
    assert found.low == pytest.approx(expected.low)


@pytest.mark.parametrize(
    ("design", "y", "options", "message"),
    [
        (DOSES[:, [0, 1, 1]], [0, 1, 0], {}, "singular: column 2"),
        (DOSES * [1, 0], [0, 1, 0], {}, "singular: column 1"),
        (DOSES.T, [0, 1], {}, "3 columns but only 2 rows"),
        (DOSES, [0, 1, 2], {"trials": 2}, r"separated.*columns \[1\]"),
        (DOSES, [0, 2, 0], {}, "y has 2 at position 1"),
        (DOSES, [0, 0.5, 0], {}, "y has 0.5 at position 1"),
        (DOSES, [0, 1], {}, r"y has 2 entries but design has 3"),
        (DOSES, [0, 1, 0], {"trials": [1, 1.5, 1]}, "trials has 1.5"),
        (np.where(DOSES, DOSES, np.inf), [0, 1, 0], {}, "design has inf at position"),
        (DOSES[:, 1], [0, 1, 0], {}, "must be a matrix"),
        (np.ones((3, 201)), [0, 1, 0], {}, "1 to 200 columns"),
        (DOSES, [0, 1, 0], {"scale": 0}, "scale must be positive"),
        (DOSES, [0, 1, 0], {"confidence_level": 1}, "confidence_level"),
    ],
)
def test_refusals(design, y, options, message):
    with pytest.raises(ValueError, match=message):
        regression(design, y, "logistic", **options)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_frame_keeps_its_names(frame):
    columns = {"one": [1, 1, 1], "<dose>\x1b": [-1, 0, 1]}
    found = regression(frame(columns), [3, 5, 7], "logistic", trials=10)
    assert found.names == tuple(columns)
    assert str(found).splitlines()[3].split() == [
        r"<dose>\x1b",
        *(
            f"{x[1]:.5g}"
            for x in (found.estimate, found.low, found.high, found.wald_low, found.wald_high)
        ),
    ]
    assert "&lt;dose&gt;" in found._repr_html_()
    with pytest.raises(ValueError, match="column 'twice' is zero or a combination"):
        regression(frame(columns | {"twice": [2, 2, 2]}), [3, 5, 7], "poisson")


def test_a_design_of_many_slabs():
    """Rows that repeat are one row with many trials. Most slabs here are singular alone."""
    design, ones = np.c_[np.ones(4), [0, 1, 2, 3], [1, 0, 0, 1]], [9000, 21000, 30000, 41000]
    y = np.concatenate([np.arange(50_000) < k for k in ones])
    found = regression(np.repeat(design, 50_000, axis=0), y, "logistic")
    short = regression(design, ones, "logistic", trials=50_000)
    for name in "estimate", "low", "high", "wald_high":
        assert getattr(found, name) == pytest.approx(getattr(short, name), rel=1e-6)
