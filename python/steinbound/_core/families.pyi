from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats

class LinearPieces:
    def __init__(
        self,
        knots: Floats,
        firsts: NDArray[np.intp],
        lasts: NDArray[np.intp],
        slopes: Floats,
        owners: NDArray[np.intp],
        members: int,
        /,
    ) -> None: ...
    def between(
        self,
        u: NDArray[Any],
        u_weights: Floats | None,
        v: NDArray[Any],
        v_weights: Floats | None,
        workers: int,
        /,
    ) -> Floats: ...
    def against(
        self, u: NDArray[Any], weights: Floats | None, centre: float, law: Floats, workers: int, /
    ) -> Floats: ...

def sum_waves(
    values: NDArray[Any],
    weights: Floats | None,
    frequencies: Floats,
    origin: float,
    workers: int,
    /,
) -> Floats: ...
