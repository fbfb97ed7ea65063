"""Maximum likelihood: how normal the estimator is at your n, and intervals that hold there."""

from steinbound.mle._bound import Bound, Terms, bound, sample_size
from steinbound.mle._contrasts import difference, odds_ratio, ratio
from steinbound.mle._interval import interval
from steinbound.mle._models import statistics
from steinbound.mle._models.known import Beta, Mean, NormalMean, NormalVariance
from steinbound.mle._models.user import Model
from steinbound.mle._regions import GammaRegion, NormalRegion, Region, gamma_region, normal_region
from steinbound.mle._regression import Regression, regression
from steinbound.mle._result import Interval
from steinbound.mle._statistics import Statistics

__all__ = [
    "Beta",
    "Bound",
    "GammaRegion",
    "Interval",
    "Mean",
    "Model",
    "NormalMean",
    "NormalRegion",
    "NormalVariance",
    "Region",
    "Regression",
    "Statistics",
    "Terms",
    "bound",
    "difference",
    "gamma_region",
    "interval",
    "normal_region",
    "odds_ratio",
    "ratio",
    "regression",
    "sample_size",
    "statistics",
]
