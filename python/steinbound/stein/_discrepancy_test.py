"""A p-value for the discrepancy of MCMC output, from random signs on blocks of draws."""

import html
import math
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._core import prior as _chains
from steinbound._input.data import Floats
from steinbound._input.options import NanPolicy, thread_count
from steinbound.stein._discrepancy import require_all_pairs, root_of
from steinbound.stein._scored import Scored, scored

_FEWEST_BLOCKS, _MOST_BLOCKS = 12, 48
# A block's length in autocorrelation times: what is aimed for, and the least that will do.
_AMPLE, _SHORTEST = 5, 2.5
_FEWEST_DRAWS = 4 * _FEWEST_BLOCKS
_REPLICATES = 999
# Beyond this share, repeats are not the accidents of rounding.
_MOST_REPEATS = 0.2


@dataclass(frozen=True, slots=True)
class DiscrepancyTest:
    """Whether draws are consistent with a score. ``print`` it to read the answer in words."""

    #: The kernel Stein discrepancy, as `ksd` gives it.
    statistic: float
    #: From 999 replicates, so at least 0.001.
    pvalue: float
    #: The number of blocks that were taken to be independent.
    blocks: int
    #: The longest autocorrelation time that the chains show, in draws. It is an estimate.
    memory: float
    #: What the test cannot tell.
    note: str = "A score cannot see the weights of modes that lie far apart, or a missing mode."

    @property
    def rejected(self) -> bool:
        """At the 5% level."""
        return self.pvalue <= 0.05

    def _sentences(self) -> list[str]:
        figures = f"p = {self.pvalue:.3g}, discrepancy {self.statistic:.3g}"
        lines = [
            f"Rejected: the draws do not follow this score ({figures})."
            if self.rejected
            else f"Not rejected: the draws are consistent with this score ({figures}).",
            f"The test used {self.blocks} blocks, for a memory of about {self.memory:.3g} draws.",
        ]
        if self.rejected:
            lines += ["The cause may be the sampler, the score, or a density with a hard edge."]
        return [*lines, self.note]

    def __str__(self) -> str:
        return "\n".join(textwrap.fill(line, 100) for line in self._sentences())

    def _repr_html_(self) -> str:
        first, *rest = map(html.escape, self._sentences())
        return f"<p><strong>{first}</strong><br>{'<br>'.join(rest)}</p>"


def ksd_test(
    x: Any,
    score: Any,
    *,
    rng: Any = None,
    scale: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> DiscrepancyTest:
    """Test whether draws, independent or from MCMC, follow the density that has this score.

    Pass each chain in the order in which it was drawn, without its warm-up. The chains are cut
    into blocks several times longer than their memory, and the p-value is asymptotic in that
    length. A score cannot see the weights of modes that lie far apart.

    Parameters
    ----------
    x, score, scale, nan_policy, workers
        As for `ksd`, whose time, memory and limit this shares.
    rng : numpy.random.Generator or int, optional
        The source of the random signs.

    Returns
    -------
    DiscrepancyTest

    Raises
    ------
    ValueError
        If the chains are too short for their memory, as they are when they drift, stick or
        disagree; or if the draws have been resampled.
    """
    threads, rng = thread_count(workers), np.random.default_rng(rng)
    sample = scored(x, score, None, scale, nan_policy, require_all_pairs)
    n, d = sample.x.shape
    if n < _FEWEST_DRAWS:
        hint = "; for chains of one parameter, pass shape (chains, n, 1)" * (d > n)
        raise ValueError(f"x is too short: the test needs {_FEWEST_DRAWS} draws, not {n}{hint}")
    _require_no_resampling(sample.x)
    ends, memory = _blocks(sample)
    blocks = len(ends)
    sums = sample.kernel.run_sums(ends.tolist(), threads).reshape(blocks, blocks)
    statistic = root_of(sums.sum())

    # Neighbours in one chain are dependent across their border, which would bias the sum upward.
    sums = np.triu(sums, 1)
    joined = np.flatnonzero(ends[:-1] % (n // sample.chains))
    sums[joined, joined + 1] = 0
    bits = np.frombuffer(rng.bytes(_REPLICATES * blocks // 8 + 1), np.uint8)
    signs = np.unpackbits(bits, count=_REPLICATES * blocks).reshape(-1, blocks) - 0.5
    replicates = 4 * np.vecdot(signs @ sums, signs)
    as_large = np.count_nonzero(replicates >= sums.sum() - 1e-12 * np.abs(sums).sum())
    return DiscrepancyTest(statistic, (1 + int(as_large)) / (1 + _REPLICATES), blocks, memory)


def _blocks(sample: Scored) -> tuple[NDArray[np.intp], float]:
    """Where each block ends, and the memory that it was fitted to."""
    n, chains = len(sample.x), sample.chains
    length, fewest = n // chains, math.ceil(_FEWEST_BLOCKS / chains)
    x = np.array(sample.x.T, order="C")
    # The sizes of deviations linger in an antithetic chain, whose values do not.
    series = x, np.abs(x - x.mean(axis=1, keepdims=True)), sample.score.T
    memory = float(length)
    if length >= 4:
        memory = max(1.0, *(n / float(_chains.means(s, chains)[:, 2].min()) for s in series))
    # Whole chains are independent whatever their memory, so enough of them always will do.
    if chains > _MOST_BLOCKS:
        return np.arange(1, _MOST_BLOCKS + 1) * chains // _MOST_BLOCKS * length, memory
    each = min(int(length / (_AMPLE * memory)), _MOST_BLOCKS // chains)
    blocks = chains * max(each, fewest)
    ends = np.arange(1, blocks + 1) * n // blocks
    if 1 < fewest > each:
        # That estimate is now and then far too large, so a refusal rests on the blocks themselves.
        share = max(_share_between(s, ends) for s in series)
        seen = n / blocks * share / (1 - share / 2)
        if n / blocks < _SHORTEST * seen:
            memory = max(memory, seen)
            raise ValueError(
                f"the chains are too short for their memory of about {memory:,.0f} draws: each has "
                f"{length:,}, and needs {fewest * _AMPLE * memory:,.0f} or more. Chains that "
                "drift, stick or disagree look like this too, so drop any warm-up"
            )
        memory = min(memory, max(seen, 1.0))
    return ends, memory


def _share_between(series: Floats, ends: NDArray[np.intp]) -> float:
    """The largest share of any row's variance that lies between the blocks."""
    centred = series - series[:, :1]
    centred /= np.maximum(abs(centred).max(axis=1, keepdims=True), 1e-300)
    means = np.add.reduceat(centred, np.r_[0, ends[:-1]], axis=1) / np.diff(ends, prepend=0)
    return float(np.max(means.var(axis=1) / np.maximum(centred.var(axis=1), 1e-300)))


def _require_no_resampling(x: Floats) -> None:
    """A chain that stays put is correlated. One that returns to the very same point is no chain."""
    keys = x.view(np.uint64) @ np.arange(1, 2 * x.shape[1], 2, dtype=np.uint64)
    visits = np.sort(keys[np.r_[True, keys[1:] != keys[:-1]]])
    returns = np.count_nonzero(visits[1:] == visits[:-1])
    if returns > _MOST_REPEATS * len(visits):
        raise ValueError(
            f"x returns {returns:,} times to a point that it had left, so the draws are resampled, "
            "copied or coarsely rounded, and no chain. sb.stein.ksd still measures them"
        )
