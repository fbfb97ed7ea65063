"""Estimate a parameter, or compare two arms, with an interval that holds at this n.

Prints the estimate and the guaranteed interval beside Wald's. The values are taken to be
independent draws from the model. For one arm it adds bounds on how far the standardised estimate
is from normal. For two, from two files or from --by, it gives their difference and their ratios.
Each file is read once, in constant memory.

  steinbound mle kicks.csv --column deaths --model poisson
  steinbound mle claims.csv --column claims --model poisson --exposure years
  steinbound mle ratings.csv --low 1 --high 5 --anytime
  steinbound mle trial.csv --column cured --model bernoulli --by arm --arms drug placebo
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from functools import partial
from typing import Any

import steinbound
from steinbound import mle
from steinbound._cli.mle_arms import ReadArm, read_arms
from steinbound._cli.options import (
    FILE_HELP,
    add_file_options,
    add_output_options,
    source_rows,
)
from steinbound._cli.report import Report, interval
from steinbound._display import digits_for, number, upper_bound
from steinbound._input.options import probability
from steinbound.mle._interval import METHODS
from steinbound.mle._models import FAMILIES, ModelLike, family_of
from steinbound.mle._result import SIDES, Question

# The models that can be told something, and the options that tell them.
_TOLD = {
    "normal_mean": (mle.NormalMean, ["std"]),
    "normal_variance": (mle.NormalVariance, ["mean"]),
    "beta": (mle.Beta, ["a", "b"]),
    "mean": (mle.Mean, ["low", "high", "std"]),
}
_KNOWN = {
    "low": "for mean: the least value that could occur",
    "high": "for mean: the greatest",
    "std": "for normal_mean or mean: the known standard deviation",
    "mean": "for normal_variance: the known mean",
    "a": "for beta: the known first shape",
    "b": "for beta: the known second shape",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    models = [*FAMILIES, "beta", "mean"]
    add("file", metavar="FILE", help=FILE_HELP)
    add("other", metavar="OTHER", nargs="?", help="a second arm, to compare the first with")
    add(
        "--model",
        type=_model_name,
        choices=models,
        metavar="MODEL",
        help=", ".join(models) + "; mean assumes no model, and --low and --high imply it",
    )
    add(
        "--confidence-level",
        type=float,
        default=0.95,
        metavar="P",
        help="the coverage (default: 0.95)",
    )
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
    add("--anytime", action="store_true", help="hold however often you run this as the data grow")
    add("--planned-n", type=float, metavar="N", help="the n of an arm at which that is tightest")
    add(
        "--exposure",
        metavar="NAME",
        help="for poisson: the column of each count's exposure, or one number for every count",
    )
    add("--by", metavar="NAME", help="the column that says which of two arms a row is in")
    add("--arms", nargs=2, metavar=("A", "B"), help="its values to compare (default: sorted)")
    for name, meaning in _KNOWN.items():
        add(f"--{name}", type=float, metavar="X", help=meaning)
    add_file_options(parser)
    add_output_options(parser)


def run(args: Namespace) -> Report:
    model, level = _model(args), probability(args.confidence_level, "--confidence-level")
    if args.planned_n is not None and not args.anytime:
        raise ValueError("--planned-n goes with --anytime")
    if args.method != "auto" and (args.anytime or args.other is not None or args.by is not None):
        raise ValueError("--method is for one arm at a fixed n")
    question = Question(level, args.method, args.alternative, args.anytime, args.planned_n)
    arms = read_arms(args, model)
    return (
        _one_arm(arms[0], model, question) if len(arms) == 1 else _two_arms(arms, model, question)
    )


def _one_arm(arm: ReadArm, model: ModelLike, question: Question) -> Report:
    ours, wald = _beside_wald(partial(mle.interval, arm.sample, model), question)
    rows = source_rows(arm.source)
    if arm.sample.exposure is not None:
        rows.append(("Exposure", number(arm.sample.exposure)))
    rows += _rows("Estimate", ours, wald)
    notes, bound = _notes(ours), None
    if ours.model == "mean" or arm.sample.exposure is not None:
        pass  # The bounds are for n values of one likelihood.
    elif ours.estimate in family_of(model).space:
        notes.append("The estimate is on the boundary, where no normal approximation applies.")
    else:
        bound = mle.bound(model, ours.estimate, ours.n)
    if bound is not None and ours.guaranteed:
        rows += [
            ("Wasserstein", _at_most(bound.wasserstein, float("inf"))),
            ("Bounded Wasserstein", _at_most(bound.bounded_wasserstein, 2)),
            ("Kolmogorov", _at_most(bound.kolmogorov, 1)),
        ]
        notes.append(
            "The distances are those of the standardised estimate from N(0, 1), if the truth "
            "equals the estimate. The interval makes no such assumption."
        )
    return Report(
        data={**arm.source.summary(), **_data(ours, wald), "bound": bound},
        title=_title(ours),
        rows=rows,
        notes=notes,
        plots=[partial(_plot, arm, model, question)],
    )


def _two_arms(arms: list[ReadArm], model: ModelLike, question: Question) -> Report:
    a, b = arms
    rows = [row for source in {a.source: 0, b.source: 0} for row in source_rows(source)]
    data: dict[str, Any] = {}
    for name, arm in ("a", a), ("b", b):
        own = mle.interval(arm.sample, model, **question._asdict())
        data[name] = {"label": arm.label, **arm.source.summary(), **asdict(own)}
        words = f"{_estimate(own)} in {interval(own.low, own.high)}"
        rows.append((f"Arm {name}", f"{arm.label}: {words}, from {own.n:,} values"))
    calls = {"Difference a - b": mle.difference, "Ratio a / b": mle.ratio}
    for label, call in (
        calls | ({"Odds ratio": mle.odds_ratio} if model == "bernoulli" else {})
    ).items():
        ours, wald = _beside_wald(partial(call, a.sample, b.sample, model), question)
        data[call.__name__] = _data(ours, wald)
        rows += _rows(label, ours, wald, "  ")
    return Report(
        data=data,
        title=_title(ours),
        rows=rows,
        notes=_notes(ours),
        plots=[partial(_plot, arm, model, question) for arm in arms],
    )


def _model_name(text: str) -> str:
    name = text.lower().replace("-", "_")
    if name == "binomial":
        raise ArgumentTypeError("use bernoulli, with a 0 or a 1 for each trial")
    return name


def _model(args: Namespace) -> ModelLike:
    name = args.model or ("mean" if args.low is not None or args.high is not None else None)
    if name is None:
        raise ValueError("give --model, or --low and --high for a mean with no model")
    make, options = _TOLD.get(name, (None, []))
    for option in _KNOWN:
        if option not in options and getattr(args, option) is not None:
            others = " or ".join(model for model, told in _TOLD.items() if option in told[1])
            raise ValueError(f"--{option} goes with --model {others}, not {name}")
    if name == "beta" and (args.a is None) == (args.b is None):
        raise ValueError("--model beta needs the shape that is known: either --a or --b")
    if name == "mean" and not (args.low is None) == (args.high is None) != (args.std is None):
        raise ValueError("a mean with no model needs either both --low and --high, or --std")
    model: ModelLike = make(**{o: getattr(args, o) for o in options}) if make else name
    return model


def _beside_wald(call: Any, question: Question) -> tuple[mle.Interval, mle.Interval]:
    wald = question._replace(method="wald", anytime=False, planned_n=None)
    return call(**question._asdict()), call(**wald._asdict())


def _data(ours: mle.Interval, wald: mle.Interval) -> dict[str, Any]:
    return {**asdict(ours), "wald": {"low": wald.low, "high": wald.high}}


def _title(found: mle.Interval) -> str:
    return "A mean with no model" if found.model == "mean" else f"Maximum likelihood: {found.model}"


def _rows(
    label: str, ours: mle.Interval, wald: mle.Interval, indent: str = ""
) -> list[tuple[str, str]]:
    percent = f"{indent}{100 * ours.confidence_level:.10g}%"
    standing = "not guaranteed" if ours.contradiction else ours.remark or "guaranteed"
    standing += " at any time" * (ours.anytime and standing == "guaranteed")
    return [
        (label, _estimate(ours)),
        (f"{percent} interval", f"{interval(ours.low, ours.high)}  {ours.method}, {standing}"),
        (f"{percent} Wald", f"{interval(wald.low, wald.high)}  coverage not guaranteed"),
    ]


def _notes(found: mle.Interval) -> list[str]:
    if found.contradiction:
        return [
            f"The data contradict the {found.model} model: {found.contradiction}. So the coverage "
            "may be far below its level. For a mean with no model, give --low and --high."
        ]
    when = "at every n at once" if found.anytime else "at this n"
    law = (
        "any law with that range or spread" if found.model == "mean" else f"the {found.model} model"
    )
    each = "Each interval's" if found.quantity else "The"
    return [f"{each} coverage holds {when}, for independent values from {law}."]


def _plot(arm: ReadArm, model: ModelLike, question: Question, ax: Any) -> None:
    methods = ["tilted", "exact", "wald"]
    methods += ["stein"] * (question.method == "stein") + ["anytime"] * question.anytime
    level = question.confidence_level
    steinbound.plot.interval_width(
        arm.sample, model, confidence_level=level, methods=methods, ax=ax
    )


def _estimate(found: mle.Interval) -> str:
    known = found.estimate == found.estimate
    return number(found.estimate, digits_for(found.low, found.high)) if known else "none"


def _at_most(bound: float, vacuous: float) -> str:
    return f"at most {upper_bound(bound)}" + (", which says nothing" if bound >= vacuous else "")
