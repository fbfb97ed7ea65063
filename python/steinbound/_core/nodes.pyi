from steinbound._input.containers import Floats

def moments(
    values: Floats, weights: Floats, probes: Floats, /
) -> tuple[float, float, float, float, Floats, Floats]: ...
