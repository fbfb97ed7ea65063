"""Two columns of categories: their total variation, and which of them moved."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from steinbound._compare.evidence import Evidence, Measured
from steinbound._compare.margins import Risk, hoeffding, variation_floor
from steinbound._compare.results import Distance, Shares
from steinbound._compare.words import decoded, folded, from_to, quoted
from steinbound._core.compare import LONGEST_NAME, TextColumn
from steinbound._input.data import Floats

_MOVED, _NEW = 8, 20


class CategoryPair(NamedTuple):
    """The two sides' counts of the same categories."""

    counts: tuple[Floats, Floats]
    name_of: Callable[[int], str]
    #: Where a sketch has lost names, `counts` are only lower bounds. These are then the exact
    #: totals of the buckets that the categories fall in.
    buckets: tuple[Floats, Floats] | None = None
    knows_new: bool = True

    @classmethod
    def of_summaries(cls, u: TextColumn, v: TextColumn) -> "CategoryPair":
        (u_hashes, u_counts, u_buckets, u_exact) = u.counts()
        (v_hashes, v_counts, v_buckets, v_exact) = v.counts()
        every, first, places = np.unique(np.concatenate([u_hashes, v_hashes]), True, True)
        size = u_hashes.size
        x, y = np.zeros(every.size), np.zeros(every.size)
        x[places[:size]], y[places[size:]] = u_counts, v_counts

        def name_of(i: int) -> str:
            name = u.name(first[i]) if first[i] < size else v.name(first[i] - size)
            return decoded(name) + "..." * (len(name) == LONGEST_NAME)

        return cls(
            (x, y), name_of, None if u_exact and v_exact else (u_buckets, v_buckets), u_exact
        )

    def measured(self, risk: Risk) -> Measured:
        x, y = self.buckets or self.counts
        n, m = float(x.sum()), float(y.sum())
        alpha = risk.at(n, m) / 2
        p, q = self.counts[0] / n, self.counts[1] / m
        change = np.abs(p - q)
        estimate = min(float((np.abs(x / n - y / m) if self.buckets else change).sum()) / 2, 1.0)
        slack = max(1 - float(np.minimum(p, q).sum()) - estimate, 0) if self.buckets else 0.0
        floor, above = variation_floor(x, y, alpha), hoeffding(n, m, alpha)
        distance = Distance(estimate, max(floor, 0.0), min(estimate + slack + above, 1.0), True)

        both = x + y
        singles, pooled = int(np.count_nonzero(both == 1)), both[both > 1] / (n + m)
        spread = float(np.sqrt(pooled * (1 - pooled)).sum()) + singles / math.sqrt(n + m)
        noise = 0.4 * spread * math.sqrt(1 / n + 1 / m)
        # Where nearly every value was seen once, more rows only bring more categories.
        all_distinct = singles > 0.9 * (n + m) >= 30
        all_distinct |= self.buckets is not None and estimate + slack > 0.9
        evidence = Evidence(distance, estimate - floor, above, noise, slack)

        # Equal changes are told apart by size, so that an unchanged column shows its commonest.
        change += 1e-9 * p
        moved = tuple(
            Shares(self.name_of(i), float(p[i]), float(q[i])) for i in _largest(change, _MOVED)
        )
        fresh = q * (p == 0) if self.knows_new else q[:0]
        new, count = tuple(map(self.name_of, _largest(fresh, _NEW))), int(np.count_nonzero(fresh))
        n_new = None if self.buckets else count
        changes = [
            f"{quoted(s.value)} {from_to(s.reference, s.current)}"
            for s in moved[:2]
            if abs(s.reference - s.current) > abs(moved[0].reference - moved[0].current) / 20
        ]
        note = ""
        if new:
            note = f"{f'{count:,} ' * (n_new is not None)}new: {', '.join(map(quoted, new[:2]))}"
            note += ", ..." * (count > 2)
            changes.append(note)
        if len({folded(s.value) for s in moved}) < len({s.value for s in moved}):
            changes.append("some differ only in case, spacing or the encoding of accents")
        fields = {"total_variation": distance, "moved": moved, "new": new, "n_new": n_new}
        found = Measured([evidence], fields, "; ".join(changes), note * (not all_distinct))
        if all_distinct or slack > 0.05:
            limit = "too many distinct values to tell, as with identifiers"
            return found._replace(limit=limit, can_settle=not all_distinct)
        return found


def _largest(sizes: Floats, most: int) -> list[int]:
    """The places of the largest sizes above 0, in order."""
    places = np.arange(0, sizes.size, sizes.size // 1000 + 1)
    if places.size < sizes.size:  # Whatever is not above a thin sample's best can be left out.
        places = places[np.argsort(-sizes[places], kind="stable")[:most]]
        places = np.union1d(places, np.flatnonzero(sizes > sizes[places[-1]]))
    places = places[np.argsort(-sizes[places], kind="stable")[:most]]
    return list(places[sizes[places] > 0].tolist())
