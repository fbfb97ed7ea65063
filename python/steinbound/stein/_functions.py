from steinbound._numerics.functions import FiniteFunction  # noqa: F401
