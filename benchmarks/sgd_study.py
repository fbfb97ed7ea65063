"""How often `sb.sgd.Monitor`'s 95% intervals miss, over a grid of problems and step sizes.

    python -m benchmarks.sgd_study [RUNS [STEPS]]

An interval that is withheld does not miss. Each line gives a cell's worst coordinate.
"""

import itertools
import math
import sys

import numba
import numpy as np

import steinbound as sb

# Each has the scales of its features, and θ* in units of those. The last has an intercept,
# which makes fewer than 1% of logistic outcomes 1.
DESIGNS = {
    "d = 1": ([1], [1.5]),
    "d = 3": ([1, 1, 1], [1, -1, 0.5]),
    "d = 3, strong": ([1, 1, 1], [4, 0, -1]),
    "d = 3, uneven": ([2, 1, 0.4], [1, -1, 0.5]),
    "d = 10, sparse": ([0.5] * 10, [2] + [0] * 9),
    "d = 2, rare": ([1, 1], [-5, 0.5]),
}
SCALINGS = (1, 3, 10)
# g_k = c (k + 10)^-a
STEPS = [(0.1, 0.6), (0.5, 0.6), (3, 0.6), (0.5, 0.51), (2, 0.75), (10, 0.9), (0.005, 0)]
STEPS += [(0.05, 0), (0.02, "cosine")]
CELLS = list(itertools.product(["least squares", "logistic"], DESIGNS, SCALINGS, STEPS))


@numba.njit(fastmath=True)
def descend(features, targets, sizes, logistic):
    iterates, gradients = np.empty_like(features), np.empty_like(features)
    theta = np.zeros(features.shape[1])
    for k in range(len(features)):
        fit = 0.0
        for j in range(theta.size):
            fit += features[k, j] * theta[j]
        misfit = (1 / (1 + math.exp(min(-fit, 500))) if logistic else fit) - targets[k]
        for j in range(theta.size):
            gradients[k, j] = misfit * features[k, j]
            iterates[k, j] = theta[j] = theta[j] - sizes[k] * gradients[k, j]
    return iterates, gradients


def runs_of(rng, n):
    """One run of each cell, with its θ*."""
    k = np.arange(n)
    cosine = np.cos(np.pi / 2 * k / n) ** 2
    sizes = {(c, a): c * (cosine if a == "cosine" else (k + 11.0) ** -a) for c, a in STEPS}
    for design, (scales, effects) in DESIGNS.items():
        standard = rng.standard_normal((n, len(scales)))
        if "rare" in design:
            standard[:, 0] = 1
        targets = {
            "least squares": standard @ effects + rng.standard_normal(n),
            "logistic": (standard @ effects > rng.logistic(size=n)).astype(float),
        }
        for scaling in SCALINGS:
            units = scaling * np.array(scales)
            features = standard * units
            for loss, steps in itertools.product(targets, STEPS):
                run = descend(features, targets[loss], sizes[steps], loss == "logistic")
                yield (loss, design, scaling, steps), (*run, sizes[steps]), effects / units


def main(runs=60, n=50_000):
    rng, found = np.random.default_rng(1), {cell: [] for cell in CELLS}
    for _ in range(runs):
        for cell, run, truth in runs_of(rng, n):
            try:
                result = sb.sgd.Monitor().update(*run).result()
            except ValueError:  # The run diverged.
                continue
            if np.isfinite(result.averaged.high).all():
                both = result.averaged, result.last
                plain = 1.96 * np.sqrt(np.diag(result.averaged.covariance))
                widening = (result.averaged.high - result.averaged.estimate) / plain
                found[cell].append([*((i.low > truth) | (i.high < truth) for i in both), widening])
    print(f"{'':<54}printed  averaged misses  last misses  widened by")
    lines = {cell: np.array(rows) for cell, rows in found.items() if rows}
    for cell, rows in lines.items():
        averaged, last = rows[:, :2].sum(axis=0).max(axis=1) / runs
        print(
            f"{', '.join(map(str, cell)):<54}{len(rows) / runs:>7.0%}{averaged:>17.0%}{last:>13.0%}"
            f"{np.median(rows[:, 2]):>12.2f}"
        )
    missed = np.concatenate([rows[:, :2].mean(axis=2) for rows in lines.values()]).mean(axis=0)
    worst = np.max([rows[:, :2].sum(axis=0).max(axis=1) for rows in lines.values()], axis=0) / runs
    print("The worst cells miss {:.0%} (averaged) and {:.0%} (last).".format(*worst))
    print(f"{len(lines)} of {len(CELLS)} cells print intervals. Of all those printed, ", end="")
    print("{:.1%} of averaged and {:.1%} of last ones miss.".format(*missed))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
