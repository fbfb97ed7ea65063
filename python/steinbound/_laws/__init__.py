"""One face for every law: a name, or a frozen or new-style SciPy law, continuous or discrete."""

from steinbound._laws.base import Law
from steinbound._laws.normal import Normal
from steinbound._laws.resolve import as_law, is_law

__all__ = ["Law", "Normal", "as_law", "is_law"]
