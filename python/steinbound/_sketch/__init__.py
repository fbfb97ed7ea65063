"""The mergeable sketch."""

from steinbound._sketch.sketch import Sketch

__all__ = ["Sketch"]
