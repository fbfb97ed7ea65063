"""Exact distances between a sample and a sample or a law."""

from steinbound._distances.public import bounded_wasserstein, kolmogorov, wasserstein

__all__ = ["bounded_wasserstein", "kolmogorov", "wasserstein"]
