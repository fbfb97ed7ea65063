"""Two columns of categories: their total variation, and which of them moved."""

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
        hashes, counts, buckets, exact = zip(u.counts(), v.counts(), strict=True)
        every, first, places = np.unique(np.concatenate(hashes), True, True)
        size = hashes[0].size
        x, y = np.zeros(every.size), np.zeros(every.size)
        x[places[:size]], y[places[size:]] = counts

        def name_of(i: int) -> str:
            name = u.name(first[i]) if first[i] < size else v.name(first[i] - size)
            return decoded(name) + "..." * (len(name) == LONGEST_NAME)

        return cls((x, y), name_of, None if all(exact) else buckets, exact[0])

    def measured(self, risk: Risk) -> Measured:
        x, y = self.buckets or self.counts
        n, m = float(x.sum()), float(y.sum())
        alpha = risk.at(n, m) / 2
        estimate = min(float(np.abs(x / n - y / m).sum()) / 2, 1.0)
        p, q = self.counts[0] / n, self.counts[1] / m
        slack = max(1 - float(np.minimum(p, q).sum()) - estimate, 0) if self.buckets else 0.0
        floor, above = variation_floor(x, y, alpha), hoeffding(n, m, alpha)
        distance = Distance(estimate, max(floor, 0.0), min(estimate + slack + above, 1.0), True)

        pooled = (x + y) / (n + m)
        noise = 0.4 * float(np.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m)).sum())
        # Where nearly every value was seen once, more rows only bring more categories.
        all_distinct = np.count_nonzero(x + y == 1) > 0.9 * (n + m) >= 30
        all_distinct |= self.buckets is not None and estimate + slack > 0.9
        evidence = Evidence(distance, estimate - floor, above, noise, slack)

        moved = self._moved(p, q)
        fresh = np.flatnonzero((p == 0) & (q > 0) & self.knows_new)
        new = tuple(self.name_of(i) for i in _largest(fresh, q, _NEW))
        n_new = None if self.buckets else fresh.size
        changes = [
            f"{quoted(s.value)} {from_to(s.reference, s.current)}"
            for s in moved[:2]
            if s.reference != s.current
        ]
        if new:
            count = "" if n_new is None else f"{n_new:,} "
            more = ", ..." * (fresh.size > 2)
            changes.append(f"{count}new: {', '.join(map(quoted, new[:2]))}{more}")
        if len({folded(s.value) for s in moved}) < len({s.value for s in moved}):
            changes.append("some differ only in case, spacing or the encoding of accents")
        fields = {"total_variation": distance, "moved": moved, "new": new, "n_new": n_new}
        found = Measured([evidence], fields, "; ".join(changes))
        if all_distinct or slack > 0.05:
            limit = "too many distinct values to tell, as with identifiers"
            return found._replace(limit=limit, can_settle=not all_distinct)
        return found

    def _moved(self, p: Floats, q: Floats) -> tuple[Shares, ...]:
        # Equal changes are told apart by size, so that an unchanged column shows its commonest.
        change = np.abs(p - q) + 1e-9 * (p + q)
        places = _largest(np.flatnonzero(p + q), change, _MOVED)
        return tuple(Shares(self.name_of(i), float(p[i]), float(q[i])) for i in places)


def _largest(places: np.typing.NDArray[np.intp], sizes: Floats, most: int) -> list[int]:
    if places.size > 1000:
        places = places[sizes[places] >= np.partition(sizes[places], -most)[-most]]
    return list(places[np.argsort(-sizes[places], kind="stable")[:most]].tolist())
