from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Flags: TypeAlias = NDArray[np.bool_] | None
_Column: TypeAlias = tuple[NDArray[Any], _Flags, _Flags, float, float, bool, bool, bool, bool]

class Refusal(ValueError):
    args: tuple[int, int, str]  # row, column and reason

def screen(columns: Sequence[_Column], size: int, /) -> _Flags: ...
def select(values: NDArray[Any], kept: NDArray[np.bool_]) -> NDArray[Any]: ...
