"""The almost sure central limit theorem on streams."""

from steinbound._stream.arrays import harmonic_weights, partial_sums
from steinbound._stream.monitor import Monitor, asclt

__all__ = ["Monitor", "asclt", "harmonic_weights", "partial_sums"]
