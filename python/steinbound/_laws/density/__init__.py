"""Finding and integrating densities known only by an unnormalised, vectorised logarithm."""

from steinbound._laws.density.log_density import LogDensity, as_support
from steinbound._laws.density.normalised import DensityMoments, moments

__all__ = ["DensityMoments", "LogDensity", "as_support", "moments"]
