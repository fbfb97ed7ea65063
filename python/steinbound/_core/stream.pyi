from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Ends: TypeAlias = tuple[float, float, float]
_Position: TypeAlias = tuple[int, list[tuple[float, float]]]
_Column: TypeAlias = NDArray[Any]

class Refused(ValueError): ...  # fmt: skip

class Measure:
    law: str
    total_weight: float
    slack: float
    def __bool__(self) -> bool: ...
    def cells(self) -> NDArray[np.float64]: ...
    def distances(self) -> tuple[_Ends, _Ends]: ...

class Snapshot:
    measure: Measure
    peak: float
    peak_at: int
    largest_deviation: float
    partial_sum: float
    mean: float
    std: float
    long_run_std: float

class Monitor:
    n: int
    settings: tuple[str, float | None, float | None, int, float]
    is_tuned: bool
    rounds: int
    position: _Position
    def __init__(
        self, kind: str, mean: float | None, std: float | None, burn_in: int, exponent: float, /
    ) -> None: ...
    def updated(self, x: _Column, companion: _Column | None, workers: int, /) -> Monitor: ...
    def head(self) -> NDArray[np.float64]: ...
    def snapshot(self) -> Snapshot: ...
    def history(self) -> list[tuple[int, _Ends, _Ends, float]]: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(payload: bytes, /) -> Monitor: ...
    def flushed(self) -> Monitor: ...
    def summarise(
        self, start: _Position, round: int, x: _Column, companion: _Column | None, workers: int, /
    ) -> _Position: ...
    def join(self, round: int, summary: _Position, start: _Position, /) -> _Position: ...
    def replay(
        self, start: _Position, x: _Column, companion: _Column | None, workers: int, /
    ) -> bytes: ...
    def absorbed(self, replayed: bytes, /) -> Monitor: ...

def partial_sums(x: _Column, mean: float, std: float, workers: int, /) -> NDArray[np.float64]: ...
def harmonic_weights(n: int, workers: int, /) -> NDArray[np.float64]: ...
