"""The size and power of `sb.stein.ksd_test` at the 5% level.

    python -m benchmarks.discrepancy_study [RUNS]

A run that is refused as too short is not rejected.
"""

import itertools
import sys

import numpy as np

import steinbound as sb
from tests.stein import samplers


def report(name, x, score, chains=1):
    runs, n, d = x.shape
    shape = (runs // chains, chains, n, d)
    rejected = []
    for seed, run in enumerate(zip(x.reshape(shape), score.reshape(shape), strict=True)):
        try:
            rejected.append(sb.stein.ksd_test(*run, rng=seed).rejected)
        except ValueError:
            continue
    lag = np.corrcoef(x[:, 1:, 0].ravel(), x[:, :-1, 0].ravel())[0, 1]
    print(
        f"{name:<22}{f'{chains} x {n} x {d}':>16}{lag:>8.2f}{1 - len(rejected) / shape[0]:>9.1%}"
        f"{sum(rejected) / shape[0]:>10.1%}"
    )


def main(runs=1000):
    rng = np.random.default_rng(0)
    print(f"{'':<22}{'chains x n x d':>16}{'lag 1':>8}{'refused':>9}{'rejected':>10}")
    targets = samplers.normal, samplers.student, samplers.logistic
    for target, correlation in itertools.product(targets, (0, 0.5, 0.9)):
        report(target.__name__, *target(rng, (runs, 2000, 2), correlation))
    for chains, n, d, correlation in [
        (1, 100, 1, 0),
        (1, 1000, 1, 0.9),
        (1, 2000, 2, -0.9),
        (4, 500, 2, 0.9),
        (100, 10, 2, 0.9),
        (1, 2000, 10, 0.9),
    ]:
        shape = (runs * chains // (1 + d // 5), n, d)
        report("normal", *samplers.normal(rng, shape, correlation), chains)
    report("normal", *samplers.normal(rng, (runs // 5, 1000, 100), 0.5))
    for correlation in (0.97, 0.99, 0.998):
        x = rng.normal(size=(runs // 4, 2000, 10))
        x[..., :1] = samplers.normal(rng, (runs // 4, 2000, 1), correlation)[0]
        x = x @ np.linalg.qr(np.tri(10))[0].T
        report(f"one direction at {correlation}", x, -x)
    for d in (2, 10):
        report("Langevin, variance 4/3", *samplers.langevin(rng, (runs // d, 2000, d)))
    report("Langevin, variance 4/3", *samplers.langevin(rng, (runs // 20, 2000, 100)))
    x = samplers.normal(rng, (runs // 5, 2000, 2), 0.5)[0]
    report("mean off by 0.15 sd", x, 0.15 - x)
    ridge = np.array([[1, 0.99], [0, 0.141]])
    for name, y in [("ridge", x), ("ridge, 15% too long", x * [1.15, 1])]:
        report(name, y @ ridge, -y @ np.linalg.inv(ridge).T)
    report("normal for t(4)", x, -5 * x / (4 + x * x))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
