from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import steinbound as sb
from steinbound._core.stream import ignore_crowding

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=sb.simd.available())
def isa(request):
    """Runs a test once on each instruction set that this processor has."""
    with sb.simd.use(request.param):
        yield request.param


@pytest.fixture
def real_threads():
    """A monitor's helpers work even if the machine is busy."""
    ignore_crowding(True)
    yield
    ignore_crowding(False)


@pytest.fixture
def rng():
    return np.random.default_rng(20270102)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets that may lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder
