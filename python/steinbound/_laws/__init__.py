"""One face for every law: a name, or a frozen or new-style SciPy law, continuous or discrete."""

from steinbound._laws.base import Integral, Law
from steinbound._laws.normal import Normal
from steinbound._laws.resolve import as_law, is_law

__all__ = ["Integral", "Law", "Normal", "as_law", "is_law"]
