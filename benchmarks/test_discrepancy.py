"""The kernel Stein discrepancy beside blocked NumPy on BLAS, and the stein-thinning package."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from stein_thinning import kernel, stein, thinning

import steinbound as sb


def draws(n, d):
    x = np.random.default_rng(n + d).normal(size=(n, d))
    return x, -x


def blocked_numpy(x, s, side=192):
    """Three matrix products for each tile of the upper triangle, and the rest in place."""
    (n, d), one = x.shape, np.ones(len(x))
    x = x - x.mean(axis=0)
    xx, xs = np.vecdot(x, x), np.vecdot(x, s)
    # (s - s')·(x - x') = x·s + x'·s' - (x + s)·(x' + s') + x·x' + s·s', which is not yet weighted.
    both = x + s
    squares = np.c_[-2 * x, xx + 1, one], np.c_[x, one, xx]
    own = xs + xx / 2
    cross = np.c_[-both, own + d - 2.5, one], np.c_[both, one, own]
    total = 0.0
    for i in range(0, n, side):
        for j in range(i, n, side):
            rows, columns = slice(i, i + side), slice(j, j + side)
            w = squares[0][rows] @ squares[1][columns].T
            k = cross[0][rows] @ cross[1][columns].T
            scores = s[rows] @ s[columns].T
            k += scores
            np.reciprocal(w, out=w)
            k += 3 * w
            k *= w
            k += scores
            k -= 0.5
            total += (1 + (j > i)) * np.vdot(k, np.sqrt(w, out=w))
    return np.sqrt(total) / n


def package_ksd(x, s):
    pair = kernel.make_imq(x, "id")
    return stein.ksd(lambda i, j: pair(x[i], x[j], s[i], s[j]), len(x))[-1]


@pytest.mark.parametrize(
    ("n", "d", "target"),
    [
        (100, 2, None),
        (2000, 10, None),
        (10**4, 2, 5),
        (10**4, 10, 5),
        (10**4, 100, 2),
        (2000, 1000, None),
    ],
)
def test_ksd(race, n, d, target):
    x, s = draws(n, d)
    assert sb.stein.ksd(x, s, scale=1) == pytest.approx(blocked_numpy(x, s), rel=1e-9)
    peers = {"blocked NumPy": lambda: blocked_numpy(x, s)}
    if n * n * d <= 2 * 10**8:
        assert sb.stein.ksd(x, s, scale=1) == pytest.approx(package_ksd(x, s), rel=1e-9)
        peers["stein-thinning"] = lambda: package_ksd(x, s)
    targets = {"blocked NumPy": target} if target else {}
    race("stein.ksd", f"d = {d}", n, lambda: sb.stein.ksd(x, s), peers, targets=targets)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame], ids=["pandas", "Polars"])
def test_ksd_of_a_frame(race, request, frame):
    x = frame({f"b{j}": column for j, column in enumerate(draws(4000, 10)[0].T)})
    s = -x.to_numpy()
    peers = {"blocked NumPy": lambda: blocked_numpy(x.to_numpy(), s)}
    race(
        "stein.ksd", f"d = 10, {request.node.callspec.id}", 4000, lambda: sb.stein.ksd(x, s), peers
    )


@pytest.mark.parametrize("d", [2, 10, 100])
def test_ksd_test(race, d):
    x, s = draws(10**4, d)
    ours, plain = lambda: sb.stein.ksd_test(x, s), {"ksd": lambda: sb.stein.ksd(x, s)}
    race("stein.ksd_test", f"d = {d}", 10**4, ours, baselines=plain, targets={"ksd": 1 / 1.3})


@pytest.mark.parametrize(("n", "size"), [(1000, 20), (10**5, 100)])
def test_thin(race, n, size):
    x, s = draws(n, 10)
    peers = {"stein-thinning": lambda: thinning.thin(x, s, size)}
    expected = thinning.thin(x, s, 10, standardize=False)
    assert (sb.stein.thin(x, s, 10, scale=1) == expected).all()
    targets = {"stein-thinning": 10} if n == 10**5 else {}
    race(
        "stein.thin",
        f"{size} points, d = 10",
        n,
        lambda: sb.stein.thin(x, s, size),
        peers,
        targets=targets,
    )


@pytest.mark.parametrize(
    ("name", "n", "more"), [("ksd", 10**4, ()), ("ksd_test", 10**4, ()), ("thin", 10**5, (300,))]
)
def test_two_workers(race, name, n, more):
    call, given = getattr(sb.stein, name), (*draws(n, 10), *more)
    one = {"one worker": lambda: call(*given)}
    race(
        f"stein.{name}",
        "d = 10, 2 workers",
        n,
        lambda: call(*given, workers=2),
        baselines=one,
        targets={"one worker": 1.7},
    )
