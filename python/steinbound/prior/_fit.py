"""One face for the draws of a fit: an array, a mapping, a data frame, or one of ArviZ's objects."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import as_data, as_floats, is_dask
from steinbound._input.data import Data, Floats
from steinbound._input.extras import require
from steinbound._input.rows import Rows, require_same_labels
from steinbound._input.rules import Fault, Rule, at_position
from steinbound._input.tables import collected, is_table, labels_of, library_of
from steinbound.prior import _names

#: Fewer draws leave too short a tail to fit.
MIN_DRAWS = 25
MAX_DRAWS = 10**8

_DRAW = Rule("draws must be finite", omissible=False, complete=True)


class FitDraws:
    """Variables whose leading axes, `shape`, are (draws,) or (chains, draws).

    `per_draw` is the shape of an array that is known to have one value a draw, if there is one.
    """

    def __init__(self, source: Any, per_draw: tuple[int, ...] | None = None) -> None:
        self.source = source = collected(source)
        #: The log prior's terms that came with the draws, and the whole of it.
        self.terms: dict[str, Any] = {}
        # The first pandas object to be met, whose index every other must share.
        self._labelled: tuple[str, Data] | None = None
        if library_of(source) == "pandas":
            self._labelled = "draws", Data(np.empty(0), labels=source.index)
        self._dataset: Any = None
        self._dims: tuple[str, ...] = ()
        if hasattr(source, "posterior") and not hasattr(source, "columns"):
            self._open_dataset(source.posterior)
            self.terms = dict(getattr(getattr(source, "log_prior", None), "data_vars", {}))
        elif library_of(source) == "xarray":
            one = not hasattr(source, "data_vars")
            self._open_dataset(source.to_dataset(name=source.name or "x") if one else source)
        else:
            self.variables = _variables(source)
            self.shape = self._leading_shape(per_draw)
        self.terms |= {
            term: values
            for name, values in self.variables.items()
            if (term := _names.term_of(name))
        }
        self.total = next((name for name in _names.TOTALS if name in self.variables), None)
        self.size = math.prod(self.shape)
        #: What puts the draws chain after chain, if they are not so already.
        self.order, self.chains = self._chain_order()
        if self.size < 4 * self.chains:
            # Such chains have no memory to estimate. End to end, they show what little there is.
            self.chains = 1

    def require_enough(self) -> None:
        if not MIN_DRAWS <= self.size <= MAX_DRAWS:
            raise ValueError(
                f"there must be from {MIN_DRAWS} to {MAX_DRAWS:,} draws, not {self.size:,}"
            )

    def parameters(self, var_names: Any, besides: Collection[str]) -> list[str]:
        if var_names is not None:
            wanted = [var_names] if isinstance(var_names, str) else var_names
            names = list(dict.fromkeys(name for one in wanted for name in self.parts_of(one)))
        else:
            names = [n for n in self.variables if n not in besides and _names.is_parameter(n)]
        if not names:
            raise ValueError("draws has no parameters")
        return names

    def has(self, name: str) -> bool:
        return name in self.variables or bool(_names.elements_of(name, self.variables))

    def parts_of(self, name: str) -> list[str]:
        return _names.parts_of(str(name), self.variables)

    def values(self, name: str) -> NDArray[Any]:
        """A variable in its own dtype, with the draws on the leading axes."""
        data = as_data(self._aligned(self.variables[name], repr(name)), f"the draws of {name!r}")
        return self._led_by_draws(data.floats() if data.has_gaps else data.values, repr(name))

    def stacked(self, name: str) -> NDArray[Any]:
        """The same, where elements in separate columns make the last axis."""
        return self.stack([self.values(part) for part in self.parts_of(name)])

    @staticmethod
    def stack(parts: list[NDArray[Any]]) -> NDArray[Any]:
        return parts[0] if len(parts) == 1 else np.stack(parts, axis=-1)

    def holding(self, values: dict[str, Floats]) -> Any:
        """Other values of the variables, as one chain, in a container like that of the draws."""
        source, first = self.source, next(iter(values.values()))
        if self._dataset is None:
            if is_table(source) and library_of(source) in ("pandas", "polars"):
                return type(source)(values)
            return first if self.variables.get(next(iter(values))) is source else values
        picks = {dim: np.zeros(n, int) for dim, n in zip(self._dims, first.shape, strict=False)}
        dataset = self._dataset[list(values)].drop_vars(self._dims, errors="ignore")
        dataset = dataset.isel(picks).transpose(*self._dims, ...).copy(data=values)
        if hasattr(source, "posterior"):
            return require("xarray", "draws").DataTree.from_dict({"posterior": dataset})
        return dataset if hasattr(source, "data_vars") else dataset[next(iter(values))]

    def weights(self) -> Floats | None:
        """The weights that came with the draws, in their own order and summing to 1."""
        if _names.LOG_WEIGHT not in self.variables:
            return None
        logs = self.per_draw(self.values(_names.LOG_WEIGHT), _names.LOG_WEIGHT)
        if not math.isfinite(top := logs.max()):
            raise ValueError(f"{_names.LOG_WEIGHT} is {top} at {self.place(int(logs.argmax()))}")
        weights = np.exp(logs - top)
        if (effective := weights.sum() ** 2 / (weights @ weights)) < MIN_DRAWS:
            raise ValueError(
                f"{_names.LOG_WEIGHT} leaves the worth of {effective:.3g} draws, "
                f"but there must be {MIN_DRAWS}"
            )
        return np.asarray(weights / weights.sum())

    def fault(self, name: str, label: str) -> str:
        """Why the core could not use one of a variable's elements."""

        def origin(fault: Fault) -> str:
            (position,) = fault.position
            return at_position(fault).replace(f"position {position}", self.place(position))

        values = self.values(name).reshape(self.size, -1)[:, self.rows(name)[0].index(label)]
        try:
            Rows.of((repr(label), Data(values, origin=origin), _DRAW)).kept(omit=False)
        except ValueError as error:
            return str(error)
        return f"the draws of {label!r} span more than float64 holds"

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
        return values if self.order is None else values[self.order]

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
        if is_dask(values):
            return values.compute()
        if library_of(values) == "pandas" and hasattr(values, "iloc"):
            labelled = name, Data(np.empty(0), labels=values.index)
            self._labelled = self._labelled or labelled
            require_same_labels([self._labelled[0], name], [self._labelled[1], labelled[1]])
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
        known = (np.shape(v) for name, v in self.variables.items() if name in _names.TOTALS)
        if per_draw := per_draw or next(known, None):
            if len(per_draw) > 2 or (per_draw == fewest and self._has_elements(fewest)):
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

    def _has_elements(self, shape: tuple[int, ...]) -> bool:
        """Whether what might be many short chains is rather one row a draw: its columns differ."""
        if shape[0] <= shape[1]:
            return False
        name, values = next((n, v) for n, v in self.variables.items() if np.shape(v) == shape)
        table = as_floats(self._aligned(values, repr(name)), name)
        with np.errstate(all="ignore"):
            return bool(len(table) * table.mean(axis=0).var() > 12 * table.var(axis=0).mean())

    def _counter(self, is_wanted: Callable[[str], bool]) -> NDArray[Any] | None:
        for name in filter(is_wanted, self.variables):
            return np.asarray(self.variables[name])
        if self._labelled is not None:
            index = self._labelled[1].labels
            for level in filter(is_wanted, map(str, index.names)):
                return np.asarray(index.get_level_values(level))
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


def _misaligned(name: str, fault: str) -> ValueError:
    return ValueError(f"{name} does not line up with the draws: it {fault}")


def _variables(source: Any) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return {str(name): values for name, values in source.items()}
    names = labels_of(source) if is_table(source) else None
    names = names or getattr(getattr(source, "dtype", None), "names", None)
    if names is None:
        as_data(source, "draws")
        return {str(getattr(source, "name", None) or "x"): source}
    if len(set(names)) < len(names):
        raise ValueError("draws has two columns of the same name")
    if library_of(source) == "pandas":
        # An array is much quicker to handle than a Series, which adds up over many columns.
        return {str(n): c.values if isinstance(c.dtype, np.dtype) else c for n, c in source.items()}
    return {str(name): source[name] for name in names}
