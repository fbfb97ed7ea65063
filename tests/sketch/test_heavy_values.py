"""Values that recur are held apart inside their cells, so the Kolmogorov enclosure stays narrow."""

import numpy as np
import pytest
from scipy import stats

import steinbound as sb
from steinbound._cells import distances
from steinbound._core.sketch import State
from steinbound._sketch.sketch import cells_of

N = 200_000
# Each gives the heavy values, their share of the data, and the rest.
MIXTURES = {
    "zeros": ([0.0], 0.6, lambda rng: rng.lognormal(3, 1, N)),
    "prices": (np.arange(48) + 0.99, 0.7, lambda rng: rng.lognormal(3, 1, N)),
    "neighbouring floats": (0.3 + np.arange(48) * 2.0**-54, 0.5, lambda rng: rng.normal(size=N)),
    "slight, in one cell": (-1 - np.arange(40) * 1e-9, 0.04, lambda rng: rng.standard_cauchy(N)),
}
ORDERS = {
    "heavy first": lambda rng, x: np.arange(x.size),
    "heavy last": lambda rng, x: np.arange(x.size)[::-1],
    "sorted": lambda rng, x: np.argsort(x),
    "shuffled": lambda rng, x: rng.permutation(x.size),
}


def mixture(rng, name):
    values, share, rest = MIXTURES[name]
    return np.append(rng.choice(values, int(N * share / (1 - share))), rest(rng))


def merged(parts):
    total = sb.Sketch()
    for part in parts:
        total.merge(sb.Sketch.from_bytes(sb.Sketch().update(*part).to_bytes()))
    return total


def updated(parts):
    total = sb.Sketch()
    for part in parts:
        total.update(*part)
    return total


def assert_narrow(sketch, x, weights, v):
    found = sketch.kolmogorov(v)
    assert sb.kolmogorov(x, v, weights) in found
    assert found.width < 0.005
    assert sketch.kolmogorov(sketch).upper < 0.005


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", MIXTURES)
def test_any_order_chunking_and_merging(rng, name, order):
    x, v = mixture(rng, name), rng.choice(mixture(rng, name), 5000)
    x = x[ORDERS[order](rng, x)]
    for sketch in (
        sb.Sketch().update(iter(np.array_split(x, 2))),
        updated(zip(np.array_split(x, 300))),
        merged(zip(np.array_split(x, 3))),
        merged(zip(np.array_split(x, 30))),
    ):
        assert_narrow(sketch, x, None, v)


def test_a_value_may_be_heavy_by_one_weight(rng):
    x, weights = rng.normal(size=3 * N), rng.random(3 * N)
    weights[[5, N, 2 * N + 1, -1]] = 3e4
    assert_narrow(sb.Sketch().update(x, weights), x, weights, stats.norm())
    parts = zip(np.array_split(x, 7), np.array_split(weights, 7), strict=True)
    assert_narrow(updated(parts), x, weights, stats.norm())


def test_a_value_that_trickles_in_between_checkpoints(rng):
    x = rng.normal(size=40_000)
    saved = sb.Sketch().update(x).to_bytes()
    for _ in range(100):
        saved = sb.Sketch.from_bytes(saved).update(np.full(2, 0.7))
        saved = saved.update(0.7).to_bytes()
    assert_narrow(sb.Sketch.from_bytes(saved), np.append(x, [0.7] * 300), None, [0.7, 1])


def test_smooth_data_reveal_no_value(rng):
    assert not sb.Sketch().update(rng.normal(size=N))._state.heavy().size


@pytest.mark.parametrize("name", ["zeros", "prices", "any bits"])
def test_a_small_capacity(rng, name):
    x = rng.integers(0x7FF << 52, size=N).view(float) if name == "any bits" else mixture(rng, name)
    x = rng.permutation(x) * (rng.choice([-1, 1], x.size) if name == "any bits" else 1)
    state = State(0, 2170)
    for chunk in np.array_split(x, 5):
        state.feed(False, chunk)
    cells, error = cells_of(State.from_bytes(state.to_bytes(), 2))
    assert cells.left.size == 4094 if name == "any bits" else len(state.to_bytes()) < 55_000
    found = distances.kolmogorov(cells, sb.Sketch().update(x[:999])._cells("v")[0], error)
    assert sb.kolmogorov(x, x[:999]) in found
    assert found.width < 0.02
