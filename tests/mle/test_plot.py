import numpy as np
import pytest
from matplotlib.figure import Figure

import steinbound as sb


def lines_of(*arguments, **options):
    ax = Figure().subplots()
    assert sb.plot.interval_width(*arguments, ax=ax, **options) is ax
    return {line.get_label(): line for line in ax.lines}


def test_the_lines_are_the_widths_of_the_intervals():
    lines = lines_of([1, 3], "poisson", sizes=[1000, 10], confidence_level=0.9)
    assert list(lines) == ["tilted", "exact", "wald (no guarantee)", "n = 2"]
    for method, line in zip(("tilted", "exact", "wald"), lines.values(), strict=False):
        samples = [sb.mle.Statistics(n, mean=2) for n in line.get_xdata()]
        found = [
            sb.mle.interval(s, "poisson", method=method, confidence_level=0.9) for s in samples
        ]
        assert list(line.get_ydata()) == [i.width for i in found]


def test_what_is_unbounded_or_missing_is_left_out():
    sizes, widths = lines_of([1, 3], "exponential_mean", methods="stein")["stein"].get_data()
    assert list(np.isfinite(widths)) == [n > 8e8 for n in sizes]
    assert "exact" not in lines_of([0.2, 0.5], sb.mle.Beta(b=2), sizes=[5, 50])
    assert list(lines_of([0, 0], "bernoulli")) == ["tilted", "exact", "n = 2"]
    with pytest.raises(ValueError, match="each method must be one of"):
        lines_of([1], "poisson", methods=["score"])
