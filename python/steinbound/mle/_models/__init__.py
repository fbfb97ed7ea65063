"""The models, by name."""

from typing import Any, TypeAlias

from steinbound._input.options import NanPolicy, choice
from steinbound.mle._family import Fit, Parametric, Summarised
from steinbound.mle._models.counts import Bernoulli, Poisson
from steinbound.mle._models.custom import Custom
from steinbound.mle._models.exponential import ExponentialMean, ExponentialRate
from steinbound.mle._models.known import Beta, BuiltIn, Mean, NormalMean, NormalVariance
from steinbound.mle._models.normal import NormalLocation, NormalScale
from steinbound.mle._models.user import Model
from steinbound.mle._reader import Summariser
from steinbound.mle._statistics import POSITIVE, REALS, Statistics

ModelLike: TypeAlias = str | Mean | NormalMean | NormalVariance | Beta | Model

FAMILIES = {
    family.name: family
    for family in (
        Bernoulli(),
        Poisson(),
        ExponentialMean(),
        ExponentialRate(),
        NormalLocation(),
        NormalScale(),
    )
}
#: The models with two parameters.
JOINT = {
    "normal": Summariser("normal", REALS, "std"),
    "gamma": Summariser("gamma", POSITIVE, "mean_log"),
}

_ELSEWHERE = {
    "beta": "pass sb.mle.Beta(b=...) or Beta(a=...), with the shape that is known",
    "binomial": (
        "use 'bernoulli', and give k successes in n trials as sb.mle.Statistics(n, total=k); add "
        "up the successes and the trials of several batches"
    ),
    "exponential": "say which parameter: 'exponential_rate' or 'exponential_mean'",
    "gamma": "it has two parameters, so use sb.mle.gamma_region",
    "mean": "pass sb.mle.Mean(low=..., high=...) or Mean(std=...), with what is known beforehand",
    "normal": "use 'normal_mean' or 'normal_variance', or sb.mle.normal_region for both",
}


def family_of(model: ModelLike) -> Parametric:
    if isinstance(model, str):
        if model in FAMILIES:
            return FAMILIES[model]
        if model in _ELSEWHERE:
            raise ValueError(f"model is {model!r}: {_ELSEWHERE[model]}")
        return FAMILIES[choice(model, "model", FAMILIES)]
    if isinstance(model, BuiltIn):
        return model._family
    if isinstance(model, Model):
        return Custom(model)
    found = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
    raise TypeError(f"model must be a model's name or an instance of a model, not {found}")


def fit_of(
    family: Parametric, x: Any, nan_policy: str, workers: int, exposure: Any = None, name: str = "x"
) -> Fit:
    if isinstance(family, Summarised):
        return family.fit(x, nan_policy, workers, exposure, name)
    if exposure is not None:
        raise ValueError(f"an exposure goes with the poisson model, not {family.name}")
    return family.fit(x, nan_policy, workers)


def statistics(
    x: Any,
    model: ModelLike,
    *,
    exposure: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Statistics:
    """The sufficient statistics of `x` for a built-in model, ``"normal"`` or ``"gamma"``.

    `x` and `exposure` are as for `interval`. A Dask collection is summarised where its chunks lie.
    It is read once, in constant memory, and each value is checked against the model's support.
    The result is the same for any number of `workers`.
    """
    if isinstance(model, str) and model in JOINT:
        return JOINT[model].read(x, nan_policy, workers, exposure)
    family = family_of(model)
    if not isinstance(family, Summarised):
        raise TypeError(f"the {family.name} model has no sufficient statistics")
    return family.reader.read(x, nan_policy, workers, exposure)
