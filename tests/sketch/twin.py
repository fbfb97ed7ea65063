"""A sketch's cells by sorting, and a reader of its payload written from the manual."""

import numpy as np

from steinbound._saved.envelope import unpack

CAPACITY = 38_000
CELL = np.dtype([("key", "<f8"), ("mass", "<f8"), ("moment", "<f8")])


def saved_cells(sketch):
    payload = unpack(sketch.to_bytes())[1]
    _, _, unit, shift, size = np.frombuffer(payload, "<u8", 5).tolist()
    return shift, np.frombuffer(payload, CELL, size, offset=40), 2.0 ** (128 * (unit - 7))


def assert_holds(sketch, x, weights=None):
    bits = (np.asarray(x, dtype=np.float64) + 0.0).view(np.uint64)
    weights = np.ones(bits.size) if weights is None else weights
    shift, cells, unit = saved_cells(sketch)
    keys, places = np.unique(bits >> shift << shift, return_inverse=True)
    assert keys.size <= CAPACITY
    assert shift == 0 or np.unique(bits >> (shift - 1)).size > CAPACITY
    cells = cells[np.argsort(cells["key"].view(np.uint64))]
    assert sketch.n == bits.size
    np.testing.assert_array_equal(cells["key"].view(np.uint64), keys)
    # The two sum the same positive terms in different orders.
    for name, terms in (("mass", weights), ("moment", weights * (bits - keys[places]))):
        np.testing.assert_allclose(cells[name] * unit, np.bincount(places, terms), rtol=1e-11)
