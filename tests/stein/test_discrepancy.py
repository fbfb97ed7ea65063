import tracemalloc

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import steinbound as sb
from steinbound._core import discrepancy as core
from steinbound.stein import ksd, ksd_test, thin
from tests.interrupts import ctrl_c
from tests.prior import changes
from tests.stein import samplers, twin

CALLS = [ksd, lambda x, s, **options: ksd_test(x, s, rng=0, **options).pvalue]
CALLS += [lambda x, s, **options: tuple(thin(x, s, 5, **options))]


def test_the_kernel_is_the_stein_operator_applied_twice():
    x, s = [[0.3, -1.0], [1.1, 0.4]], [[0.5, 2.0], [-0.7, 0.1]]

    def base(*both):
        return (1 + (both[0] - both[2]) ** 2 + (both[1] - both[3]) ** 2) ** -0.5

    def kernel(a, b):
        def derivative(*along):
            return mpmath.diff(base, (*x[a], *x[b]), tuple(int(i in along) for i in range(4)))

        return sum(
            derivative(j, j + 2)
            + s[a][j] * derivative(j + 2)
            + s[b][j] * derivative(j)
            + s[a][j] * s[b][j] * derivative()
            for j in range(2)
        )

    square = sum(kernel(a, b) for a in range(2) for b in range(2)) / 4
    assert ksd(x, s, scale=1) == pytest.approx(float(square) ** 0.5, rel=1e-13)


def test_every_length(isa, rng):
    for n in [*range(1, 50), 255, 273]:
        x, s, p = *rng.normal(size=(2, n, 1 + n % 5)), rng.random(n)
        assert ksd(x, s, p, scale=1) == pytest.approx(twin.ksd(x, s, p), rel=1e-13), n


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize(("n", "d"), [(1100, 1), (300, 10), (70, 150)])
def test_agrees_with_the_twin_under_any_offset(rng, n, d, offset):
    units = 10.0 ** rng.integers(-5, 5, d)
    z = rng.normal(size=(n, d))
    x, s = (z + offset) * units, -z / units
    natural, given = twin.ksd(*twin.in_natural_units(x, s)), twin.ksd((x - x[0]) / units, -z)
    for isa in sb.simd.available():
        with sb.simd.use(isa):
            assert ksd(x, s) == pytest.approx(natural, rel=1e-12)
            assert ksd(x, s, scale=units) == pytest.approx(given, rel=1e-12)


RIDGE = np.array([[1, 1, 1], [0, 0.1, 0.1], [0, 0, 0.3]])


def on_a_ridge(x, s):
    return x @ RIDGE, s @ np.linalg.inv(RIDGE).T


@pytest.mark.parametrize("offset", [0, 1e7])
def test_a_correlated_target_agrees_with_the_twin(rng, offset):
    x, s = on_a_ridge(*(a[0] for a in samplers.student(rng, (1, 300, 3))))
    units = np.array([1e-9, -3, 1e9])
    x, s = (x + offset) * units, s / units
    expected = twin.ksd(*twin.in_natural_units(*twin.decorrelated(x, s)))
    assert ksd(x, s) == pytest.approx(expected, rel=1e-10)


def test_the_length_of_a_ridge_is_seen(rng):
    z = rng.normal(size=(20, 1000, 3))
    assert outcomes(*on_a_ridge(z, -z))[1] <= 0.15
    assert outcomes(*on_a_ridge(z * [1.3, 1, 1], -z * [1.3, 1, 1]))[1] >= 0.9
    chosen = thin(*on_a_ridge(z, -z), 100)
    np.testing.assert_allclose(z.reshape(-1, 3)[chosen].std(axis=0), 1, atol=0.12)


def test_coordinates_that_repeat_keep_their_own_axes(rng):
    x = rng.normal(size=(300, 1)) * [1, 2]
    for s in (-x, 0 * x):
        assert ksd(x, s) == pytest.approx(
            ksd(x, s, scale=core.natural_scales(x, s, np.ones(300) / 300))
        )


def test_clusters_that_lie_far_apart(isa, rng):
    z = rng.normal(size=(200, 3))
    x = z + 1e7 * rng.integers(2, size=(200, 1))
    assert ksd(x, -z, scale=1) == pytest.approx(twin.ksd(x, -z), rel=1e-10)


def test_the_sums_over_runs(isa, rng):
    x, s = rng.normal(size=(2, 301, 2))
    ends = [1, 18, 32, 200, 301]
    starts = [0, *ends[:-1]]
    expected = np.add.reduceat(np.add.reduceat(twin.stein_matrix(x, s), starts), starts, axis=1)
    found = core.Discrepancy(x, s, np.ones(301), np.ones(2)).run_sums(ends, 2)
    np.testing.assert_allclose(found.reshape(5, 5), expected.astype(float), rtol=1e-11)


def test_thinning_agrees_with_the_twin(isa, rng):
    x, s = (a[0] for a in samplers.student(rng, (1, 333, 3)))
    assert thin(x, s, 40).tolist() == twin.thin(*twin.in_natural_units(x, s), 40)
    assert thin(x, s, 40, scale=1).tolist() == twin.thin(x, s, 40)


@pytest.mark.parametrize("call", CALLS)
def test_units_offsets_and_workers_change_nothing(rng, call):
    z = rng.normal(size=(2500, 60))[:, : 60 if call is CALLS[2] else 3]
    units = np.resize([1e-150, -7.0, 1e150], z.shape[1])
    expected = call(z, -z)
    assert call(z, -z, workers=2) == expected
    assert call((z + 1000) * units, -z / units) == pytest.approx(expected, rel=1e-10)


def test_weights(rng):
    x, counts = rng.normal(size=(60, 2)), rng.integers(4, size=60)
    repeated = np.repeat(x, counts, axis=0)
    assert ksd(x, -x, counts * 1e307) == pytest.approx(ksd(repeated, -repeated), rel=1e-12)
    wide = 2 * rng.normal(size=2000)
    assert ksd(wide, -wide, np.exp(-3 * wide**2 / 8)) < ksd(wide, -wide) / 4


def test_a_column_of_log_weights(rng):
    x, logs = rng.normal(size=(2, 200))
    frame = pd.DataFrame({"x": x, ".chain": np.arange(200) % 2, ".log_weight": logs + 900})
    assert ksd(frame, -x) == pytest.approx(ksd(x, -x, np.exp(logs)), rel=1e-10)
    assert (thin(frame, -x, 9) == thin(x, -x, 9)).all()
    with pytest.raises(ValueError, match="given twice"):
        ksd(frame, -x, np.ones(200))
    with pytest.raises(ValueError, match="takes no weights"):
        ksd_test(frame, -x)


@pytest.mark.parametrize("call", CALLS[:2])
def test_every_shape_and_frame(rng, call):
    x = rng.normal(size=(4, 100, 2))
    expected = call(x, -x)
    chain, draw = np.indices((4, 100)).reshape(2, -1)
    frame = pd.DataFrame(x.reshape(-1, 2), columns=["a", "b"])
    frame = frame.assign(chain=chain, draw=draw, lp__=0.0).sample(frac=1, random_state=0)
    values = frame[["a", "b"]]
    for given in [
        (x.tolist(), np.negative),
        (np.asfortranarray(x).astype(">f8"), lambda y: np.negative(y, out=y)),
        (frame, -values.to_numpy()),
        (frame, lambda table: -table[["b", "lp__", "a"]]),
        (frame, -values.add_prefix("d_")),
        (pl.from_pandas(frame).lazy(), pl.from_pandas(-values)),
        (pa.Table.from_pandas(frame), -values),
    ]:
        assert call(*given) == pytest.approx(expected, rel=1e-12)
    column = x[0, :, 0]
    assert call(column, -column) == call(column[:, None], -column)


def test_thinning_gives_positions_in_the_input(rng):
    x = rng.normal(size=200)
    holed = np.insert(x, 0, np.nan)
    assert (thin(holed, -holed, 9, nan_policy="omit") == thin(x, -x, 9) + 1).all()
    frame = pd.DataFrame({"x": x, "chain": np.arange(200) % 2})
    assert (thin(frame, -x, 9) == thin(x, -x, 9)).all()


@pytest.mark.parametrize("start", [20, 1e4])
def test_thinning_drops_a_burn_in_and_beats_a_random_choice(rng, start):
    x = samplers.normal(rng, (1, 4000, 2), 0.5)[0][0]
    x[:1000] += np.geomspace(start, 8, 1000)[:, None]
    chosen = thin(x, -x, 100)
    assert chosen.min() >= 1000
    assert ksd(x[chosen], np.negative, scale=1) < ksd(x[1000::30], np.negative, scale=1) / 2
    assert stats.kstest(x[chosen, 0], "norm").statistic < 0.08


@pytest.mark.parametrize("start", [30, 1e3, 1e6])
@pytest.mark.parametrize("d", [1, 10])
def test_thinning_drops_a_burn_in_where_the_score_is_flat(rng, start, d):
    x = rng.standard_t(4, (2, 3000, d))
    x[1, :1000] += np.geomspace(start, 15, 1000)[:, None]
    chosen = thin(x, -5 * x / (4 + x * x), 100)
    assert not ((chosen >= 3000) & (chosen < 4000)).any()


def test_a_grid_and_an_earlier_mode_are_no_burn_in(rng):
    grid = np.linspace(-6, 6, 1001)
    assert stats.kstest(grid[thin(grid, -grid, 100)], "norm").statistic < 0.05
    z = rng.normal(size=2000)
    assert 10 < np.sum(thin(z + 20 * (np.arange(2000) < 600), -z, 100) < 600) < 90


def outcomes(x, score):
    """The shares of runs that are refused, and rejected."""
    found = []
    for run in zip(x, score, strict=True):
        try:
            found.append((False, ksd_test(*run, rng=0).rejected))
        except ValueError as error:
            if "too short for their memory" not in str(error) and "no p-value" not in str(error):
                raise
            found.append((True, False))
    return np.mean(found, axis=0).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("target", [samplers.normal, samplers.student, samplers.logistic])
@pytest.mark.parametrize("correlation", [0, 0.85])
def test_the_size(rng, target, correlation):
    refused, rejected = outcomes(*target(rng, (250, 1500, 2), correlation))
    assert refused <= 0.02
    assert 0.01 <= rejected <= 0.08


@pytest.mark.slow
def test_the_power(rng):
    assert outcomes(*samplers.langevin(rng, (100, 2000, 2)))[1] >= 0.9


@pytest.mark.slow
def test_many_short_chains_need_no_mixing(rng):
    x = samplers.normal(rng, (200 * 60, 5, 2), 0.99)[0].reshape(200, 60, 5, 2)
    assert sum(outcomes(x, -x)) <= 0.08
    assert outcomes(x[:20] + 1, -x[:20] - 1) == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("correlation", [0.95, 0.998])
def test_a_slow_direction_that_no_coordinate_shows(rng, correlation):
    x = rng.normal(size=(100, 1000, 10))
    x[..., :1] = samplers.normal(rng, (100, 1000, 1), correlation)[0]
    x = x @ np.linalg.qr(np.tri(10))[0].T
    refused, rejected = outcomes(x, -x)
    assert rejected <= 0.12
    assert (refused > 0.5) == (correlation > 0.99)


@pytest.mark.parametrize("shape", [(250, 8, 2), (2000, 2)])
def test_interleaved_chains_are_not_rejected(rng, shape):
    x = samplers.normal(rng, (20 * 8, 250, 2), 0.98)[0].reshape(20, 8, 250, 2)
    x = x.swapaxes(1, 2).reshape(20, *shape)
    assert outcomes(x, -x) == [1, 0]


def test_the_result(rng):
    x = rng.normal(size=(1000, 2))
    result = ksd_test(x, x, rng=1)
    assert (result.pvalue, result.rejected) == (0.001, True)
    assert result.statistic == pytest.approx(ksd(x, x), rel=1e-13)
    for text in (repr(result), str(result), result._repr_html_()):
        assert "cannot see the weights of modes" in text
    assert str(ksd_test(x, -x, rng=1)).startswith("Not rejected")


def test_eight_schools(real_data):
    def score(z):
        """For mu, log tau and the standardised effects, under N(0, 5) and half-Cauchy(5) priors."""
        mu, tau, effects = z[..., :1], np.exp(z[..., 1:2]), z[..., 2:]
        pulls = (changes.EFFECTS - mu - tau * effects) / changes.ERRORS**2
        of_tau = tau * np.vecdot(pulls, effects)[..., None] - 2 * tau**2 / (25 + tau**2) + 1
        of_mu = pulls.sum(axis=-1, keepdims=True) - mu / 25
        return np.concatenate([of_mu, of_tau, tau * pulls - effects], axis=-1)

    draws = pd.read_csv(real_data / "eight_schools_draws.csv").to_numpy()[:, 2:12]
    mu, tau, theta = draws[:, :1], draws[:, 1:2], draws[:, 2:]
    z = np.c_[mu, np.log(tau), (theta - mu) / tau]
    assert not ksd_test(z.reshape(4, 500, 10), score, rng=0).rejected
    # A sampler that cannot enter the neck of the funnel.
    assert ksd_test(z[tau[:, 0] > 1], score, rng=0).rejected


@pytest.mark.parametrize("rows", [700, slice(700, 705), [700, 1500]])
@pytest.mark.parametrize(
    ("law", "score", "far"),
    [
        (stats.norm, np.negative, 10),
        (stats.norm, np.negative, 1000),
        (stats.laplace, lambda x: -np.sign(x), 1000),
        (stats.t(4), lambda x: -5 * x / (4 + x * x), 1000),
    ],
)
def test_a_few_draws_far_out_get_no_pass(law, score, far, rows):
    x = law.rvs(size=(2000, 2), random_state=0)
    assert not ksd_test(x, score, rng=0).rejected
    x[rows, 1] = far
    with pytest.raises(ValueError, match=r"no p-value: .*row 700 .*far beyond the rest"):
        ksd_test(x, score, rng=0)


def test_one_huge_score_gets_no_pass(rng):
    x, score = (each[0] for each in samplers.langevin(rng, (1, 2000, 2)))
    score[5] = 1e4
    with pytest.raises(ValueError, match="row 5 lies where the score is so large"):
        ksd_test(x, score, rng=0)


def test_a_very_skewed_target_s_large_scores_are_no_strays():
    g = np.random.default_rng(0).gamma(0.05, size=(4000, 2))
    assert not ksd_test(np.log(g), 0.05 - g, rng=0).rejected


def test_chains_that_cannot_be_tested(rng):
    x = rng.normal(size=(4, 500, 1))
    for draws, message in [
        (x.cumsum(axis=1), "too short for their memory"),
        (x + 5 * np.arange(4)[:, None, None], "stick or disagree"),
        (np.repeat(x[0, :10], 100), "too short for their memory"),
        (rng.choice(x.ravel(), 2000), "resampled"),
        (x[..., 0], r"pass shape \(chains, n, 1\)"),
    ]:
        with pytest.raises(ValueError, match=message):
            ksd_test(draws, -draws)


@pytest.mark.parametrize("call", CALLS)
def test_errors_name_the_cause(rng, call):
    x = rng.normal(size=(2, 50, 2))
    holed, frame = x.copy(), pd.DataFrame(x[0], columns=["a", "b"])
    holed[1, 7, 0] = np.nan
    for arguments, message in [
        ((x, holed), r"score has NaN at position \(1, 7, 0\)"),
        ((holed, np.negative), r"x has NaN at position \(1, 7, 0\)"),
        ((x, x[0]), r"score has shape \(50, 2\), but x calls for \(2, 50, 2\)"),
        ((x, np.sum), r"score has shape \(\)"),
        ((x[:0], x[:0]), "x must have shape"),
        ((frame.assign(b=0.1), -x[0]), "coordinate 'b' of x never changes"),
        ((frame, -frame[::-1]), "different pandas indexes"),
        ((frame, frame.set_axis(["a", "c"], axis=1)), "lacks {'b'}"),
        ((x * 1e200, x * 1e200), "overflows"),
    ]:
        with pytest.raises(ValueError, match=message):
            call(*arguments)
    with pytest.raises(ValueError, match="scale must be a positive number"):
        call(x, -x, scale=[1, 0])


def test_a_job_past_the_limit_is_refused_before_any_work():
    x = np.broadcast_to(0.0, (10**9, 10))
    for call in (ksd, ksd_test):
        with pytest.raises(ValueError, match=r"limit of 2e\+12 on n² d.*sb\.stein\.thin"):
            call(x, pytest.fail)
    with pytest.raises(ValueError, match="past the limit"):
        thin(x, pytest.fail, 1000)
    with pytest.raises(ValueError, match="size is 4, but x has only 3"):
        thin([1, 2, 3], np.negative, 4)


def test_no_matrix_of_pairs_is_made(rng):
    x = rng.normal(size=(5000, 2))
    tracemalloc.start()
    ksd_test(x, -x, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * x.nbytes


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("call", [ksd, lambda x, s, workers: thin(x, s, 10**6, workers=workers)])
def test_ctrl_c_stops_minutes_of_work(rng, call, workers):
    x = rng.normal(size=10**6)
    with pytest.raises(KeyboardInterrupt), ctrl_c(heard=8):
        call(x, -x, workers=workers)
