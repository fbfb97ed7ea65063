"""Every kind of monitor, with data that suit it and its twin."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import steinbound as sb
from tests.stream import twin


class Kind(NamedTuple):
    make: Callable
    twin: Callable
    law: str = "norm"
    #: From standardised noise to the keyword arguments of `update`.
    columns: Callable = lambda noise: {"x": noise}


def iid(**options):
    return Kind(partial(sb.Monitor, **options), partial(twin.iid, **options))


def functional(kind, law):
    options = {"kind": kind, "mean": 0, "std": 1}
    return Kind(partial(sb.Monitor.functional, **options), partial(twin.functional, **options), law)


def martingale_columns(noise):
    variances = 0.25 + np.concatenate([[0], noise[:-1]]) ** 2
    return {"x": noise * np.sqrt(variances), "variances": variances}


KINDS = {
    "known": iid(mean=0, std=1),
    "unknown std": iid(mean=0),
    "unknown mean": iid(std=1),
    "estimated": iid(),
    "other average": iid(mean=0, std=1, weight_exponent=0.4),
    "stationary": Kind(sb.Monitor.stationary, twin.stationary),
    "stationary, known mean": Kind(
        partial(sb.Monitor.stationary, mean=0), partial(twin.stationary, mean=0)
    ),
    "martingale": Kind(sb.Monitor.martingale, twin.martingale, columns=martingale_columns),
    "maximum": functional("maximum", "halfnorm"),
    "occupation": functional("occupation", "arcsine"),
    "area": functional("area", "norm"),
    "product": Kind(
        partial(sb.Monitor.product, mean=3),
        partial(twin.product, mean=3),
        columns=lambda noise: {"x": 3 + 2 * np.tanh(noise)},
    ),
}


def cut(columns, start, stop):
    return {name: column[start:stop] for name, column in columns.items()}
