"""Impacts from 50-digit quadrature, and the calls that should give them."""

import csv
from pathlib import Path

import numpy as np
from scipy import stats

from steinbound.prior import binomial, exponential, normal_mean, normal_variance, poisson

with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
    EXPECTED = {
        row.pop("case"): {key: float(text) for key, text in row.items() if text}
        for row in csv.DictReader(file)
    }


def bernoulli(x, n):
    return lambda p: x * np.log(p) + (n - x) * np.log1p(-p)


BILLION = 10**9
CALLS = dict(
    zip(
        EXPECTED,
        [
            lambda: binomial(3, 10, (2, 5)),
            lambda: binomial(0, 10, (1, 3)),
            lambda: binomial(3, 10, "haldane"),
            lambda: binomial(0, 10, "jeffreys"),
            lambda: binomial(5, 10, "jeffreys"),
            lambda: binomial(437, 980, "jeffreys"),
            lambda: binomial(300_000, 10**6, (2, 5)),
            lambda: binomial(500_000, 10**6, "jeffreys"),
            lambda: binomial(3e8, BILLION, (2, 5)),
            lambda: binomial(5e8, BILLION, "jeffreys"),
            lambda: binomial(5e8, BILLION, "haldane"),
            lambda: normal_mean(1, 10, (0, 1), std=1),
            lambda: normal_mean(0, BILLION, (0, 1), std=1),
            lambda: poisson(122, 200, (2, 2)),
            lambda: poisson(5e8, BILLION, (2, 2)),
            lambda: exponential(30, 12, (3, 4)),
            lambda: normal_variance(30, 20, (3, 5)),
            lambda: normal_variance(30, 20, (0, 0)),
            lambda: binomial(3, 10, (2, 5), baseline="jeffreys"),
            lambda: binomial(3, 10, "jeffreys", baseline=(2, 5)),
            lambda: binomial(3, 10, stats.uniform(0.2, 0.4)),
            lambda: binomial(3, 10, stats.uniform(0, 0.5)),
            lambda: normal_mean(1, 10, stats.cauchy(), std=1),
        ],
        strict=True,
    )
)
