"""The coverage and widths that the manual quotes for intervals.

python -m benchmarks.mle_study widths | anytime | arms | large-arms | simulated | checks
"""

import itertools
import math
import sys

import numpy as np
from scipy import stats

from steinbound import mle
from steinbound.mle import Mean, NormalMean, Statistics, difference, interval, ratio
from tests.mle import coverage

UNIT = Mean(low=0, high=1)
NORMAL = 2 * 1.959964


def widths():
    sizes = np.geomspace(100, 1e6, 81).round().tolist()
    print("any time over fixed n, the most for n from 1e2 to 1e6: untuned, planned")
    for model, mean in [
        *(("bernoulli", p) for p in (0.5, 0.3, 0.02)),
        *(("poisson", rate) for rate in (0.05, 2, 100)),
        *((name, 2) for name in ("exponential_rate", "exponential_mean", "normal_variance")),
        *((model, 2) for model in ("normal_mean", NormalMean(std=1), Mean(std=1))),
    ]:
        found = []
        for n in sizes:
            x = Statistics(n, total=round(n * mean), std=1)
            both = (interval(x, model, anytime=True, planned_n=p).width for p in (None, n))
            found.append(np.array(list(both)) / interval(x, model).width)
        print(f"  {model} at {mean}:", np.max(found, axis=0).round(3))
    print("a mean in [0, 1] over the normal interval, at n = 1e2, 1e3, 1e4, 1e5, 1e6, 1e9")
    for mean, std in (0.5, 0.25), (0.1, 0.25), (0.25, 0.0676), (0.01, 0.0995), (0.5, 0.03):
        for kind in "fixed", "untuned", "planned":
            found = []
            for n in 1e2, 1e3, 1e4, 1e5, 1e6, 1e9:
                options = {
                    "anytime": kind != "fixed",
                    "planned_n": n if kind == "planned" else None,
                }
                width = interval(Statistics(n, mean=mean, std=std), UNIT, **options).width
                found.append(width / (NORMAL * std / math.sqrt(n)))
            print(f"  mean {mean}, sd {std}, {kind}:", np.round(found, 3))
    print("the same from the values, which give their extremes, at n = 1e2, 1e3, 1e4, 1e6")
    for law in stats.beta(1.5, 1.5), stats.beta(10, 30), stats.beta(138, 138):
        found = []
        for n in 100, 1000, 10**4, 10**6:
            x = mle.statistics(law.rvs(n, random_state=16), UNIT)
            each = [{}, {"anytime": True}, {"anytime": True, "planned_n": n}]
            normal = interval(x, UNIT, method="wald").width
            found.append([interval(x, UNIT, **options).width / normal for options in each])
        print(f"  sd {law.std():.3f}, fixed, untuned, planned:", *np.round(found, 3).T)
    print("any-time difference of proportions over Wald's, 1e4 an arm")
    for k, j in (5000, 5000), (3000, 3100), (1000, 1200), (500, 500), (100, 100), (9900, 5000):
        a, b = Statistics(10**4, total=k), Statistics(10**4, total=j)
        wald = difference(a, b, "bernoulli", method="wald").width
        print(f"  {k}, {j}: {difference(a, b, 'bernoulli', anytime=True).width / wald:.3f}")
    larger = [
        (100, 130),
        (100, 170),
        (100, 200),
        (210, 600),
        (100, 1000),
        (100, 10**6),
        (10**4, 10**5),
    ]
    for name, arms in [
        ("100 or more events", [(100, 100), (100, 101), (100, 103), (100, 106), *larger]),
        ("few events", [(3, 10), (7, 10), (5, 1000), (20, 40)]),
    ]:
        for call in difference, ratio:
            found = {}
            for (k, n), (j, m) in itertools.combinations_with_replacement(arms, 2):
                ours = call(Statistics(n, total=k), Statistics(m, total=j), "bernoulli").width
                found[k, n, j, m] = ours / coverage.score_width(k, n, j, m, call.__name__)
            worst = max(found, key=found.get)
            print(
                f"{call.__name__} over the score interval, {name}: "
                f"{min(found.values()):.3f} to {found[worst]:.3f}, at {worst}"
            )


def anytime():
    print("the exact chance of ever missing by n = 3,000: untuned, planned for 300")
    for model, theta in [
        *itertools.product(["bernoulli", UNIT], [0.5, 0.1, 0.003]),
        *(("poisson", rate) for rate in (0.01, 2)),
        (Mean(std=math.sqrt(0.01 * 0.99)), 0.01),
    ]:
        counts = model == "poisson"
        steps = stats.poisson.pmf(np.arange(25), theta) if counts else [1 - theta, theta]
        found = []
        for planned in None, 300:

            def covers(n, k, model=model, theta=theta, planned=planned, counts=counts):
                x = Statistics(n, total=k) if counts else coverage.coin(n, k)
                return theta in interval(x, model, anytime=True, planned_n=planned)

            found.append(coverage.ever_missed(steps, covers, 3000))
        print(f"  {model} at {theta}:", np.round(found, 4))
    print("the same for two arms, by 300 values each")
    for model, pair in itertools.product(["bernoulli", UNIT], [(0.5, 0.5), (0.3, 0.02)]):
        print(f"  {model} at {pair}: {coverage.pair_ever_missed(model, *pair, 300, 0.05):.4f}")
    print("the greatest exact chance of a miss by a mean in [0, 1], on laws with two values")
    for n in 20, 150, 1000, 10**4, 10**6:
        worst = 0.0
        for p, size in itertools.product([0.001, 0.01, 0.1, 0.5, 0.97], [1.0, 0.1]):
            least, most = stats.binom.interval(1 - 1e-3, n, p)
            counts = np.arange(least, most + 1)
            kept = [k for k in counts if p * size in interval(coverage.coin(n, k, size), UNIT)]
            worst = max(worst, stats.binom.cdf(kept[0] - 1, n, p) + stats.binom.sf(kept[-1], n, p))
        print(f"  n = {n}: {worst:.4f}")


def arms():
    print("the greatest exact chance that the truth is below, and above, the 95% interval")
    for quantity in "difference", "ratio", "odds_ratio":
        for n, m in (10, 10), (5, 60), (25, 25):
            print(f"  {quantity}, {n} and {m}:", np.round(coverage.proportions(quantity, n, m), 4))
    counts = np.arange(26)
    a, b = ([Statistics(1, total=k, exposure=t) for k in counts] for t in (1.0, 3.7))
    means = np.linspace(0.1, 3, 60) ** 2
    chances = stats.poisson.pmf(counts, means[:, None])
    truths = {difference: means[:, None] - means / 3.7, ratio: means[:, None] / means * 3.7}
    for call, truth in truths.items():
        found = coverage.worst_misses(
            *coverage.limits(call, a, b, "poisson"), chances, chances, truth
        )
        print(f"  Poisson {call.__name__}:", np.round(found, 4))
    a, b = (
        [Statistics(40, total=k) for k in range(15)],
        [Statistics(400, total=k) for k in range(45, 140)],
    )
    p, q = np.linspace(0.02, 0.28, 40) ** 2, np.linspace(0.2, 0.25, 30)
    first = stats.binom.pmf(np.arange(15), 40, p[:, None])
    second = stats.binom.pmf(np.arange(45, 140), 400, q[:, None])
    for call, truth in (difference, p[:, None] - q), (ratio, p[:, None] / q):
        found = coverage.worst_misses(
            *coverage.limits(call, a, b, "bernoulli"), first, second, truth
        )
        print(f"  {call.__name__}, few of 40 and many of 400:", np.round(found, 4))
    print("the greatest exact chance that the truth is above the limit, for means in [0, 1]")
    for (n, p, q), call in itertools.product(
        [(3000, 0.5, 0.5), (20000, 0.1, 0.9), (10**5, 0.01, 0.3)], [difference, ratio]
    ):
        first, second, missed = stats.binom(n, p), stats.binom(n, q), 0.0
        truth, j = p - q if call is difference else p / q, int(second.ppf(1e-9))
        for k in np.arange(*first.interval(1 - 1e-5)):  # The limit rises with k and falls with j.
            while j <= n and call(coverage.coin(n, k), coverage.coin(n, j), UNIT).high >= truth:
                j += 1
            missed += first.pmf(k) * second.sf(j - 1)
        print(f"  {call.__name__}, {n} at {p} and {q}: {missed:.4f}")


def large_arms():
    """Across the change from the exact sum to the normal scores. The arms' sizes are equal."""
    print("the greatest exact chance that the truth is above the 97.5% upper limit, 1,000 an arm")
    counts, p = np.arange(25, 126), np.linspace(0.052, 0.088, 37)
    samples = [Statistics(1000, total=k) for k in counts]
    chances = stats.binom.pmf(counts, 1000, p[:, None])
    for call, truths in (difference, p[:, None] - p), (ratio, p[:, None] / p):
        ends = coverage.limits(
            call, samples, samples, "bernoulli", alternative="less", confidence_level=0.975
        )
        left_out = 2 * (1 - chances.sum(axis=1).min())
        missed = coverage.worst_misses(*ends, chances, chances, truths)[1]
        print(f"  {call.__name__}: {missed + left_out:.4f}")


def _running(x, looks):
    return [mle.statistics(x[:n], "normal") for n in looks]


def simulated():
    rng, looks = np.random.default_rng(16), np.unique(np.geomspace(2, 3000, 40).round()).astype(int)
    skewed, cut = stats.lognorm(1.5), stats.truncpareto(1.5, 100, scale=0.01)
    print("the share of 600 streams that ever missed in 37 looks, and that missed at n = 3,000")
    for name, law, model, truth in [
        ("normal", stats.norm(), "normal_mean", 0),
        ("normal", stats.norm(), "normal_variance", 1),
        ("exponential", stats.expon(), "exponential_rate", 1),
        ("lognormal", skewed, Mean(std=skewed.std()), skewed.mean()),
        ("Pareto(2.5)", stats.pareto(2.5), Mean(std=stats.pareto(2.5).std()), 5 / 3),
        ("Beta(0.02, 2)", stats.beta(0.02, 2), UNIT, 0.02 / 2.02),
        ("Beta(10, 30)", stats.beta(10, 30), UNIT, 0.25),
        ("Pareto(1.5), cut at 1", cut, UNIT, cut.mean()),
    ]:
        runs = [_running(x, looks) for x in law.rvs((600, 3000), random_state=rng)]
        ever = [any(truth not in interval(x, model, anytime=True) for x in run) for run in runs]
        last = [truth not in interval(run[-1], model) for run in runs]
        print(f"  {name}, {model}: {np.mean(ever):.3f}, {np.mean(last):.3f}")
    print("the share of 2,000 samples of 60 censored lifetimes that missed")
    lives = rng.exponential(size=(2000, 60))
    for name, ends in [
        ("at time 0.05", 0.05),
        ("at random", rng.exponential(size=lives.shape)),
        ("at the fifth death", np.sort(lives)[:, 4:5]),
    ]:
        pairs = zip(np.minimum(lives, ends).sum(axis=1), (lives <= ends).sum(axis=1), strict=True)
        found = [
            1 not in interval(Statistics(60, total=t, events=d), "exponential_rate")
            for t, d in pairs
        ]
        print(f"  {name}: {np.mean(found):.3f}")
    print("the share of pairs of samples that missed")
    rare, other = stats.beta(0.02, 2), stats.beta(2, 2)
    for call, model, laws, sizes, truth, trials in [
        (difference, "normal_mean", (stats.norm(1, 9), stats.norm()), (4, 40), 1, 4000),
        (ratio, "normal_mean", (stats.norm(1, 3), stats.norm(2)), (6, 9), 0.5, 4000),
        (ratio, "normal_variance", (stats.norm(0, 2), stats.norm()), (4, 40), 4, 4000),
        (difference, "normal_variance", (stats.norm(0, 2), stats.norm()), (6, 40), 3, 800),
        (difference, "exponential_mean", (stats.expon(0, 3), stats.expon()), (5, 9), 2, 800),
        (difference, "exponential_rate", (stats.expon(), stats.expon()), (200, 300), 0, 800),
        (difference, UNIT, (rare, other), (100, 50), rare.mean() - 0.5, 300),
        (difference, UNIT, (rare, other), (20000, 20000), rare.mean() - 0.5, 1000),
        (ratio, UNIT, (rare, other), (1000, 1000), rare.mean() / 0.5, 1000),
        (difference, Mean(std=skewed.std()), (skewed, skewed), (100, 300), 0, 300),
    ]:
        draws = (
            [law.rvs(n, random_state=rng) for law, n in zip(laws, sizes, strict=True)]
            for _ in range(trials)
        )
        missed = np.mean([truth not in call(a, b, model) for a, b in draws])
        print(f"  {call.__name__}, {model}, {sizes}: {missed:.3f} of {trials}")


def checks():
    rng = np.random.default_rng(16)
    print("the share of 400 samples found to contradict the model, at n = 20, 50, 200, 1,000")
    for name, law, model in [
        ("counts with mean 3 and variance 21", stats.nbinom(0.5, 1 / 7), "poisson"),
        ("counts with mean 3 and variance 6", stats.nbinom(3, 1 / 2), "poisson"),
        ("counts with mean 0.2 and variance 1.4", stats.nbinom(1 / 30, 1 / 7), "poisson"),
        ("Weibull(0.5)", stats.weibull_min(0.5), "exponential_mean"),
        ("Weibull(3)", stats.weibull_min(3), "exponential_mean"),
        ("lognormal", stats.lognorm(1), "normal_variance"),
    ]:
        found = [
            np.mean(
                [not interval(x, model).guaranteed for x in law.rvs((400, n), random_state=rng)]
            )
            for n in (20, 50, 200, 1000)
        ]
        print(f"  {name}:", np.round(found, 3))
    print("of 100,000 samples that follow the model")
    for n, draw, model in [
        (30, lambda size: rng.poisson(0.1, size), "poisson"),
        (30, lambda size: rng.poisson(5, size), "poisson"),
        (30, rng.standard_exponential, "exponential_rate"),
        (30, rng.standard_normal, NormalMean(std=1)),
    ]:
        found = sum(bool(mle.interval(x, model).contradiction) for x in draw((10**5, n)))
        print(f"  {model}: {found}")
    print("the same of 400 samples of 100, 300 and 1,000 Weibull lifetimes, censored at 0.6")
    for shape in 0.5, 1, 1.5, 3:
        found = []
        for n in 100, 300, 1000:
            samples = (
                stats.CensoredData.right_censored(np.minimum(x, 0.6), x > 0.6)
                for x in rng.weibull(shape, (400, n))
            )
            found.append(np.mean([not interval(x, "exponential_mean").guaranteed for x in samples]))
        print(f"  shape {shape}:", np.round(found, 3))


if __name__ == "__main__":
    studies = (widths, anytime, arms, large_arms, simulated, checks)
    {study.__name__.replace("_", "-"): study for study in studies}[sys.argv[1]]()
