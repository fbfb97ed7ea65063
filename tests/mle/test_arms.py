import math

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from steinbound._numerics.evidence import priors
from steinbound.mle import (
    Beta,
    Mean,
    NormalMean,
    Statistics,
    difference,
    interval,
    odds_ratio,
    ratio,
)
from steinbound.mle._arms.counts import Events, Trials
from steinbound.mle._contrasts import pivots, scores
from steinbound.mle._contrasts.search import Sides
from steinbound.mle._models import family_of
from tests.mle import coverage, test_anytime

UNIT = Mean(low=0, high=1)


def table(k, n, j, m):
    return Statistics(n, total=k), Statistics(m, total=j)


def ends(found):
    return found.low, found.high


@pytest.mark.parametrize("quantity", ["difference", "ratio", "odds_ratio"])
def test_coverage_of_proportions_by_enumeration(quantity):
    assert 0.04 < max(coverage.proportions(quantity, 3, 8, confidence_level=0.8)) <= 0.1


@pytest.mark.parametrize("model", ["bernoulli", UNIT])
def test_the_chance_of_ever_missing_by_recursion(model):
    assert 0.02 < coverage.pair_ever_missed(model, 0.5, 0.1, 50, 0.2) < 0.2


@pytest.mark.parametrize(("p", "q"), [(0.1, 0.1), (0.5, 0.002), (0.99, 0.7)])
@pytest.mark.parametrize("quantity", ["difference", "ratio"])
def test_the_size_of_the_scores_test_by_enumeration(p, q, quantity):
    """At the true pair, with each count's score worked out once."""
    weights, found = [], []
    for theta, side, n in (p, 1, 900), (q, -1, 700):
        counts = np.arange(n + 1)
        weights.append(stats.binom.pmf(counts, n, theta))
        tail = (
            stats.binom.cdf(counts, n, theta) if side > 0 else stats.binom.sf(counts - 1, n, theta)
        )
        found.append(-special.ndtri(tail))
        for k in 0, round(n * theta * 0.9), n:
            ours = Trials(k, n, priors()).score(np.array([theta]), side)[0]
            assert ours <= found[-1][k]
            assert not -5 < found[-1][k] < 30 or ours > found[-1][k] - 1e-2

    class Every(Trials):
        def score(self, theta, side):
            return found[side < 0]

    rows, columns = np.indices((901, 701)).reshape(2, -1)
    points = Sides(*np.full((2, 901), p), rows), Sides(*np.full((2, 701), q), columns)
    rejects = scores.by_scores(
        Every(99, 900, priors()), Every(99, 700, priors()), quantity, 0.025, 1
    )
    assert 0.005 < np.outer(*weights).ravel() @ rejects(*points) <= 0.025


@pytest.mark.parametrize("mean", [0.02, 0.7, 4])
@pytest.mark.parametrize(("side", "turn"), [(1, 1), (-1, 1), (1, -1)])
def test_the_size_of_the_scores_test_with_very_few_events_in_one_arm(mean, side, turn):
    """The second arm's counts are many, but both arms' rates have one standard error."""
    exposure, counts, size = math.sqrt(200 / mean), np.arange(100, 310), 0.0

    class Every(Events):
        def score(self, theta, side):
            return -special.ndtri(
                stats.poisson.cdf(counts, 200) if side > 0 else stats.poisson.sf(counts - 1, 200)
            )

    one = Sides(*np.full((2, 1), mean), np.zeros(counts.size, int))
    every = Sides(*np.full((2, counts.size), 200 / exposure), np.arange(counts.size))
    for k in range(20):
        arms = Events(k, 1.0, priors(), "poisson"), Every(200, exposure, priors(), "poisson")
        with np.errstate(all="ignore"):
            rejected = scores.by_scores(*arms[::turn], "difference", 0.025, side)(
                *(one, every)[::turn]
            )
        size += stats.poisson.pmf(k, mean) * (stats.poisson.pmf(counts, 200) @ rejected)
    assert 0.01 < size <= 0.025


@pytest.mark.parametrize("side", [-1, 1])
def test_scores_of_large_counts_err_on_the_safe_side(side):
    steps = 1 + np.linspace(-0.02, 0.02, 9)
    counted, timed = stats.poisson(3e4 * steps), stats.gamma(30000.5, scale=1 / (3e4 * steps))
    trials = stats.binom(10**5, 0.3 * steps)
    for arm, theta, tail in [
        (Trials(30000, 10**5, priors()), 0.3, trials.cdf(3e4) if side > 0 else trials.sf(29999)),
        (
            Events(30000, 1, priors(), "poisson"),
            3e4,
            counted.cdf(3e4) if side > 0 else counted.sf(29999),
        ),
        (Events(30000.5, 1, priors(), "gamma"), 3e4, timed.sf(1) if side > 0 else timed.cdf(1)),
    ]:
        slack = -special.ndtri(tail) - arm.score(theta * steps, side)
        assert 0 < slack.min() <= slack.max() < 0.01


@pytest.mark.parametrize(
    "counts",
    [
        (104, 11037, 189, 11034),
        (100, 200, 100, 200),
        (100, 100, 100, 1000),
        (138, 29604, 170, 174),
        (100, 100, 210, 600),
    ],
)
def test_widths_of_proportions(counts):
    for call in difference, ratio:
        found = call(*table(*counts), "bernoulli")
        assert 1 < found.width / coverage.score_width(*counts, call.__name__) <= 1.15
        assert (found.guaranteed, found.quantity, found.n) == (
            True,
            call.__name__,
            sum(counts[1::2]),
        )


@pytest.mark.parametrize("k", [100, 5000])
def test_the_width_at_any_time(k):
    arms = table(k, 10**4, k, 10**4)
    wald = difference(*arms, "bernoulli", method="wald")
    assert wald.high == pytest.approx(1.959964 * math.sqrt(2e-4 * k / 1e4 * (1 - k / 1e4)))
    assert not wald.guaranteed
    assert 1.8 < difference(*arms, "bernoulli", anytime=True).width / wald.width <= 2.2


@pytest.mark.parametrize(
    "counts", [(104, 11037, 189, 11034), (0, 9, 4, 7), (9, 9, 1, 7), (3, 4, 0, 2)]
)
def test_the_odds_ratio_is_fishers(counts):
    k, n, j, m = counts
    exact = stats.contingency.odds_ratio([[k, n - k], [j, m - j]]).confidence_interval()
    assert ends(odds_ratio(*table(*counts))) == pytest.approx(exact, rel=1e-7)


def test_runs_of_counts_only_widen_the_odds_ratio(monkeypatch):
    arms = table(30_000, 10**5, 20_000, 10**5)
    exact = odds_ratio(*arms)
    monkeypatch.setattr(pivots, "_TERMS", 100)
    rough = odds_ratio(*arms)
    assert rough.low < exact.low < exact.high < rough.high
    assert rough.width < 1.08 * exact.width


def test_ratios_with_a_pivot():
    found = ratio([7], [12], "poisson", exposure=(2.5, 9.1))
    share = np.array(stats.binomtest(7, 19).proportion_ci())
    assert ends(found) == pytest.approx(share / (1 - share) * 9.1 / 2.5)
    a, b = Statistics(5, mean=2, std=3), Statistics(12, mean=8, std=4)
    for model, estimate, degrees in [
        ("exponential_mean", 1 / 4, (10, 24)),
        ("exponential_rate", 4, (24, 10)),
        ("normal_variance", 9 / 16, (4, 11)),
    ]:
        assert ends(ratio(a, b, model)) == pytest.approx(
            estimate / stats.f.ppf([0.975, 0.025], *degrees)
        )


def test_two_normal_means():
    a, b = Statistics(5, mean=2, std=3), Statistics(12, mean=8, std=4)
    t = stats.t.ppf(0.975, 4)
    assert difference(a, b, "normal_mean").high == pytest.approx(
        -6 + t * math.sqrt(9 / 5 + 16 / 12)
    )
    assert difference(a, b, NormalMean(std=3)).low == pytest.approx(
        -6 - 1.959964 * 3 * math.sqrt(17 / 60)
    )
    for sign in 1, -1:
        for r in ends(ratio(a, Statistics(12, mean=8 * sign, std=4), "normal_mean")):
            assert abs(2 - 8 * sign * r) == pytest.approx(t * math.sqrt(9 / 5 + r * r * 16 / 12))
    assert ends(ratio(b, a, "normal_mean")) == (-math.inf, math.inf)


@pytest.mark.parametrize("share", [0.01, 0.5, 0.99, 0.9999])
def test_welchs_statistic_is_covered_whatever_the_variances(share):
    factor = difference(
        Statistics(4, mean=0, std=2), Statistics(40, mean=0, std=1e-9), "normal_mean"
    ).high

    def missed(u):  # The two chi-squares' sum and their shares of it are independent.
        mixed = 42 * (share * u / 3 + (1 - share) * (1 - u) / 39)
        return 2 * special.stdtr(42, -factor * math.sqrt(mixed)) * u**0.5 * (1 - u) ** 18.5

    assert integrate.quad(missed, 0, 1)[0] / special.beta(1.5, 19.5) <= 0.05


@pytest.mark.parametrize(
    ("model", "call", "a", "b"),
    [
        ("bernoulli", difference, Statistics(40, total=1), Statistics(30, total=12)),
        ("bernoulli", ratio, Statistics(40, total=0), Statistics(30, total=12)),
        ("poisson", ratio, Statistics(4, total=30), Statistics(9, total=20)),
        ("exponential_mean", difference, Statistics(40, total=90), Statistics(25, total=20)),
        ("normal_mean", ratio, Statistics(40, mean=-1, std=2), Statistics(25, mean=5, std=1)),
    ],
)
def test_the_any_time_limit_is_just_past_the_last_pair_that_is_kept(model, call, a, b):
    found, single = call(a, b, model, anytime=True), test_anytime.RATIOS[model]
    own = interval(b, model, anytime=True)

    def least_evidence(value):
        def log_evidence(other):
            theta = mp.mpf(value + other if call is difference else value * other)
            pairs = zip(test_anytime.WORTHS[:8], test_anytime.WEIGHTS[:8], strict=True)
            mixed = sum(w * single(a, theta, r) * single(b, mp.mpf(other), r) for r, w in pairs)
            return float(mp.log(mixed + sum(test_anytime.WEIGHTS[8:])))

        bounds = own.low * 0.9, own.estimate
        with mp.workdps(25):
            return optimize.minimize_scalar(
                log_evidence, bounds=bounds, options={"xatol": 1e-4}
            ).fun

    assert (
        least_evidence(found.high - 0.005 * found.width) < math.log(20) < least_evidence(found.high)
    )


@pytest.mark.parametrize(
    "model",
    [
        "bernoulli",
        "poisson",
        "exponential_mean",
        "normal_variance",
        "normal_mean",
        UNIT,
        Mean(std=1),
    ],
)
@pytest.mark.parametrize(("n", "k"), [(1, 1), (2, 1), (9, 1), (9, 8), (9, 9), (500, 2), (500, 200)])
def test_the_floor_of_a_cell_is_below_every_point_in_it(rng, model, n, k):
    family = family_of(model)
    arm = family.arm(
        family.fit(Statistics(n, total=k, std=0 if k == n and model is UNIT else 0.01), "raise", 1),
        None,
    )
    low, high = np.sort(rng.normal(0, 3, (2, 60)), axis=0)
    low[0], high[1] = -np.inf, np.inf
    with np.errstate(all="ignore"):
        floors = arm.floors(arm.chart(low), arm.chart(high))
        for share in np.linspace(0, 1, 9):
            inside = arm.chart(share * low.clip(-30) + (1 - share) * high.clip(max=30))
            assert (floors <= arm.floors(inside, inside) * (1 + 1e-9)).all()


MODELS = [
    "poisson",
    "exponential_rate",
    "normal_variance",
    "normal_mean",
    Beta(b=1),
    UNIT,
    Mean(std=0.3),
]


@pytest.mark.parametrize("model", ["bernoulli", *MODELS])
@pytest.mark.parametrize("anytime", [False, True])
def test_swapping_the_arms_mirrors_the_interval(model, anytime):
    a = Statistics(800, total=300, std=0.3, mean_log=-1)
    b = Statistics(900, total=400, std=0.35, mean_log=-1.2)
    forth, back = (difference(*arms, model, anytime=anytime) for arms in ((a, b), (b, a)))
    assert ends(forth) == pytest.approx((-back.high, -back.low), abs=2e-3 * forth.width)
    assert forth.low < forth.estimate < forth.high
    forth, back = (ratio(*arms, model, anytime=anytime) for arms in ((a, b), (b, a)))
    assert ends(forth) == pytest.approx((1 / back.high, 1 / back.low), abs=2e-3 * forth.width)
    assert forth.low < forth.estimate < forth.high


@pytest.mark.parametrize("model", ["bernoulli", "poisson", UNIT])
@pytest.mark.parametrize("anytime", [False, True])
def test_zero_counts(model, anytime):
    none, some = coverage.coin(1000, 0), coverage.coin(1000, 60)
    nothing = ratio(none, none, model, anytime=anytime)
    assert (*ends(nothing), nothing.unbounded) == (0, math.inf, True)
    assert math.isnan(nothing.estimate)
    assert ratio(none, some, model, anytime=anytime).low == 0
    assert 0 < ratio(none, some, model, anytime=anytime).high < 1
    assert (
        1
        < ratio(some, none, model, anytime=anytime).low
        < ratio(some, none, model).high
        == math.inf
    )
    assert 0.003 < difference(none, none, model, anytime=anytime).high < 0.025


@pytest.mark.parametrize("n", [2000, 20_000])
def test_bounded_means_by_enumeration(n):
    """The limit falls with the second count, so each first count has a least one that misses."""
    first, second, missed = stats.binom(n, 0.3), stats.binom(n, 0.6), 0.0
    counts = np.arange(*first.interval(1 - 1e-4))
    j = int(second.ppf(1e-6))
    for k, chance in zip(counts, first.pmf(counts), strict=True):
        while difference(coverage.coin(n, k), coverage.coin(n, j), UNIT).high >= -0.3:
            j += 1
        missed += chance * second.sf(j - 1)
    assert 1e-4 < missed <= 0.025


def test_a_model_with_no_method_of_its_own_combines_its_intervals(rng):
    a, b = rng.beta(1, 2, 50), rng.beta(3, 2, 80)
    x, y = (interval(arm, Beta(b=2), confidence_level=0.95**0.5) for arm in (a, b))
    assert ends(ratio(a, b, Beta(b=2))) == pytest.approx((x.low / y.high, x.high / y.low))


def test_one_side():
    arms = table(30, 100, 20, 100)
    upper = difference(*arms, "bernoulli", alternative="less", confidence_level=0.975)
    assert ends(upper) == pytest.approx((-1, difference(*arms, "bernoulli").high))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: difference([0, 1], [1, 2], "bernoulli"), "b has 2 at position 1"),
        (lambda: difference([], [1], "bernoulli"), "a is empty"),
        (lambda: odds_ratio([1], [1], "poisson"), "only the bernoulli model has odds"),
        (lambda: ratio([1], [1], "poisson", exposure=(2, None)), "only one arm has an exposure"),
        (lambda: ratio([1], [1], "poisson", exposure=2), "exposure must be a pair"),
        (lambda: ratio([1], [1], "poisson", method="tilted"), "'auto', 'wald'"),
        (lambda: ratio([3], [5], "binomial"), r"Statistics\(n, total=k\)"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("law", [stats.uniform(), stats.beta(10, 30), stats.expon(0, 0.02)])
def test_more_bounded_values_do_not_widen_the_interval(law):
    def width(n):
        x = law.ppf((np.arange(n) + 0.5) / n)
        return difference(x, x, UNIT).width

    widths = [width(n) for n in (650, 750, 1500, 3000, 10**4, 10**5)]
    assert widths == sorted(widths, reverse=True)
