from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._core.stream import Measure

_Floats: TypeAlias = NDArray[np.float64]

MOST_COORDINATES: int

class Run:
    n: int
    dimension: int
    def __init__(self, burn_in: int | None, /) -> None: ...
    def updated(
        self, iterates: NDArray[Any], gradients: NDArray[Any], sizes: NDArray[Any], workers: int, /
    ) -> Run: ...
    def last(self) -> tuple[_Floats, float]: ...
    def moments(self) -> tuple[int, float, _Floats, _Floats, _Floats]: ...
    def measure(self, coordinate: int, /) -> Measure: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(payload: bytes, /) -> Run: ...
