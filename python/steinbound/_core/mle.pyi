from enum import Enum
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

def evaluate(
    columns: NDArray[np.float64],
    y: NDArray[np.float64],
    trials: NDArray[np.float64],
    logistic: bool,
    position: NDArray[np.float64],
    curvature: bool,
    /,
) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]: ...

class PriorKind(Enum):
    gamma = 0
    gamma_by_size = 1
    inverse_gamma = 2
    beta = 3

class CountMixture:
    def __init__(
        self,
        prior: PriorKind,
        count: float,
        size: float,
        worths: NDArray[np.float64],
        weights: NDArray[np.float64],
        /,
    ) -> None: ...
    def terms(self, thetas: NDArray[np.float64], /) -> NDArray[np.float64]: ...
    def log_evidence(self, theta: float, /) -> float: ...

class Capitals:
    bases: list[float]
    slopes: list[float]
    def __init__(
        self, count: float, gap: float, variance: float, least: float, bets: NDArray[np.float64], /
    ) -> None: ...
    def distance(self, weights: NDArray[np.float64], level: float, /) -> float: ...

class Recipe:
    def __init__(self, least: float, most: float, whole: bool, extra: int, /) -> None: ...

class SampleSums:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, count: float, total: float, residue: float, spread: float, /) -> None: ...
    def added(
        self,
        x: NDArray[Any],
        recipe: Recipe,
        omit_nan: bool,
        workers: int,
        masked: NDArray[np.bool_] | None,
        /,
    ) -> SampleSums: ...
    def merge(self, other: SampleSums, /) -> None: ...
    def read(self) -> tuple[float, float, float, float, float, float, float, float]: ...
