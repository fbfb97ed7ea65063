"""Any-time, model-free and two-arm intervals.

ville's sequences give the interval after every value, and ours after the last one alone.
"""

import numpy as np
import pandas as pd
import pytest
import ville
from scipy import stats

from benchmarks.calls import command, python
from steinbound import mle
from steinbound.mle import Mean, NormalMean, Statistics

UNIT = Mean(low=0, high=1)
ONE_ARM, TWO_ARMS = 0.3e-3, 20e-3


def sample(n, share=0.3):
    return Statistics(n, total=round(share * n), std=0.25 if share == 0.3 else None)


@pytest.mark.parametrize("n", [100, 10**12])
@pytest.mark.parametrize(
    ("model", "anytime"),
    [
        ("bernoulli", False),
        ("bernoulli", True),
        ("normal_mean", True),
        (UNIT, False),
        (UNIT, True),
        (Mean(std=1), True),
    ],
)
def test_one_arm(race, model, anytime, n):
    x, peers = sample(n), {}
    if model == "bernoulli" and not anytime:
        peers["SciPy"] = stats.binomtest(round(x.total), n).proportion_ci
    case = f"{model}{', any time' * anytime}, from the statistics of {n:.0e}"
    race(
        "mle.interval",
        case,
        1,
        lambda: mle.interval(x, model, anytime=anytime),
        peers,
        limit=ONE_ARM,
    )


@pytest.mark.parametrize("n", [100, 10**5])
@pytest.mark.parametrize("model", ["bernoulli", NormalMean(std=0.5), UNIT])
def test_a_sequence_from_the_values(race, model, n):
    x = 1.0 * (np.random.default_rng(5).random(n) < 0.3)
    peer = {"bernoulli": ville.BernoulliCS, UNIT: ville.EmpiricalBernsteinCS}.get(
        model, lambda: ville.GaussianMixtureCS(0.5)
    )
    ours = lambda: mle.interval(x, model, anytime=True)  # noqa: E731
    race("mle.interval", f"{model}, any time", n, ours, {"ville": lambda: peer().fit(x).interval()})


@pytest.mark.parametrize(
    ("n", "share"), [(30, 0.2), (128, 0.43), (1000, 0.05), (11_000, 0.01), (10**12, 0.2)]
)
@pytest.mark.parametrize(
    ("call", "anytime"), [(mle.difference, False), (mle.odds_ratio, False), (mle.ratio, True)]
)
def test_two_proportions(race, call, anytime, n, share):
    a, b, peers = sample(n, share), sample(n, 1.3 * share), {}
    counts = [[round(x.total), n - round(x.total)] for x in (a, b)]
    if call is mle.odds_ratio and n < 10**6:
        peers["SciPy"] = lambda: stats.contingency.odds_ratio(counts).confidence_interval()
    case = f"bernoulli{', any time' * anytime}, from the statistics of {n:.0e} an arm"
    ours = lambda: call(a, b, "bernoulli", anytime=anytime)  # noqa: E731
    race(f"mle.{call.__name__}", case, 1, ours, peers, limit=TWO_ARMS)


@pytest.mark.parametrize("model", ["poisson", "exponential_mean", "normal_mean", UNIT])
@pytest.mark.parametrize("anytime", [False, True])
def test_other_differences(race, model, anytime):
    a, b = sample(100), sample(150)
    case = f"{model}{', any time' * anytime}, from the statistics of 100 and 150"
    ours = lambda: mle.difference(a, b, model, anytime=anytime)  # noqa: E731
    race("mle.difference", case, 1, ours, limit=TWO_ARMS)


def test_an_exposure(race):
    rng = np.random.default_rng(5)
    exposure = rng.uniform(0.1, 2, 10**6)
    x = rng.poisson(exposure)
    race(
        "mle.statistics",
        "poisson, with an exposure",
        x.size,
        lambda: mle.statistics(x, "poisson", exposure=exposure),
        {"NumPy": lambda: (x.sum(), exposure.sum(), x @ np.log(np.maximum(x, 1) / exposure))},
        read=lambda: (x.sum(), exposure.sum()),
    )


def test_the_command_by_a_column(race, tmp_path):
    rng, n, path = np.random.default_rng(5), 2 * 10**6, tmp_path / "trial.csv"
    columns = {"arm": rng.choice(["drug", "placebo"], n), "cured": rng.integers(0, 2, n)}
    pd.DataFrame(columns).to_csv(path, index=False)

    # SciPy's exact odds ratio is too slow at this size, so the script stops at the counts.
    script = (
        "import sys, pandas, scipy.special; f = pandas.read_csv(sys.argv[1], engine='pyarrow');"
        "f.groupby('arm').cured.agg(['sum', 'size'])"
    )
    ours = command("mle", path, "--model", "bernoulli", "--by", "arm")
    race("steinbound mle", "--by, CSV", n, ours, {"script": python("-c", script, path)})
