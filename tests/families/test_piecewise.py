import pickle

import numpy as np
import pytest

from steinbound._numerics.piecewise import PiecewiseLinear


def test_interpolates_and_extends_by_its_end_slopes():
    h = PiecewiseLinear([0, 1, 3], [1, 3, 2], left_slope=-4, right_slope=0.5)
    assert h([[-1, 0.5], [2, 5]]).tolist() == [[5, 2], [2.5, 3]]
    assert h.slopes.tolist() == [-4, 2, -0.5, 0.5]
    assert (h.lipschitz, h.sup_norm) == (4, np.inf)
    assert isinstance(h(2), float)
    assert repr(h) == "PiecewiseLinear(3 knots in [0, 3], lipschitz=4)"
    assert pickle.loads(pickle.dumps(h))(5) == 3


def test_flat_ends_reach_infinity_and_nan_stays_nan():
    h = PiecewiseLinear([0, 1], [-2, 1])
    np.testing.assert_array_equal(h([-np.inf, np.inf, np.nan]), [-2, 1, np.nan])
    assert h.sup_norm == 2
    np.testing.assert_array_equal(PiecewiseLinear(0, 7)([np.inf, np.nan]), [7, np.nan])


def test_keeps_its_own_copy_of_the_knots():
    knots = np.array([0.0, 1.0])
    h = PiecewiseLinear(knots, knots)
    knots[1] = 5
    assert h(1) == 1


@pytest.mark.parametrize(
    ("knots", "values", "message"),
    [
        ([], [], "non-empty"),
        ([0, 1], [0], "values has 1 entries but knots has 2"),
        ([0, 2, 2], [0, 1, 2], "2.0 at position 2 follows 2.0"),
        ([0, np.inf], [0, 1], "knots must be finite, but has inf at position 1"),
    ],
)
def test_refusals(knots, values, message):
    with pytest.raises(ValueError, match=message):
        PiecewiseLinear(knots, values)
