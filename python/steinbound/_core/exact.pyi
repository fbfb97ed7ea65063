from typing import Any

import numpy as np
from numpy.typing import NDArray

def distances(
    metric: int,
    u: NDArray[Any],
    v: object,
    u_weights: NDArray[Any] | None,
    v_weights: NDArray[Any] | None,
    omit_nan: bool,
    workers: int,
    origin: int | None = None,
    /,
) -> Any: ...
def steps(
    u: NDArray[Any], v: NDArray[Any], u_weights: NDArray[Any] | None, workers: int, /
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def witness(
    u: NDArray[Any],
    v: object,
    u_weights: NDArray[Any] | None,
    v_weights: NDArray[Any] | None,
    workers: int,
    /,
) -> tuple[float, NDArray[np.float64], NDArray[np.float64], tuple[float, float]]: ...
def bounded_witness(
    u: NDArray[Any],
    v: object,
    u_weights: NDArray[Any] | None,
    v_weights: NDArray[Any] | None,
    workers: int,
    /,
) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]: ...
