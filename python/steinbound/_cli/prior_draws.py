"""Estimate how far each parameter would move under another prior, from one fit's draws.

A file has one row for each draw and one column for each parameter. Give one file for each chain,
or one with a `chain` column. The fitted log prior is taken from a column `lprior` or `log_prior`,
or from columns `lprior_NAME` or `log_prior_NAME`, unless --log-prior says otherwise. A column
`.log_weight` weights the draws.

A TERM is a COLUMN of log-densities, or NAME=COLUMN, NAME=flat or NAME=LAW for the prior of the
parameter NAME. With NAME= in --new-log-prior, the other terms stay as they were.

  steinbound prior draws fit.csv --log-prior tau=halfcauchy --new-log-prior tau=halfnorm
  steinbound prior draws chain_*.csv --log-prior mu=norm:0,5 --new-log-prior mu=norm:0,2
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import numpy as np

import steinbound as sb
from steinbound._cli.files import Source
from steinbound._cli.files.table import matches
from steinbound._cli.laws import frozen_law
from steinbound._cli.options import (
    add_file_options,
    add_output_options,
    source_of,
    source_rows,
)
from steinbound._cli.report import Report
from steinbound._input.containers import Floats
from steinbound.prior import _names
from steinbound.prior._shifts import ADVICE

if TYPE_CHECKING:
    from steinbound.prior import Shifts


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = __doc__
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="text, Parquet, Arrow, .npy records, or -")
    add("--log-prior", action="append", metavar="TERM", help="of the fit; may be repeated")
    add("--new-log-prior", action="append", metavar="TERM", help="may be repeated (default: flat)")
    add("--var", action="append", metavar="NAME", help="report only this; may be repeated")
    add_file_options(parser, column=False)
    add_output_options(parser)


def run(args: Namespace) -> Report:
    tables, sources = [], []
    for path in args.files:
        with source_of(args, path, infinite=True) as source:
            request = _Request(args, source)
            # Only a draw's weight and place are needed. Any other gap spoils its own column alone.
            gappy = [
                n for n in request.columns if not (n in request.essential or _names.is_counter(n))
            ]
            draws = source.read(request.columns, gappy=gappy)
            tables.append(dict(zip(request.columns, draws.arrays(), strict=True)))
        sources.append(source)
        if tables[-1].keys() != tables[0].keys():
            raise ValueError(f"{source.name} and {sources[0].name} have different columns")
    try:
        table = sb.prior.from_draws(
            _joined(tables),
            request.log_prior,
            0.0 if request.new_log_prior is None else request.new_log_prior,
            var_names=request.variables,
            workers=args.workers,
        )
    except ValueError as error:  # The library's advice, in the command's terms.
        words = str(error).replace("new_log_prior changes", "--new-log-prior changes")
        advice = "give its fitted prior with --log-prior NAME=LAW"
        raise ValueError(words.replace("give log_prior as a mapping that has it", advice)) from None
    rows = [row for source in sources for row in source_rows(source)]
    if request.not_numbers:
        rows += [("Not numbers", _names.listed(request.not_numbers))]
    rows += [("Fitted prior", ", ".join(args.log_prior or request.log_prior_columns))]
    rows += [("New prior", ", ".join(args.new_log_prior or ["flat"]))]
    rows += [("Pareto k", f"{table.pareto_k:.2f}"), ("", ""), *_table_rows(table)]
    return Report(
        data={
            "files": [source.summary() for source in sources],
            "pareto_k": table.pareto_k,
            "parameters": list(table),
            "notes": list(table.notes),
        },
        title="Effect of the new prior on each parameter",
        rows=rows,
        notes=[
            "Each distance is a Monte Carlo estimate of Wasserstein's, between the two posteriors, "
            "with its standard error.",
            *(advice for status, advice in ADVICE.items() if status in table.status),
            *table.notes,
        ],
        plots=[lambda ax: sb.plot.shifts(table, ax)],
    )


def prior_law(text: str, option: str, *, discrete: bool = False) -> tuple[Any, str]:
    """A SciPy law, and words for it that name each parameter."""
    law = frozen_law(text, option)
    if not (discrete or hasattr(law.dist, "logpdf")):
        raise ValueError(f"{option} must be a continuous law, not {text!r}")
    keys = [*(law.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    if len(law.args) == len(keys) - 1 and "scale" not in law.kwds:
        # Other languages would read halfnorm:5 or gamma:2,2 as ending in a scale or a rate.
        raise ValueError(
            f"{option} {text} is ambiguous: write the last number as loc={law.args[-1]:g} "
            f"or as scale={law.args[-1]:g}"
        )
    given = dict(zip(keys, law.args, strict=False)) | law.kwds
    return law, f"{law.dist.name}({', '.join(f'{k}={v:.15g}' for k, v in given.items())})"


class _Request:
    """The options in the file's own spelling, and the columns that they need."""

    def __init__(self, args: Namespace, source: Source) -> None:
        # Text columns too: a term of the prior that cannot be read must not be passed over.
        self._available = source.names
        self._source = source
        numeric = set(source.numeric_names)
        self._needed: set[str] = set()
        self.log_prior = self._terms(args.log_prior, "--log-prior")
        self.new_log_prior = self._terms(args.new_log_prior, "--new-log-prior")
        #: The columns that a draw's weight depends on.
        self.essential = self._needed | {_names.LOG_WEIGHT}
        self.variables = args.var and [self._use(name) for name in args.var]
        self.log_prior_columns = known = [
            name for name in self._available if _names.is_log_prior(name)
        ]
        if self.log_prior is None:
            self.essential.update(known)
        if self.log_prior is None and not known:
            raise ValueError(
                f"{source.name} has no column lprior, log_prior or log_prior_NAME; give the fitted "
                "prior with --log-prior, as a column or as in tau=halfcauchy:scale=5"
            )
        self.columns = [
            name
            for name in self._available
            if name in self._needed
            or name in known
            or name == _names.LOG_WEIGHT
            or (name in numeric and _names.is_counter(name))
            or (name in numeric and not args.var and _names.is_parameter(name))
        ]
        self.not_numbers = [name for name in self._available if name not in numeric]

    def _spelled(self, name: str) -> str:
        found = matches(name, self._available)
        return self._available[found[0]] if len(found) == 1 else name

    def _use(self, name: str) -> str:
        name = self._spelled(name)
        try:
            self._needed.update(_names.parts_of(name, self._available))
        except ValueError as error:
            raise ValueError(f"{self._source.name}: {error}") from None
        return name

    def _terms(self, texts: list[str] | None, option: str) -> Any:
        if not texts:
            return None
        if texts == ["flat"]:
            return 0.0
        if not any("=" in text for text in texts):
            return [self._use(text) for text in texts]
        terms: dict[str, Any] = {}
        for text in texts:
            name, _, value = (part.strip() for part in text.partition("="))
            name = self._spelled(name)
            if not value or name in terms:
                raise ValueError(f"{option} {text}: write every term as NAME=..., each NAME once")
            if value == "flat":
                terms[name] = 0.0
            elif matches(value, self._available):
                terms[name] = self._use(value)
            else:
                terms[self._use(name)] = _term_law(value, option)
        return terms


def _term_law(text: str, option: str) -> Any:
    name, _, shares = text.partition(":")
    if name.strip() != "dirichlet":
        return prior_law(text, option, discrete=True)[0]
    from scipy import stats

    try:
        return stats.dirichlet([float(share) for share in shares.split(",")])
    except ValueError:
        raise ValueError(f"{option} {text}: give a positive number for each share") from None


def _joined(tables: list[dict[str, Floats]]) -> dict[str, Floats]:
    """One table, in which no two files share a chain."""
    if len(tables) == 1:
        return tables[0]
    column = next(filter(_names.is_chain, tables[0]), "chain")
    chains = 0
    for table in tables:
        labels = table.get(column, np.zeros_like(next(iter(table.values()))))
        table[column] = chains + np.unique(labels, return_inverse=True)[1].astype(np.float64)
        chains = table[column].max() + 1
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _table_rows(table: "Shifts") -> list[tuple[str, str]]:
    line = "{:>10} {:>9} {:>7}  {}".format
    rows = [("Parameter", line("distance", "error", "in sd", "status"))]
    for row in table:
        figures = f"{row.distance:.3g}", f"{row.error:.2g}", f"{row.distance_in_sd:.3f}"
        rows.append((row.parameter, line(*figures, row.status).replace("nan", "  -")))
    return rows
