"""The bounded Wasserstein distance as the linear programme that defines it."""

import numpy as np
from scipy import optimize, sparse


def signed_masses(u, v, u_weights=None, v_weights=None):
    points, where = np.unique(np.concatenate([u, v]), return_inverse=True)
    sides = [
        np.ones(len(x)) if w is None else np.asarray(w, float)
        for x, w in ((u, u_weights), (v, v_weights))
    ]
    masses = np.concatenate([sides[0] / sides[0].sum(), -sides[1] / sides[1].sum()])
    return points, np.bincount(where, masses)


def linear_programme(u, v, u_weights=None, v_weights=None):
    """The unknowns are h at each point, and L. Then |Δh| <= L Δt and |h| <= 1 - L."""
    points, masses = signed_masses(u, v, u_weights, v_weights)
    size = points.size
    if size == 1:
        return 0.0
    same = sparse.eye_array(size, format="csr")
    rises, gaps, ones = same[1:] - same[:-1], np.diff(points)[:, None], np.ones((size, 1))
    rows = sparse.block_array([[rises, -gaps], [-rises, -gaps], [same, ones], [-same, ones]])
    result = optimize.linprog(
        np.append(-masses, 0) * size,
        A_ub=rows,
        b_ub=np.repeat([0, 1], [2 * size - 2, 2 * size]),
        bounds=[(-1, 1)] * size + [(0, 1)],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    assert result.success
    return -result.fun / size
