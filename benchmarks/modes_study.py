"""How often `impact` misses a mode: python -m benchmarks.modes_study [RUNS [APART]]

A run is wrong if its distance is off by more than 0.1%, or its upper bound is below the truth.
"""

import itertools
import sys

import numpy as np

import steinbound as sb
from tests.prior.modes import SHAPES, distance_on_grid, random_case


def main(runs=100, apart=200):
    rng = np.random.default_rng(0)
    print("| Peaks | Widths differ by up to | Runs | Wrong | Refused |")
    for shape, widths in itertools.product(SHAPES, (1, 10, 100)):
        wrong = refused = 0
        for run in range(runs):
            arguments, grid = random_case(rng, 2 + run % 2, shape, widths, apart)
            right = distance_on_grid(*arguments[:2], grid)
            try:
                found = sb.prior.impact(*arguments)
            except ValueError:
                refused += 1
            else:
                wrong += abs(found.distance / right - 1) > 1e-3 or found.upper < 0.999 * right
        print(f"| {shape} | {widths} | {runs} | {wrong} | {refused} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
