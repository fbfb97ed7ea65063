"""One face for the draws of a fit: an array, a mapping, a data frame, or one of ArviZ's objects."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats, as_data, as_floats
from steinbound.prior import _names

#: Fewer draws leave too short a tail to fit.
MIN_DRAWS = 25
MAX_DRAWS = 10**8


class Fit:
    """Variables whose leading axes, `shape`, are (draws,) or (chains, draws).

    `per_draw` is the shape of an array that is known to have one value a draw, if there is one.
    """

    def __init__(self, source: Any, per_draw: tuple[int, ...] | None) -> None:
        self.source = source
        #: The log prior's terms that came with the draws, and the whole of it.
        self.terms: dict[str, Any] = {}
        self._index = source.index if _is_from(source, "pandas") else None
        self._dataset: Any = None
        self._dims: tuple[str, ...] = ()
        if hasattr(source, "posterior") and not hasattr(source, "columns"):
            self._open_dataset(source.posterior)
            self.terms = dict(getattr(getattr(source, "log_prior", None), "data_vars", {}))
        elif _is_from(source, "xarray"):
            one = not hasattr(source, "data_vars")
            self._open_dataset(source.to_dataset(name=source.name or "x") if one else source)
        else:
            self.variables = _variables(source)
            self.shape = self._leading_shape(per_draw)
        self.terms |= {
            name.removeprefix(_names.TERM): values
            for name, values in self.variables.items()
            if name.startswith(_names.TERM)
        }
        self.total = next((name for name in _names.TOTALS if name in self.variables), None)
        self.size = math.prod(self.shape)
        self._order, self.chains = self._chain_order()
        if not MIN_DRAWS <= self.size <= MAX_DRAWS:
            raise ValueError(
                f"there must be from {MIN_DRAWS} to {MAX_DRAWS:,} draws, not {self.size:,}"
            )
        if self.size < 4 * self.chains:
            raise ValueError(f"each chain needs 4 draws, but {self.chains} chains have {self.size}")

    def parameters(self, var_names: Any, besides: Collection[str]) -> list[str]:
        if var_names is not None:
            wanted = [var_names] if isinstance(var_names, str) else var_names
            names = list(dict.fromkeys(name for one in wanted for name in self.parts_of(one)))
        else:
            names = [n for n in self.variables if n not in besides and _names.is_parameter(n)]
        if not names:
            raise ValueError("draws has no parameters")
        return names

    def parts_of(self, name: str) -> list[str]:
        return _names.parts_of(str(name), self.variables)

    def values(self, name: str) -> NDArray[Any]:
        """A variable in its own dtype, with the draws on the leading axes."""
        values = self._aligned(self.variables[name], repr(name))
        data = as_data(values, f"the draws of {name!r}")
        if data.masked is not None or data.null is not None:
            return self._led_by_draws(as_floats(values, name), repr(name))
        return self._led_by_draws(data.values, repr(name))

    def rows(self, name: str) -> tuple[list[str], NDArray[Any]]:
        """The names of a variable's elements, and a row of draws for each, chain after chain."""
        values = self.values(name)
        elements = values.shape[len(self.shape) :]
        rows = self.in_chain_order(values.reshape(self.size, math.prod(elements))).T
        if not elements:
            return [name], rows
        axes: list[Sequence[Any]] = [range(size) for size in elements]
        if self._dataset is not None:
            dims = [dim for dim in self.variables[name].dims if dim not in self._dims]
            axes = [self._dataset[dim].values.tolist() for dim in dims]
        labels = itertools.product(*([str(label) for label in axis] for axis in axes))
        return [f"{name}[{', '.join(label)}]" for label in labels], rows

    def per_draw(self, values: Any, name: str) -> Floats:
        """One value for each draw, in the draws' own order. Further axes are summed."""
        floats = as_floats(self._aligned(values, name), name)
        if floats.ndim == 0:
            return np.full(self.size, floats)
        with np.errstate(invalid="ignore"):
            return np.asarray(self._led_by_draws(floats, name).reshape(self.size, -1).sum(axis=1))

    def in_chain_order(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self._order is None else values[self._order]

    def place(self, position: int) -> str:
        """Words for a draw, from its position in the draws' own order."""
        if len(self.shape) == 1:
            return f"position {position}"
        return "chain {}, draw {}".format(*divmod(position, self.shape[1]))

    def _open_dataset(self, group: Any) -> None:
        self._dataset = dataset = group.to_dataset() if hasattr(group, "children") else group
        layouts = (("chain", "draw"), ("draw",), ("sample",))
        self._dims = next((dims for dims in layouts if set(dims) <= set(dataset.dims)), ())
        if not self._dims:
            found = _names.listed(dataset.dims)
            raise ValueError(f"draws must have the dimensions chain and draw, but has {found}")
        self.variables = {str(name): dataset.variables[name] for name in dataset.data_vars}
        self.shape = tuple(dataset.sizes[dim] for dim in self._dims)

    def _aligned(self, values: Any, name: str) -> Any:
        """Labelled values as a bare array, if their labels are those of the draws."""
        if self._dims and hasattr(values, "dims") and values.dims:
            if not set(self._dims) <= set(values.dims):
                raise _misaligned(name, f"has the dimensions {values.dims}, and not {self._dims}")
            for dim, index in getattr(values, "indexes", {}).items():
                if dim in self._dims and not index.equals(self._dataset.get_index(dim)):
                    raise _misaligned(name, f"has other {dim} coordinates")
            leading = values.dims[: len(self._dims)] == self._dims
            return (values if leading else values.transpose(*self._dims, ...)).values
        labelled = self._index is not None and _is_from(values, "pandas")
        if labelled and len(values) == self.size and not values.index.equals(self._index):
            raise _misaligned(name, "has another index")
        return values

    def _led_by_draws(self, values: NDArray[Any], name: str) -> NDArray[Any]:
        if values.shape[: len(self.shape)] != self.shape:
            raise _misaligned(name, f"has shape {values.shape}, where {self.shape} should lead")
        return values

    def _leading_shape(self, per_draw: tuple[int, ...] | None) -> tuple[int, ...]:
        shapes: list[tuple[int, ...]] = [np.shape(values) for values in self.variables.values()]
        fewest = min(shapes, key=len, default=())
        if not fewest:
            raise ValueError("draws must hold an array of draws for each variable")
        if len(fewest) == 1:
            return fewest
        if per_draw is not None:
            if len(per_draw) > 2 or (len(per_draw) == 2 and per_draw[0] > per_draw[1]):
                raise ValueError(
                    "a log prior must have one value a draw, with shape (draws,) or "
                    f"(chains, draws), but has shape {per_draw}; sum it over a variable's elements"
                )
            if fewest[: len(per_draw)] != per_draw:
                raise _misaligned("the log prior", f"has shape {per_draw}, and they have {fewest}")
            return per_draw
        if fewest[0] < MIN_DRAWS:
            return fewest[:2]
        if fewest[1] < MIN_DRAWS or len({shape[1] for shape in shapes}) > 1:
            return fewest[:1]
        raise ValueError(
            f"draws of shape {fewest} could start with (chains, draws) or with (draws,); give a "
            "log prior as an array with one value a draw, to settle which"
        )

    def _counter(self, is_wanted: Callable[[str], bool]) -> NDArray[Any] | None:
        for name in filter(is_wanted, self.variables):
            return np.asarray(self.variables[name])
        if self._index is not None:
            for level in filter(is_wanted, map(str, self._index.names)):
                return np.asarray(self._index.get_level_values(level))
        return None

    def _chain_order(self) -> tuple[NDArray[np.intp] | None, int]:
        """What puts a table's rows chain after chain, if they are not, and the number of chains."""
        if len(self.shape) == 2:
            return None, self.shape[0]
        if (chain := self._counter(_names.is_chain)) is None:
            return None, 1
        _, codes, counts = np.unique(chain, return_inverse=True, return_counts=True)
        draw = self._counter(_names.is_draw)
        order = np.lexsort([codes] if draw is None else [draw, codes])
        # Chains of unequal length are taken end to end, as one.
        chains = counts.size if np.unique(counts).size == 1 else 1
        return (None if (np.diff(order) == 1).all() else order), chains


def _is_from(value: object, library: str) -> bool:
    return type(value).__module__.partition(".")[0] == library


def _misaligned(name: str, fault: str) -> ValueError:
    return ValueError(f"{name} does not line up with the draws: it {fault}")


def _variables(source: Any) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return {str(name): values for name, values in source.items()}
    names = getattr(source, "column_names", None)
    if names is None and not hasattr(source, "__dask_graph__"):
        names = getattr(source, "columns", None)
    if names is None:
        names = getattr(getattr(source, "dtype", None), "names", None)
    if names is None:
        as_data(source, "draws")
        return {str(getattr(source, "name", None) or "x"): source}
    if len(set(names)) < len(names):
        raise ValueError("draws has two columns of the same name")
    if _is_from(source, "pandas"):
        # An array is much quicker to handle than a Series, which adds up over many columns.
        return {str(n): c.values if isinstance(c.dtype, np.dtype) else c for n, c in source.items()}
    return {str(name): source[name] for name in names}
