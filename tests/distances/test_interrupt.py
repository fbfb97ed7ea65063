"""Long calls answer a signal from inside the core."""

import numpy as np
import pytest

import steinbound as sb
from tests.interrupts import ctrl_c

# Each would run for a minute or more, on inputs that take no memory.
ROWS = np.broadcast_to(np.linspace(0, 1, 20_000), (10**6, 20_000))
WAVES = sb.families.sinusoids(np.arange(1.0, 10_000))
CALLS = {
    "columns": lambda workers: sb.wasserstein(ROWS, ROWS[0] ** 2, axis=1, workers=workers),
    "against a law": lambda workers: sb.kolmogorov(ROWS, "norm", axis=1, workers=workers),
    "bounded": lambda workers: sb.bounded_wasserstein(ROWS, ROWS[0] ** 2, axis=1, workers=workers),
    "family_sup": lambda workers: sb.family_sup(
        np.broadcast_to(1.0, 10**7), [0], family=WAVES, workers=workers
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("name", CALLS)
def test_an_endless_call_stops(name, workers):
    with pytest.raises(KeyboardInterrupt), ctrl_c():
        CALLS[name](workers)
