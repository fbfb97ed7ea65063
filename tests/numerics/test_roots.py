import math

import numpy as np
import pytest

from steinbound._numerics.roots import least_float, root_between, root_beyond


@pytest.mark.parametrize("root", [1e-9, 0.3, 7.0, 1e40, 1e300])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_root_is_given_from_its_safe_side(root, side):
    def step(x):
        return 1.0 if side * x < root else -1.0

    assert root <= side * root_beyond(step, 0.0, side, 1e-20) <= root * (1 + 1e-10)
    assert root <= side * root_between(step, side * 2 * root, 0.0, root / 100) <= root * 1.02


def test_no_root_up_to_the_limit():
    assert root_beyond(lambda x: 1.0, 0.0, -1.0, 1e-9) == -math.inf
    assert root_beyond(lambda x: 6 - x, 0.0, 1.0, 1e-9, limit=5.0) == math.inf
    assert root_beyond(lambda x: 4.5 - x, 0.0, 1.0, 1e-9, limit=5.0) == pytest.approx(4.5)


def test_the_least_float_is_exact_at_any_magnitude():
    wanted = np.array([-1e308, -1.5, -5e-324, 0, 1e-310, 0.1, 1e300, np.inf])
    np.testing.assert_array_equal(least_float(lambda x: x >= wanted, -np.inf, np.inf), wanted)
