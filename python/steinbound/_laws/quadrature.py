from steinbound._numerics.quadrature import integrate, smooth_rule  # noqa: F401
