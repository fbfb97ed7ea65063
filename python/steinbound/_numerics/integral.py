"""The result of a quadrature, apart from the rules, whose tables take time to build."""

from typing import NamedTuple

from steinbound._input.containers import Floats


class Integral(NamedTuple):
    """Integrals, and estimates of their absolute errors. A divergent one is inf, with error 0."""

    value: Floats
    error: Floats
