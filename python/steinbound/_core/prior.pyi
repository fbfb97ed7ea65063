from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

def shifts(
    draws: Sequence[NDArray[Any]],
    excess: NDArray[np.float64],
    chains: int,
    workers: int,
    old: NDArray[np.float64] | None,
    /,
) -> NDArray[np.float64]:
    """For each row of draws: the distance, its error, the noise floor, the mean's shift, the sd."""

def means(series: NDArray[Any], chains: int, /) -> NDArray[np.float64]:
    """For each row of draws: the mean, its Monte Carlo error, and the effective sample size."""
