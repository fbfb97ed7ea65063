"""Simultaneous intervals for logistic and Poisson regression (docs/mathematics/mle.md)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy

from steinbound._display import Account, Readable
from steinbound._input.containers import Floats, as_floats
from steinbound._input.options import MAX_COUNT, NanPolicy, choice, omits_nan, positive, probability
from steinbound._input.rows import Rows
from steinbound._input.rules import MATRIX, Rule
from steinbound._input.tables import collected, is_table, labels_of
from steinbound.mle._contradiction import excess_deviance
from steinbound.mle._glm import Evaluation, Likelihood, Logit, LogLink, slabs
from steinbound.mle._numerics import normal_quantile

MAX_COEFFICIENTS = 200
_LINKS = {"logistic": Logit(), "poisson": LogLink()}
# A column is dependent if less than this share of it lies outside the span of those before it.
_SINGULAR = 1e-10
_SHOWN = ("estimate", "low", "high", "wald_low", "wald_high")
_RESPONSE = Rule("must be a whole number from 0 to 2**53", 0.0, MAX_COUNT, whole=True)
_TRIALS = Rule("must be a count", 0.0, whole=True, shared=True)
_EXPOSURE = Rule("must be finite and not negative", 0.0, shared=True)


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Readable):
    """Intervals that cover all the coefficients at once, with at least this probability.

    They are the box around the region ``log-likelihood > threshold``. ``beta in result`` tests that
    region, which is smaller than the box. Printed, it is a table with Wald's intervals too.
    """

    estimate: Floats
    low: Floats
    high: Floats
    #: Wald's intervals, one coefficient at a time, for comparison. They guarantee nothing.
    wald_low: Floats
    wald_high: Floats
    #: Of the log-likelihood Σ (y η - trials b(η)), which has no ln y! or binomial constants.
    threshold: float
    confidence_level: float
    model: str
    n: int
    #: The columns' names in a data frame, or else their positions.
    names: tuple[str, ...]
    #: What the data show that the model rules out, in words.
    contradiction: str | None
    _likelihood: Likelihood
    _factor: Floats

    @property
    def guaranteed(self) -> bool:
        """False where the data contradict the model."""
        return self.contradiction is None

    def __repr__(self) -> str:
        remark = (
            "" if self.guaranteed else f", guaranteed=False, contradiction={self.contradiction!r}"
        )
        arrays = [f"{name}={getattr(self, name).round(6).tolist()}" for name in _SHOWN[:3]]
        return f"Regression(names={self.names}, {', '.join(arrays)}{remark})"

    def _account(self) -> Account:
        rows = [["", "estimate", "low", "high", "Wald low", "Wald high"]]
        for j, name in enumerate(self.names):
            rows.append([name, *(f"{getattr(self, column)[j]:.5g}" for column in _SHOWN)])
        level = f"{100 * self.confidence_level:.10g}%"
        note = f"All the limits hold together at {level}. Wald's have no guarantee."
        if self.contradiction:
            note = f"Not guaranteed: the data contradict the model, as {self.contradiction}."
        return Account(f"{self.model.capitalize()} regression, n = {self.n:,}", rows, [note])

    def __contains__(self, beta: Any) -> bool:
        beta = as_floats(beta, "beta")
        if beta.shape != self.estimate.shape:
            raise ValueError(f"beta must have shape {self.estimate.shape}, not {beta.shape}")
        with np.errstate(all="ignore"):
            return self._likelihood.at(self._factor @ beta).value > self.threshold


def regression(
    design: Any,
    y: Any,
    model: Literal["logistic", "poisson"],
    *,
    trials: Any = None,
    scale: float = 2.5,
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
) -> Regression:
    """Simultaneous intervals for the coefficients β of a regression with the predictor design @ β.

    `design` has a row for each of the independent responses `y`, and at most 200 columns. A
    data frame's names are kept. No intercept is added.
    `trials` gives each row's number of trials (logistic) or its exposure
    (Poisson); it is 1 if left out.

    `scale` is a rough size of the coefficients. The coverage holds for any value that was chosen
    without looking at `y`, but the intervals widen where a coefficient is many times larger.

    A singular design is refused, and so are separated data, for which no MLE exists. For n rows and
    d columns, time is O(n d³) and memory O(n d).
    """
    link = _LINKS[choice(model, "model", _LINKS)]
    level, scale = probability(confidence_level, "confidence_level"), positive(scale, "scale")
    if not 1e-50 < scale < 1e50:
        raise ValueError(f"scale must lie between 1e-50 and 1e50, not {scale}")
    design = collected(design)
    rows, y, trials = _table(design, y, trials, model, omits_nan(nan_policy))
    labels = labels_of(design) if is_table(design) else range(rows.shape[1])
    basis, factor = _orthonormal(rows, labels)
    # β = inverse γ. In γ, a badly scaled or nearly dependent design costs no accuracy.
    inverse = _inverse(factor)
    with np.errstate(all="ignore"):
        likelihood = Likelihood(link, basis, y, trials)
        best = _maximum(likelihood, inverse, factor, labels)
        contradiction = excess_deviance(likelihood.half_deviance(best.value), y.size)
        threshold = _evidence(likelihood, best, inverse / scale) + math.log1p(-level)
        threshold -= likelihood.noise
        low = -np.array([_extreme(likelihood, best, -row, threshold) for row in inverse])
        high = np.array([_extreme(likelihood, best, row, threshold) for row in inverse])
    estimate = inverse @ best.position
    errors = np.sqrt(np.sum(inverse.T * np.linalg.solve(best.information, inverse.T), axis=0))
    half = normal_quantile((1 - level) / 2, 1) * errors
    return Regression(
        estimate,
        low,
        high,
        estimate - half,
        estimate + half,
        threshold,
        level,
        model,
        y.size,
        tuple(map(str, labels)),
        contradiction,
        likelihood,
        factor,
    )


def _table(
    design: Any, y: Any, trials: Any, model: str, omit: bool
) -> tuple[Floats, Floats, Floats]:
    """The rows that count, checked."""
    logistic = model == "logistic"
    rows = Rows.of(
        ("design", design, MATRIX),
        ("y", y, _RESPONSE),
        ("trials", 1.0 if trials is None else trials, _TRIALS if logistic else _EXPOSURE),
    )
    design, y, trials = (np.asarray(array, dtype=np.float64) for array in rows.arrays())
    if design.ndim != 2 or not 1 <= design.shape[1] <= MAX_COEFFICIENTS:
        raise ValueError(
            f"design must be a matrix of 1 to {MAX_COEFFICIENTS} columns, "
            f"but has shape {design.shape}"
        )
    kept = rows.kept(omit)
    kept = np.ones(y.size, dtype=bool) if kept is None else kept
    impossible = kept & (y > trials if logistic else (y > 0) & (trials == 0))
    if impossible.any():
        row = int(impossible.argmax())
        rule = "at most the row's trials, which default to 1" if logistic else "0 where trials is"
        raise ValueError(f"y has {y[row]:g} at position {row}, but must be {rule}")
    kept &= trials > 0
    if not kept.any():
        raise ValueError("y is empty, or has only masked and missing values")
    return design if kept.all() else design[kept], y[kept], trials[kept]


def _orthonormal(rows: Floats, labels: Sequence[Any]) -> tuple[Floats, Floats]:
    """Q transposed and R, for design = QR."""
    n, d = rows.shape
    if n < d:
        raise ValueError(f"design is singular: it has {d} columns but only {n} rows")
    basis, r = _factors(rows)
    sizes = np.abs(r).max(axis=0)
    dependent = np.abs(np.diag(r)) <= _SINGULAR * sizes
    if dependent.any():
        raise ValueError(
            f"design is singular: column {labels[int(dependent.argmax())]!r} is zero or a "
            "combination of the columns before it, so the coefficients are not identified"
        )
    if not 1e-50 < sizes.min() <= sizes.max() < 1e50:
        raise ValueError("each column of design must have a length between 1e-50 and 1e50")
    return basis, r


def _factors(rows: Floats) -> tuple[Floats, Floats]:
    """Each slab is factored, and then the stack of their triangles."""
    n, d = rows.shape
    basis, parts = np.empty((d, n)), slabs(n, d)
    triangles: list[Floats] = []
    for at in parts:
        q, r = scipy.linalg.qr(rows[at], mode="economic", check_finite=False)
        basis[:, at] = q.T
        triangles.append(np.asarray(r))
    if len(parts) == 1:
        return basis, triangles[0]
    turns, triangle = _factors(np.vstack(triangles))
    for at, turn in zip(parts, np.hsplit(turns, len(parts)), strict=True):
        basis[:, at] = turn @ basis[:, at]
    return basis, triangle


def _inverse(triangle: Any) -> Floats:
    return np.asarray(np.linalg.inv(triangle))  # An upper triangle is its own LU factor.


def _maximum(
    likelihood: Likelihood, inverse: Floats, factor: Floats, labels: Sequence[Any]
) -> Evaluation:
    """The MLE, or an error if the data are separated.

    If Newton's step moves no η by 1 or more, the linearised residuals keep their signs and are
    orthogonal to the design, which proves that no direction separates the data. For separated data
    the step stays that long while its gain vanishes.
    """
    try:
        point, step = likelihood.climb(likelihood.start)
        if np.abs(step @ likelihood.basis).max() < 0.5:
            return likelihood.at(point.position + step)
        sizes = np.abs(inverse @ step) * np.linalg.norm(factor, axis=0)
        columns = (
            f" along columns {[labels[int(j)] for j in np.flatnonzero(sizes > 1e-3 * sizes.max())]}"
        )
    except np.linalg.LinAlgError:
        columns = ""
    raise ValueError(
        f"the data are separated: the likelihood keeps rising{columns}, so there is no MLE and "
        "the intervals are unbounded; drop or merge the columns that predict y perfectly"
    )


def _evidence(likelihood: Likelihood, best: Evaluation, whitening: Floats) -> float:
    """L, a lower bound on the log of the likelihood mixed over β ~ N(0, scale² I).

    By Jensen's inequality that is at least E l - KL, for any normal law of β, with KL its
    divergence from the prior. This takes the Laplace approximation of the posterior.
    """
    mode = likelihood.climb(best.position, whitening.T @ whitening)[0].position
    # The covariance is (AᵀA)⁻¹. Factoring A, and not AᵀA, keeps the digits of a bad design.
    values, vectors = np.linalg.eigh(likelihood.at(mode).information)
    stacked = np.vstack(((vectors * np.sqrt(values.clip(0))).T, whitening))
    root = _inverse(np.linalg.qr(stacked, mode="r"))
    eta, basis = mode @ likelihood.basis, likelihood.basis
    spreads = (root.T @ basis[:, at] for at in slabs(*basis.T.shape))
    variances = np.concatenate([np.einsum("ij,ij->j", each, each) for each in spreads])
    relative = whitening @ root  # triangular
    fixed = likelihood.y @ eta + (mode.size - np.sum((whitening @ mode) ** 2)) / 2
    fixed += np.log(np.abs(np.diag(relative))).sum()

    def shrunk(share: float) -> float:
        mixed = likelihood.trials @ likelihood.link.mixed(eta, share * variances)
        return float(
            fixed - mixed - (share * np.sum(relative**2) - mode.size * math.log(share)) / 2
        )

    # A row far from the others can make E exp(η) huge. A narrower law then gives a better bound.
    share, evidence = 1.0, shrunk(1.0)
    while share > 1e-100 and ((narrower := shrunk(share / 4)) > evidence or evidence == -math.inf):
        share, evidence = share / 4, narrower
    return evidence


def _extreme(likelihood: Likelihood, best: Evaluation, direction: Floats, level: float) -> float:
    try:
        return likelihood.extreme(best, direction, level) if level > -math.inf else math.inf
    except (np.linalg.LinAlgError, ZeroDivisionError):
        return math.inf
