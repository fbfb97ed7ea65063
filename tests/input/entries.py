"""Every public call that takes a column of users' values. A new feature adds a line."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

import steinbound as sb

OTHER = np.array([1.0, 2.5, 7.0])
HINGE = sb.families.PiecewiseLinear([0.0, 3.0, 9.0], [0.0, 0.0, 6.0])


class Entry(NamedTuple):
    #: Takes x, a companion if there is one, and nan_policy; gives numbers that depend on them.
    call: Callable
    #: Any of: "stream" takes chunks, "dask" takes Dask, "weights" and "paired" have a companion,
    #: "infinite" takes infinities, "wide" shifts large integers, "matrix" takes two axes,
    #: "complete" has no nan_policy, and "costly" is tried on a few containers only.
    traits: str = ""

    def has(self, trait):
        return trait in self.traits.split()


class Rate(sb.mle.Model):
    space, monotone = (0, np.inf), True

    def law(self, theta):
        return stats.expon(scale=1 / theta)

    def score(self, x, theta):
        return 1 / theta - x


def read(monitor):
    return monitor.n, monitor.partial_sum, monitor.peak


def monitored(make):
    return Entry(lambda x, **o: read(make().update(x, **o)), "stream dask")


def distance(function, v):
    traits = "weights infinite matrix" + " wide" * (not isinstance(v, str))
    return Entry(lambda x, w=None, **o: function(x, v, w, **o), traits)


def on_points(function):
    def call(x, w=None, **options):
        found = np.atleast_1d(function(x, w, **options))
        return found[~np.isnan(found)]

    return Entry(call, "weights")


def sgd(x, sizes=0.5):
    found = sb.sgd.Monitor().update(x, x, sizes).result()
    arrays = found.averaged.estimate, found.last.estimate, found.covariance, found.last.covariance
    return np.concatenate([[found.n, found.step_ratio], *arrays], axis=None)


ENTRIES = {
    "asclt": Entry(lambda x, **o: read(sb.asclt(x, **o)), "stream dask"),
    "Monitor": monitored(lambda: sb.Monitor(mean=3, std=2)),
    "Monitor.stationary": monitored(sb.Monitor.stationary),
    "Monitor.functional": monitored(lambda: sb.Monitor.functional("area", mean=3, std=2)),
    "Monitor.product": monitored(lambda: sb.Monitor.product(3)),
    "Monitor.martingale": Entry(
        lambda x, v=2, **o: read(sb.Monitor.martingale().update(x, variances=v, **o)),
        "stream dask paired",
    ),
    "partial_sums": Entry(lambda x, **o: sb.partial_sums(x, mean=3, std=2, **o)),
    "Watch": Entry(
        lambda x, **o: np.frombuffer(sb.Watch().update(0).update(x, **o).to_bytes(), "u1"),
        "stream dask matrix",
    ),
    "sgd.Monitor": Entry(sgd, "paired matrix complete"),
    "Sketch": Entry(
        lambda x, w=None, **o: sb.Sketch().update(x, w, **o).wasserstein(OTHER).value,
        "stream dask weights",
    ),
    "Sketch.wasserstein": Entry(
        lambda x, w=None, **o: sb.Sketch().update(OTHER).wasserstein(x, w, **o).value,
        "weights infinite",
    ),
    "wasserstein": distance(sb.wasserstein, OTHER),
    "wasserstein from a law": distance(sb.wasserstein, "norm"),
    "kolmogorov": distance(sb.kolmogorov, OTHER),
    "bounded_wasserstein": distance(sb.bounded_wasserstein, OTHER),
    "witness": Entry(
        lambda x, w=None, **o: sb.witness(x, OTHER, w, **o)(OTHER), "weights infinite wide"
    ),
    "family_sup": Entry(
        lambda x, w=None, **o: (
            sb.family_sup(x, OTHER, w, family=sb.families.hinges([2]), **o).value
        ),
        "weights infinite wide",
    ),
    "stein.kernel": on_points(sb.stein.kernel),
    "stein.operator": on_points(sb.stein.operator),
    "stein.inverse_operator": on_points(sb.stein.inverse_operator),
    "stein.normal_bound": on_points(sb.stein.normal_bound),
    "stein.residual": on_points(lambda x, w, **o: sb.stein.residual(HINGE, x, w, **o)),
    "stein.decompose": on_points(
        lambda x, w, **o: sb.stein.decompose(np.sin, x, w, derivative=np.cos, **o).total
    ),
    "stein.ksd": Entry(
        lambda x, w=None, **o: sb.stein.ksd(x, np.negative, w, **o), "weights matrix"
    ),
    "mle.statistics": Entry(
        lambda x, **o: sb.mle.statistics(x, "normal_mean", **o).std, "stream dask"
    ),
    "mle.interval": Entry(lambda x, **o: sb.mle.interval(x, "poisson", **o).high, "stream dask"),
    "mle.interval of a Model": Entry(
        lambda x, **o: sb.mle.interval(x, Rate(), **o).estimate, "stream costly"
    ),
    "mle.regression": Entry(
        lambda x, t=1.0, **o: (
            sb.mle.regression(np.ones((len(x), 1)), x, "poisson", trials=t, **o).high
        ),
        "paired",
    ),
}
