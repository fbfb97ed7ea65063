from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats

def fill_bins(
    values: NDArray[Any], weights: Floats | None, knots: Floats, centre: int, workers: int, /
) -> Floats: ...
def sum_waves(
    values: NDArray[Any],
    weights: Floats | None,
    frequencies: Floats,
    origin: float,
    workers: int,
    /,
) -> Floats: ...
def sum_ranges(terms: Floats, firsts: NDArray[np.intp], stops: NDArray[np.intp], /) -> Floats: ...
