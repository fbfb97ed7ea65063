"""Estimate a parameter by maximum likelihood, with an interval that holds at this n.

Prints the estimate, the guaranteed interval beside Wald's, and bounds on how far the standardised
estimate is from normal. The values are taken to be independent draws from the model. The file is
read once, in constant memory.

  steinbound mle kicks.csv --column deaths --model poisson
  steinbound mle weights.csv --model normal_mean --confidence-level 0.99
  steinbound mle shares.npy --model beta --b 2
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from steinbound import mle, plot
from steinbound._cli import progress
from steinbound._cli.options import (
    FILE_HELP,
    add_file_options,
    add_output_options,
    add_workers_option,
    source_of,
    source_rows,
)
from steinbound._cli.report import Report, interval, number, upper_bound
from steinbound._input.options import probability
from steinbound.mle._interval import METHODS
from steinbound.mle._models import FAMILIES, ModelLike, family_of
from steinbound.mle._result import SIDES

# The models that can be told something, and the options that tell them.
_KNOWN = {
    "normal_mean": (mle.NormalMean, {"std": "the known standard deviation"}),
    "normal_variance": (mle.NormalVariance, {"mean": "the known mean"}),
    "beta": (mle.Beta, {"a": "the known first shape", "b": "the known second shape"}),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    models = [*FAMILIES, "beta"]
    add("file", help=FILE_HELP)
    add(
        "--model",
        required=True,
        type=lambda text: text.lower().replace("-", "_"),
        choices=models,
        metavar="MODEL",
        help=", ".join(models),
    )
    add("--confidence-level", type=float, default=0.95, metavar="P", help="0.95 if left out")
    add(
        "--method",
        choices=[method for method in METHODS if method != "wald"],
        default="auto",
        help="auto is exact where the model has a pivot, and otherwise tilted",
    )
    add(
        "--alternative",
        choices=list(SIDES),
        default="two-sided",
        help="less gives an upper limit alone, and greater a lower one",
    )
    for model, (_, options) in _KNOWN.items():
        for name, meaning in options.items():
            add(f"--{name}", type=float, metavar="X", help=f"for {model}: {meaning}")
    add_workers_option(parser)
    add_file_options(parser)
    add_output_options(parser)


def run(args: Namespace) -> Report:
    model, level = _model(args), probability(args.confidence_level, "--confidence-level")
    with source_of(args, args.file) as source, progress.shown(source.values(), source) as chunks:
        sample = mle.statistics(chunks, model, workers=args.workers)
    ours, wald = (
        mle.interval(sample, model, confidence_level=level, method=m, alternative=args.alternative)
        for m in (args.method, "wald")
    )
    # Where the estimate is on the boundary, the bound there says nothing of a truth inside.
    inside = ours.estimate not in family_of(model).space
    bound = mle.bound(model, ours.estimate, ours.n) if inside else None
    percent = f"{100 * level:.10g}%"
    rows = [
        *source_rows(source),
        ("Estimate", number(ours.estimate, _digits(ours))),
        (f"{percent} interval", f"{interval(ours.low, ours.high)}  {_standing(ours)}"),
        (f"{percent} Wald", f"{interval(wald.low, wald.high)}  {wald.remark}"),
    ]
    notes = [f"The coverage holds at this n, for independent values from the {ours.model} model."]
    if bound is None:
        notes.append("The estimate is on the boundary, where no normal approximation applies.")
    else:
        rows += [
            ("Wasserstein", _at_most(bound.wasserstein, float("inf"))),
            ("Bounded Wasserstein", _at_most(bound.bounded_wasserstein, 2)),
            ("Kolmogorov", _at_most(bound.kolmogorov, 1)),
        ]
        notes.append(
            "The distances are those of the standardised estimate from N(0, 1), if the truth "
            "equals the estimate. The interval makes no such assumption."
        )
    methods = ["tilted", "exact", "wald", *(["stein"] if args.method == "stein" else [])]
    return Report(
        data={
            **source.summary(),
            **asdict(ours),
            "wald": {"low": wald.low, "high": wald.high},
            "bound": bound,
        },
        title=f"Maximum likelihood: {ours.model}",
        rows=rows,
        notes=notes,
        plots=[
            lambda ax: plot.interval_width(
                sample, model, confidence_level=level, methods=methods, ax=ax
            )
        ],
    )


def _model(args: Namespace) -> ModelLike:
    for model, (_, options) in _KNOWN.items():
        for name in options:
            if model != args.model and getattr(args, name) is not None:
                raise ValueError(f"--{name} goes with --model {model}, not {args.model}")
    if args.model == "beta" and (args.a is None) == (args.b is None):
        raise ValueError("--model beta needs the shape that is known: either --a or --b")
    if args.model not in _KNOWN:
        return str(args.model)
    make, options = _KNOWN[args.model]
    known: ModelLike = make(**{name: getattr(args, name) for name in options})
    return known


def _digits(found: mle.Interval) -> int:
    """Enough to place the estimate inside its interval."""
    ends = (found.low, found.high)
    return next(
        (
            d
            for d in range(6, 17)
            if number(found.estimate, d - 1) not in {number(e, d - 1) for e in ends}
        ),
        6 if found.estimate in ends else 17,
    )


def _standing(found: mle.Interval) -> str:
    return f"{found.method}, {found.remark or 'guaranteed'}"


def _at_most(bound: float, vacuous: float) -> str:
    return f"at most {upper_bound(bound)}" + (", which says nothing" if bound >= vacuous else "")
