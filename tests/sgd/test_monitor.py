import numpy as np
import pytest
from scipy import linalg, special

import steinbound as sb
from tests.stream import twin

TRUTH = np.array([1.0, -2.0, 0.5])


def least_squares(rng, runs, n, scales=(1, 1, 1), chunk=5000):
    """Chunks of many runs at once, with shape (steps, runs, 3), and their step sizes."""
    theta = np.zeros((runs, 3))
    for start in range(0, n, chunk):
        sizes = 0.5 * (np.arange(start + 1, start + chunk + 1) + 10.0) ** -0.6
        features = rng.standard_normal((chunk, runs, 3)) * scales
        targets = features @ TRUTH + rng.standard_normal((chunk, runs))
        iterates, gradients = np.empty_like(features), np.empty_like(features)
        for k in range(chunk):
            gradients[k] = features[k] * (np.vecdot(features[k], theta) - targets[k])[:, None]
            theta = iterates[k] = theta - sizes[k] * gradients[k]
        yield iterates, gradients, sizes


def results(rng, runs, n, **options):
    monitors = [sb.sgd.Monitor() for _ in range(runs)]
    for iterates, gradients, sizes in least_squares(rng, runs, n, **options):
        for run, monitor in enumerate(monitors):
            monitor.update(iterates[:, run], gradients[:, run], sizes)
    return [monitor.result() for monitor in monitors]


def coverage(intervals):
    return np.mean([(i.low <= TRUTH) & (i.high >= TRUTH) for i in intervals])


@pytest.mark.slow
def test_intervals_cover_on_least_squares(rng):
    found = results(rng, 150, 50_000)
    assert 0.9 <= coverage([result.last for result in found]) < 0.99
    assert 0.9 <= coverage([result.averaged for result in found]) < 0.99
    assert not any(result.too_short for result in found)
    widths = [(r.averaged.high - r.averaged.estimate) * (r.n - r.burn_in) ** 0.5 for r in found]
    assert np.median(widths) < 1.2 * 1.96
    # H and Γ are both the identity, so Σ is half of it.
    mean = np.mean([result.covariance for result in found], axis=0)
    np.testing.assert_allclose(mean, np.eye(3) / 2, atol=0.025)
    assert np.median([result.wasserstein[0].value for result in found]) < 0.25


def test_a_short_run_says_so(rng):
    found = results(rng, 40, 10_000, scales=(1, 1, 0.1))
    assert np.isinf([[result.averaged.high, result.last.low] for result in found]).all()
    assert all(result.too_short for result in found)
    assert "TOO SHORT TO TRUST" in str(found[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("truth", "first_size", "decay"),
    [((0.1, -0.1), 0.5, 0.6), ((0.1, -0.1), 0.005, 0), ((-0.45, 0.05), 0.003, 0)],
    ids=["falling steps", "constant steps", "rare events"],
)
def test_large_steps_on_logistic_regression(rng, truth, first_size, decay):
    runs, n = 40, 30_000
    sizes = first_size * (np.arange(n) + 11.0) ** -decay
    x = 10 * rng.normal(size=(n, runs, 2))
    x[..., 0] = 10
    y = rng.random((n, runs)) < special.expit(x @ truth)
    theta, iterates, gradients = np.zeros((runs, 2)), np.empty_like(x), np.empty_like(x)
    for k, size in enumerate(sizes):
        gradients[k] = x[k] * (special.expit(np.vecdot(x[k], theta)) - y[k])[:, None]
        theta = iterates[k] = theta - size * gradients[k]
    found = [
        sb.sgd.Monitor().update(iterates[:, j], gradients[:, j], sizes).result()
        for j in range(runs)
    ]
    found = [result for result in found if not result.too_short]
    assert len(found) > 30
    offsets = np.array([result.averaged.estimate - truth for result in found])
    errors = np.sqrt([np.diag(result.averaged.covariance) for result in found])
    assert np.mean(abs(offsets) < 1.96 * errors, axis=0).min() < 0.5
    for kind in ("averaged", "last"):
        ends = np.array([[getattr(r, kind).low, getattr(r, kind).high] for r in found])
        assert np.mean((ends[:, 0] < truth) & (truth < ends[:, 1]), axis=0).min() >= 0.85
    if decay:
        bias = np.mean([result.bias for result in found], axis=0)
        np.testing.assert_allclose(bias, offsets.mean(axis=0), rtol=0.4)


def quadratic(rng, sizes, runs, direction=lambda gradients, k: gradients[k]):
    """Runs on |θ - TRUTH|² / 2, with skewed noise in the gradient."""
    gradients = rng.exponential(size=(len(sizes), runs, 3)) - 1
    theta, iterates = 0, np.empty_like(gradients)
    for k, size in enumerate(sizes):
        gradients[k] += theta - TRUTH
        theta = iterates[k] = theta - size * direction(gradients, k)
    return iterates, gradients


SCHEDULES = {
    "cosine": lambda t: 0.03 * (1 + np.cos(np.pi * t)),
    "linear": lambda t: 0.05 * (1 - t),
    "staircase": lambda t: 0.1 * 0.1 ** (t // 0.33),
    "a late drop": lambda t: np.where(t < 0.999, 0.04, 0.01),
}


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_the_last_iterate_lags_steps_that_fall_fast(rng, schedule):
    sizes = SCHEDULES[schedule](np.arange(4200) / 4200)
    iterates, gradients = quadratic(rng, sizes, 100)
    found = [
        sb.sgd.Monitor().update(iterates[:, j], gradients[:, j], sizes).result() for j in range(100)
    ]
    assert np.mean([result.too_short for result in found]) < 0.2
    assert coverage([result.last for result in found]) >= 0.9


@pytest.mark.parametrize(
    "direction",
    [
        lambda gradients, k: gradients[max(k - 3, 0) : k + 1].sum(axis=0),
        lambda gradients, k: gradients[k].clip(-1, 1),
        lambda gradients, k: gradients[k] / 4,
    ],
    ids=["momentum", "clipping", "another step size"],
)
def test_another_recursion_gets_no_intervals(rng, direction):
    iterates, gradients = quadratic(rng, np.full(5000, 0.1), 1, direction)
    result = sb.sgd.Monitor().update(iterates[:, 0], gradients[:, 0], 0.1).result()
    assert not result.too_short
    assert np.isinf([result.averaged.high, result.last.low]).all()
    assert "NOT PLAIN SGD" in result._repr_html_()
    assert "no intervals" in repr(result)


def test_iterates_may_be_logged_before_their_step_and_in_float32(rng):
    iterates, gradients = (a[:, 0].astype("f4") for a in quadratic(rng, np.full(5000, 0.1), 1))
    result = sb.sgd.Monitor().update(iterates[:-1], gradients[1:], 0.1).result()
    assert np.isfinite(result.averaged.high).all()


def test_constant_steps_that_overshoot_get_no_intervals(rng):
    x, theta = 10 * rng.normal(size=(5000, 3)), np.zeros(3)
    y = rng.random(5000) < special.expit(x @ [0.4, 0, -0.1])
    iterates, gradients = np.empty_like(x), np.empty_like(x)
    for k in range(5000):
        gradients[k] = x[k] * (special.expit(x[k] @ theta) - y[k])
        theta = iterates[k] = theta - 0.1 * gradients[k]
    result = sb.sgd.Monitor().update(iterates, gradients, 0.1).result()
    assert result.averaged.estimate[0] > 0.8
    assert np.isinf([result.averaged.low, result.last.high]).all()
    assert "STEPS TOO LARGE" in str(result)


def steps(rng, n, d):
    sizes = np.arange(1, n + 1) ** -0.6
    iterates = 1e6 + rng.normal(size=(n, d)) * np.sqrt(sizes)[:, None]
    return iterates, rng.normal(size=(n, d)), sizes


@pytest.mark.parametrize("d", [1, 3, 4, 11])
@pytest.mark.parametrize("burn_in", [None, 0, 777])
def test_agrees_with_numpy(d, burn_in, isa, rng):
    iterates, gradients, sizes = steps(rng, 20_003, d)
    monitor = sb.sgd.Monitor(burn_in=burn_in).update(iterates, gradients, sizes)
    result = monitor.result(0.9)
    first = 2048 if burn_in is None else burn_in
    assert result.burn_in == first
    iterates -= 1e6

    def covariance(rows):
        centred = iterates[rows] - iterates[rows].mean(axis=0)
        return centred.T @ centred / sizes[rows].sum()

    sigma = covariance(slice(first, None))
    noise = gradients[first:].T @ gradients[first:] / len(sizes[first:])
    inverse = np.linalg.inv(linalg.solve_continuous_lyapunov(sigma, noise))
    averaged = inverse @ noise @ inverse / len(sizes[first:])
    # The offset of 1e6 costs the means, and so the covariances, about eight digits.
    np.testing.assert_allclose(result.covariance, sigma, atol=1e-8)
    np.testing.assert_allclose(result.averaged.covariance, averaged, atol=1e-11)
    np.testing.assert_allclose(result.averaged.estimate - 1e6, iterates[first:].mean(0), atol=1e-9)
    np.testing.assert_allclose(result.last.covariance, sizes[-1] * sigma, atol=1e-10)
    assert (result.last.estimate - 1e6 == iterates[-1]).all()
    pushes = gradients * sizes[:, None]
    moves = np.diff(iterates, axis=0, prepend=iterates[:1] + pushes[:1])
    ratio = np.linalg.norm(moves[first:]) / np.linalg.norm(pushes[first:])
    assert result.step_ratio == pytest.approx(ratio, rel=1e-12)

    cubes = np.sum([epoch[3] for epoch in monitor._run.epochs()], axis=0)
    np.testing.assert_allclose(cubes, (gradients[first:] ** 2).sum(1) @ gradients[first:])
    fourths = sum(epoch[4] for epoch in monitor._run.epochs())
    assert fourths == pytest.approx(((gradients[first:] ** 2).sum(1) ** 2).sum(), rel=1e-12)

    z, w = [], []
    for length in 2 ** np.arange(11 if burn_in is None else 6, 15):
        start = (burn_in or 0) + length
        past, rows = (
            slice(length // 8 if burn_in is None else burn_in, start),
            slice(start, start + length),
        )
        scale = np.sqrt(np.outer(sizes[rows], np.diag(covariance(past))))
        z.append((iterates[rows] - iterates[past].mean(axis=0)) / scale)
        w.append(sizes[rows])
    for j in range(d):
        wasserstein, kolmogorov = twin.distances(np.concatenate(z)[:, j], np.concatenate(w))
        assert wasserstein in result.wasserstein[j]
        assert kolmogorov in result.kolmogorov[j]


def test_chunks_workers_and_saving_change_nothing(rng):
    sizes = np.full(200_000, 0.01)
    iterates, gradients = (column[:, 0] for column in quadratic(rng, sizes, 1))
    whole = sb.sgd.Monitor().update(iterates, gradients, sizes).result()
    monitor = sb.sgd.Monitor()
    for rows in np.split(np.arange(200_000), [0, 1, 64, 65, 9000]):
        monitor.update(np.asfortranarray(iterates[rows]), gradients[rows], sizes[rows], workers=2)
        monitor = sb.sgd.Monitor.from_bytes(monitor.to_bytes())
    result = monitor.result()
    assert result.step_ratio == pytest.approx(1, rel=1e-12)
    np.testing.assert_allclose(result.averaged.high, whole.averaged.high, rtol=1e-10)
    assert result.wasserstein[1].upper == pytest.approx(whole.wasserstein[1].upper, abs=1e-10)


def test_a_frozen_coordinate_gets_no_false_interval(rng):
    sizes = np.full(5000, 0.1)
    iterates, gradients = (column[:, 0] for column in quadratic(rng, sizes, 1))
    iterates[:, 1], gradients[:, 1] = 0.1, 0
    result = sb.sgd.Monitor().update(iterates, gradients, sizes).result()
    assert result.wasserstein[1] is None
    assert result.too_short
    assert np.isinf(result.averaged.high).all()
    assert "never moves" in str(result)


@pytest.mark.parametrize("burn_in", [None, 10**6])
@pytest.mark.parametrize(
    ("column", "index", "value", "match"),
    [
        (0, (4000, 1), np.nan, r"iterates has NaN at position \(4000, 1\)"),
        (1, (7, 0), -np.inf, r"gradients has -inf at position \(7, 0\)"),
        (2, 4999, 0, "step_sizes has 0.0 at position 4999"),
        (2, 10, np.inf, "step_sizes has inf at position 10"),
        (0, (9, 1), 1e200, "diverged"),
    ],
)
def test_bad_steps_leave_it_unchanged(column, index, value, match, burn_in, rng):
    columns = steps(rng, 5000, 2)
    monitor = sb.sgd.Monitor(burn_in=burn_in).update(*columns)
    before = monitor.to_bytes()
    columns[column][index] = value
    with pytest.raises(ValueError, match=match):
        monitor.update(*columns)
    assert monitor.to_bytes() == before


@pytest.mark.parametrize(
    ("shapes", "match"),
    [
        (((5, 2), (5, 3), (5,)), "gradients has 3 coordinates but iterates has 2"),
        (((5, 2), (5, 2), (4,)), "step_sizes has 4 entries but iterates has 5"),
        (((5, 3), (5, 3), ()), "3 coordinates but the run has 2"),
        (((1, 2000), (1, 2000), ()), "from 1 to 1,024 coordinates"),
    ],
)
def test_bad_shapes(shapes, match):
    monitor = sb.sgd.Monitor().update([[1, 2]], [[0, 1]], 0.1)
    with pytest.raises(ValueError, match=match):
        monitor.update(*map(np.ones, shapes))
    with pytest.raises(ValueError, match="needs 2 steps"):
        monitor.result()
