"""How far your data are from the limit theorem, with bounds that hold at your n."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from steinbound import concentration, families, mle, plot, prior, sgd, simd, stein
    from steinbound._cells.enclosure import Enclosure
    from steinbound._compare.compare import compare
    from steinbound._compare.comparison import Comparison
    from steinbound._compare.results import ColumnDrift, Distance, Shares
    from steinbound._compare.table_sketch import TableSketch
    from steinbound._distances.public import bounded_wasserstein, kolmogorov, wasserstein
    from steinbound._distances.witness import witness
    from steinbound._saved.load import load
    from steinbound._sketch import Sketch
    from steinbound._stream import Monitor, asclt, harmonic_weights, partial_sums
    from steinbound._watch import Alarm, Watch
    from steinbound.families import family_sup

__version__ = "0.2.0"

__all__ = [
    "Alarm",
    "ColumnDrift",
    "Comparison",
    "Distance",
    "Enclosure",
    "Monitor",
    "Shares",
    "Sketch",
    "TableSketch",
    "Watch",
    "asclt",
    "bounded_wasserstein",
    "compare",
    "concentration",
    "families",
    "family_sup",
    "harmonic_weights",
    "kolmogorov",
    "load",
    "mle",
    "partial_sums",
    "plot",
    "prior",
    "sgd",
    "simd",
    "stein",
    "wasserstein",
    "witness",
]

# Each name is imported at its first use, so that a stream never waits for SciPy to load.
# A public name that is not listed here is a submodule.
_HOMES = {
    "ColumnDrift": "_compare.results",
    "Comparison": "_compare.comparison",
    "Distance": "_compare.results",
    "Shares": "_compare.results",
    "TableSketch": "_compare.table_sketch",
    "compare": "_compare.compare",
    "Enclosure": "_cells.enclosure",
    "Monitor": "_stream",
    "Sketch": "_sketch",
    "Alarm": "_watch",
    "Watch": "_watch",
    "asclt": "_stream",
    "bounded_wasserstein": "_distances.public",
    "family_sup": "families",
    "harmonic_weights": "_stream",
    "kolmogorov": "_distances.public",
    "load": "_saved.load",
    "partial_sums": "_stream",
    "wasserstein": "_distances.public",
    "witness": "_distances.witness",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f"{__name__}.{_HOMES.get(name, name)}")
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]
