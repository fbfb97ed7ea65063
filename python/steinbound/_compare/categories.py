"""Two columns of categories: their total variation, and which of them moved."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from steinbound._compare.evidence import Evidence, Measured
from steinbound._compare.margins import Risk, hoeffding, variation_floor
from steinbound._compare.results import Distance, Shares
from steinbound._compare.words import decoded, from_to, quoted
from steinbound._core.compare import LISTED_ALIKE, LONGEST_NAME, TextColumn
from steinbound._display import folded
from steinbound._input.data import Floats

_MOVED, _NEW = 8, LISTED_ALIKE


class CategoryPair(NamedTuple):
    """The two sides' counts of the same categories."""

    counts: tuple[Floats, Floats]
    #: How many categories each entry stands for. See ``paired_counts.hpp``.
    repeats: Floats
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

        buckets = None if u_exact and v_exact else (u_buckets, v_buckets)
        return cls((x, y), np.ones(x.size), name_of, buckets, u_exact)

    def measured(self, risk: Risk) -> Measured:
        x, y = self.buckets or self.counts
        repeats = np.ones(x.size) if self.buckets else self.repeats
        n, m = float((repeats * x).sum()), float((repeats * y).sum())
        alpha = risk.at(n, m) / 2
        p, q = self.counts[0] / n, self.counts[1] / m
        change = np.abs(p - q)
        estimate = min(float((repeats * np.abs(x / n - y / m)).sum()) / 2, 1.0)
        slack = max(1 - float(np.minimum(p, q).sum()) - estimate, 0) if self.buckets else 0.0
        floor, above = variation_floor(x, y, repeats, alpha), hoeffding(n, m, alpha)
        distance = Distance(estimate, max(floor, 0.0), min(estimate + slack + above, 1.0), True)

        both = x + y
        singles, pooled = int(repeats[both == 1].sum()), both * (both > 1) / (n + m)
        spread = float((repeats * np.sqrt(pooled * (1 - pooled))).sum())
        spread += singles / math.sqrt(n + m)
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
        fresh = q * (p == 0) * self.knows_new
        new = tuple(map(self.name_of, _largest(fresh, _NEW)))
        count = int(self.repeats[fresh > 0].sum())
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
    places = np.argsort(-sizes, kind="stable")[:most]
    return list(places[sizes[places] > 0].tolist())
