"""A p-value for the discrepancy of MCMC output, from random signs on blocks of draws."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from steinbound._display import Account, Readable
from steinbound._input.options import NanPolicy, thread_count
from steinbound.stein import _blocks
from steinbound.stein._discrepancy import require_all_pairs, root_of
from steinbound.stein._scored import scored
from steinbound.stein._strays import require_no_strays

_REPLICATES = 999


@dataclass(frozen=True, slots=True)
class DiscrepancyTest(Readable):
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

    def _account(self) -> Account:
        figures = f"p = {self.pvalue:.3g}, discrepancy {self.statistic:.3g}"
        title = f"Not rejected: the draws are consistent with this score ({figures})."
        notes = [
            f"The test used {self.blocks} blocks, for a memory of about {self.memory:.3g} draws."
        ]
        if self.rejected:
            title = f"Rejected: the draws do not follow this score ({figures})."
            notes += ["The cause may be the sampler, the score, or a density with a hard edge."]
        return Account(title, notes=[*notes, self.note])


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
        disagree; if the draws have been resampled; or, in place of a pass, if a few draws lie so
        far out that they swamp the rest.
    """
    threads, rng = thread_count(workers), np.random.default_rng(rng)
    sample = scored(x, score, None, scale, nan_policy, require_all_pairs)
    if sample.weighted:
        raise ValueError("x has a column .log_weight, and the test takes no weights; use ksd")
    ends, blocks, memory = _blocks.planned(sample)
    sums = sample.kernel.run_sums(ends.tolist(), threads).reshape(len(ends), -1)
    statistic = root_of(sums.sum())
    # Neighbours are dependent across their border, which would bias the sum upward.
    sums = np.triu(_blocks.joined(sums, blocks), 2)
    blocks = len(sums)
    bits = np.frombuffer(rng.bytes(_REPLICATES * blocks // 8 + 1), np.uint8)
    signs = np.unpackbits(bits, count=_REPLICATES * blocks).reshape(-1, blocks) - 0.5
    replicates = 4 * np.vecdot(signs @ sums, signs)
    as_large = np.count_nonzero(replicates >= sums.sum() - 1e-12 * np.abs(sums).sum())
    result = DiscrepancyTest(statistic, (1 + int(as_large)) / (1 + _REPLICATES), blocks, memory)
    if not result.rejected:
        require_no_strays(sample)
    return result
