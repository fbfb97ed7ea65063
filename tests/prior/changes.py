"""Changes of one parameter's prior, in models whose posteriors are known by quadrature."""

from functools import cache, partial

import numpy as np
from scipy import special, stats

from steinbound.prior import from_draws
from tests.prior import twin

EFFECTS = np.array([28, 8, -3, 7, -1, 1, 18, 12.0])
ERRORS = np.array([15, 10, 16, 11, 9, 11, 10, 18.0])


def normal(estimate):
    """A coefficient x estimated with sd 1, one that is correlated with it, and an unrelated one."""

    def model(x):
        return -((x - estimate) ** 2) / 2, [(0.7 * x, 0.7 + 0 * x), (0 * x, 1 + 0 * x)]

    return np.linspace(-15, 15, 3001), model


def schools(precision):
    """The eight schools' spread x, their mean and one school, with errors over `precision`."""

    def model(x):
        errors = (ERRORS / precision) ** 2
        variances = errors + x[:, None] ** 2
        total = (1 / variances).sum(axis=1) + 1 / 25
        mean = (EFFECTS / variances).sum(axis=1) / total
        misfit = (np.log(variances) + EFFECTS**2 / variances).sum(axis=1) - mean**2 * total
        pull = errors[0] / variances[:, 0]
        school = pull * mean + (1 - pull) * EFFECTS[0], np.sqrt(pull * x**2 + pull**2 / total)
        return -(misfit + np.log(total)) / 2, [(mean, total**-0.5), school]

    return np.union1d(np.linspace(0, 30, 1501), np.geomspace(30, 3000, 500)), model


MODELS = {
    "normal, estimate 0": normal(0),
    "normal, estimate 2": normal(2),
    "normal, estimate 4": normal(4),
    "eight schools": schools(1),
    "precise schools": schools(2.5),
}


N, T, C, U = stats.norm, stats.t, stats.cauchy, stats.uniform
HN, HC, E = (partial(law, 0) for law in (stats.halfnorm, stats.halfcauchy, stats.expon))
# For each family of models, the changes that narrow its prior, and the others.
NARROWER = {
    "normal": [
        *((N(0, 10), new) for new in (N(0, 5), N(0, 2), N(0, 1), N(2, 0.5), U(-1, 4.5))),
        (C(0, 1), N(0, 1)),
        (N(0, 1), N(0, 0.7)),
    ],
    "schools": [
        *((HC(5), new) for new in (HN(5), E(3), HC(4), U(0, 10))),
        *((old, HC(5)) for old in (HC(25), U(0, 3000))),
        (HC(25), HN(3)),
        (HN(10), HN(5)),
        (HC(2), HC(1)),
    ],
}
OTHERS = {
    "normal": [
        *((N(0, 1), new) for new in (N(0, 1.2), N(0, 2), N(0, 10), N(1, 1), T(3), C(0, 1))),
        *((N(0, 0.3), T(freedom, 0, 0.3)) for freedom in (3, 10, 30)),
        *((N(0, 0.5), new) for new in (N(0, 0.7), C(0, 0.5), C(0, 0.1), stats.laplace(0, 0.35))),
        *((U(-edge, 2 * edge), N(0, 5)) for edge in (1.5, 3, 5)),
        (N(0, 5), N(0, 10)),
        (N(0, 2), N(0, 10)),
        (T(5, 0, 0.3), C(0, 0.3)),
        *((N(0, 10), C(0, scale)) for scale in (0.05, 0.3)),
    ],
    "schools": [
        *((HN(s), HC(s)) for s in (1, 2, 5, 10)),
        *((HN(5), new) for new in (HN(6), HN(10), HC(1))),
        *((HN(2), new) for new in (HN(3), E(2), E(1), HC(0.3))),
        *((U(0, edge), HC(25)) for edge in (5, 10, 20, 30)),
        *((E(s), HC(s)) for s in (1, 3)),
        *((stats.lognorm(0.5, 0, 4), new) for new in (HN(5), stats.lognorm(1, 0, 4))),
        (HC(5), HC(25)),
        (HC(1), HC(5)),
        (stats.gamma(2, 0, 2), E(4)),
        (stats.invgamma(3, 0, 8), HC(5)),
    ],
}


def family(model):
    return "normal" if model.startswith("normal") else "schools"


def misses(table, distances):
    """Whether each row is neither flagged nor within 1.96 errors of the truth."""
    unflagged = np.isin(table.status, ["resolved", "not resolved"])
    return unflagged & (abs(table.distance - distances) > 1.96 * table.error)


class Change:
    """The exact distances of a change of prior, and draws from before it."""

    def __init__(self, model, old, new):
        self.edges, self.model = MODELS[model]
        self.old, self.new = old, new
        x = (self.edges[1:] + self.edges[:-1]) / 2
        logs = self.model(x)[0] + np.log(np.diff(self.edges))
        before, after = (special.softmax(logs + law.logpdf(x)) for law in (old, new))
        self.cdf = np.r_[0, before.cumsum()]
        self.distances = [stats.wasserstein_distance(x, x, before, after)]
        self.distances += [
            np.trapezoid(abs(cdfs @ (after - before)), y) for y, cdfs in given(model)
        ]

    def draws(self, rng, correlation=0.0, shape=(4, 1000)):
        noise = twin.chains(rng, (*shape, 3), correlation)
        x = np.interp(special.ndtr(noise[..., 0]), self.cdf, self.edges)
        others = self.model(x.ravel())[1]
        return {"x": x} | {
            name: mean.reshape(shape) + sd.reshape(shape) * noise[..., j]
            for j, name, (mean, sd) in zip((1, 2), "yz", others, strict=True)
        }


@cache
def given(model):
    """The CDF of each other parameter, at each value of x."""
    edges, model = MODELS[model]
    y = 2 * np.sinh(np.linspace(-4.5, 4.5, 301))
    others = model((edges[1:] + edges[:-1]) / 2)[1]
    return [(y, special.ndtr((y[:, None] - mean) / sd)) for mean, sd in others]


def spike(width, at=0.0):
    """Half of its mass is in the spike, and half in a slab."""
    return stats.Mixture([stats.Normal(mu=at, sigma=width), stats.Normal(mu=0, sigma=10)])


PEAKS = {
    **{f"Cauchy, {scale}": C(0, scale) for scale in (0.3, 0.01, 0.0001)},
    **{f"spike, {width}": spike(width) for width in (0.3, 0.001)},
    "spike at 0.7": spike(0.001, 0.7),
}
FORMS = {
    "law": lambda old, new, x: ({"x": old}, {"x": new}),
    "function": lambda old, new, x: ({"x": old.logpdf}, {"x": new.logpdf}),
    "array": lambda old, new, x: (old.logpdf(x), new.logpdf(x)),
}


def peak_shares(new, form, estimate, rng, runs):
    """The runs with no flag and those that miss, for 2,000 draws of a vague fit with sd 1."""
    steps = np.geomspace(1e-9, 0.05, 2000)
    edges = np.unique(np.r_[np.linspace(-20, 20, 8001), steps, -steps, 0.7 + steps, 0.7 - steps])
    grid = (edges[1:] + edges[:-1]) / 2
    before, old = N(estimate).pdf(grid) * np.diff(edges), N(0, 100)
    distance = stats.wasserstein_distance(
        grid, grid, before, before * new.pdf(grid) / old.pdf(grid)
    )
    tables = [
        from_draws({"x": x}, *FORMS[form](old, new, x))
        for x in rng.normal(estimate, 1, (runs, 2000))
    ]
    unflagged = [table.status[0].endswith("resolved") for table in tables]
    return np.mean(unflagged), np.mean([misses(table, distance) for table in tables])
