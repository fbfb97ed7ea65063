"""Maximum likelihood: how normal the estimator is at your n, and intervals that hold there."""

from steinbound.mle._bound import Bound, Terms, bound, sample_size
from steinbound.mle._interval import Interval, interval
from steinbound.mle._models import statistics
from steinbound.mle._models.beta import Beta
from steinbound.mle._models.normal import NormalMean, NormalVariance
from steinbound.mle._models.user import Model
from steinbound.mle._regions import GammaRegion, NormalRegion, Region, gamma_region, normal_region
from steinbound.mle._regression import Regression, regression
from steinbound.mle._statistics import Statistics

__all__ = [
    "Beta",
    "Bound",
    "GammaRegion",
    "Interval",
    "Model",
    "NormalMean",
    "NormalRegion",
    "NormalVariance",
    "Region",
    "Regression",
    "Statistics",
    "Terms",
    "bound",
    "gamma_region",
    "interval",
    "normal_region",
    "regression",
    "sample_size",
    "statistics",
]
