import numpy as np
import pytest
from scipy import stats

from steinbound._laws import as_law
from steinbound.mle import difference, interval, ratio
from steinbound.mle._models.custom import Custom
from steinbound.mle._models.misfit import misfit
from tests.mle.hard_models import CASES, POSITIVE, model
from tests.mle.models import Geometric, Logistic

RAYLEIGH = model(lambda t: stats.rayleigh(scale=t), lambda x, t: x * x / t**3 - 2 / t, POSITIVE)

WRONG = {
    "heavy tail": (RAYLEIGH, lambda rng: rng.exponential(size=5000) ** 2),
    "one wild value": (Logistic(), lambda rng: np.append(rng.logistic(size=500), 900)),
    "too wide": (Logistic(), lambda rng: 3 * rng.logistic(size=500)),
    "too narrow": (Logistic(), lambda rng: rng.logistic(size=500) / 3),
    "constant": (Logistic(), lambda rng: np.ones(200)),
    "discrete": (Geometric(), lambda rng: 1 + rng.poisson(20, 200)),
}


@pytest.mark.parametrize("name", WRONG)
def test_data_that_no_theta_explains_void_the_guarantee(rng, name):
    given, draw = WRONG[name]
    x = draw(rng)
    before, found = x.copy(), interval(x, given)
    assert not found.guaranteed
    assert f"of the {x.size:,} values" in found.contradiction
    assert np.array_equal(x, before)


@pytest.mark.parametrize("contrast", [difference, ratio])
def test_one_such_arm_voids_it_for_two(rng, contrast):
    a, b = rng.logistic(20, size=(2, 500))
    assert contrast(a, b, Logistic()).guaranteed
    found = contrast(a, 3 * b, Logistic())
    assert not found.guaranteed
    assert found.contradiction == f"in arm b, {interval(3 * b, Logistic()).contradiction}"


@pytest.mark.parametrize("name", CASES)
def test_data_from_the_model_keep_it(rng, name):
    case = CASES[name]
    x = case.draw(rng, case.theta, 3000)
    assert Custom(case.model).fit(x, "raise", 1).misfit is None


def test_rounded_values_keep_it(rng):
    assert interval(rng.logistic(size=10**5).round(), Logistic()).guaranteed
    assert interval(np.ones(15), Logistic()).guaranteed


def test_a_theta_between_two_rungs_may_explain_the_data(rng):
    x = np.sort(rng.logistic(5.3, size=10**4))

    def law_at(theta):
        return as_law(stats.logistic(theta))

    assert misfit(x, law_at, 0.0, lambda: [-8.0, 0.0, 8.0]) is None
    assert misfit(x, law_at, 0.0, lambda: [-4.0, 0.0, 4.0]) is not None
