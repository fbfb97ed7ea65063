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
    from steinbound._distances.witness import Witness, witness
    from steinbound._saved.load import load
    from steinbound._sketch import Sketch
    from steinbound._stream import Monitor, asclt, harmonic_weights, partial_sums
    from steinbound._stream.guarantee import Guarantee
    from steinbound._stream.measure import Measure
    from steinbound._stream.state import Reading, Settings
    from steinbound._stream.verdict import Symptom, Verdict
    from steinbound._watch import Alarm, Watch
    from steinbound.families import family_sup

__version__ = "0.2.0"

__all__ = [
    "Alarm",
    "ColumnDrift",
    "Comparison",
    "Distance",
    "Enclosure",
    "Guarantee",
    "Measure",
    "Monitor",
    "Reading",
    "Settings",
    "Shares",
    "Sketch",
    "Symptom",
    "TableSketch",
    "Verdict",
    "Watch",
    "Witness",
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
    "_cells.enclosure": ["Enclosure"],
    "_compare.compare": ["compare"],
    "_compare.comparison": ["Comparison"],
    "_compare.results": ["ColumnDrift", "Distance", "Shares"],
    "_compare.table_sketch": ["TableSketch"],
    "_distances.public": ["bounded_wasserstein", "kolmogorov", "wasserstein"],
    "_distances.witness": ["Witness", "witness"],
    "_saved.load": ["load"],
    "_sketch": ["Sketch"],
    "_stream": ["Monitor", "asclt", "harmonic_weights", "partial_sums"],
    "_stream.guarantee": ["Guarantee"],
    "_stream.measure": ["Measure"],
    "_stream.state": ["Reading", "Settings"],
    "_stream.verdict": ["Symptom", "Verdict"],
    "_watch": ["Alarm", "Watch"],
    "families": ["family_sup"],
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = next((home for home, names in _HOMES.items() if name in names), name)
        module = import_module(f"{__name__}.{home}")
        globals()[name] = module if home == name else getattr(module, name)
        return globals()[name]
