"""Measure how far a prior moves the posterior, in the parameter's own units.

  steinbound prior binomial --successes 437 --trials 980 --prior jeffreys
  steinbound prior poisson --total 122 --n 200 --prior 2,2 --baseline jeffreys
  steinbound prior normal-mean --mean 1 --std 1 --n 10 --prior cauchy:0,1
  steinbound prior draws fit.csv --log-prior tau=halfcauchy --new-log-prior tau=halfnorm

Each of these has its own --help.
"""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

import steinbound as sb
from steinbound._cli import prior_draws
from steinbound._cli.options import add_output_options, whole_number
from steinbound._cli.report import Report
from steinbound._display import lower_bound, number, upper_bound


class _Conjugate(NamedTuple):
    parameter: str
    family: str
    hyperparameters: tuple[str, str]
    #: Each argument of the function in sb.prior, with its type and its help.
    data: dict[str, tuple[Callable[[str], float], str]]
    names: str = "jeffreys, flat"


_VALUES = (whole_number, "the number of values")
_MODELS = {
    "binomial": _Conjugate(
        "probability of success",
        "Beta",
        ("a", "b"),
        {
            "successes": (whole_number, "how many trials succeeded"),
            "trials": (whole_number, "how many there were"),
        },
        "jeffreys, haldane, flat",
    ),
    "poisson": _Conjugate(
        "Poisson rate",
        "Gamma",
        ("shape", "rate"),
        {
            "total": (whole_number, "the sum of the counts"),
            "n": (float, "how many counts, or the exposure"),
        },
    ),
    "exponential": _Conjugate(
        "exponential rate",
        "Gamma",
        ("shape", "rate"),
        {"total": (float, "the sum of the values"), "n": _VALUES},
    ),
    "normal-mean": _Conjugate(
        "normal mean",
        "Normal",
        ("mean", "std"),
        {"mean": (float, "of the values"), "std": (float, "of one value, known"), "n": _VALUES},
    ),
    "normal-variance": _Conjugate(
        "normal variance",
        "InverseGamma",
        ("shape", "scale"),
        {"sum_of_squares": (float, "of the values less their known mean"), "n": _VALUES},
    ),
}


def add_arguments(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="model", metavar="MODEL", required=True)
    for name, model in _MODELS.items():
        summary = f"the effect on the {model.parameter}"
        command = commands.add_parser(name, help=summary, description=f"Measure {summary}.")
        for key, (kind, text) in model.data.items():
            option = f"--{key.replace('_', '-')}"
            command.add_argument(option, type=kind, required=True, metavar="X", help=text)
        command.add_argument(
            "--prior",
            required=True,
            help=f"{_pair(model)} of the {model.family} law; one of {model.names}; "
            "or a SciPy law, such as uniform:loc=0.2,scale=0.4",
        )
        command.add_argument(
            "--baseline", default="flat", metavar="PRIOR", help="to compare with (default: flat)"
        )
        add_output_options(command)
    summary = "the effect on each parameter of an MCMC fit, from a file of its draws"
    prior_draws.add_arguments(commands.add_parser("draws", help=summary))


def run(args: Namespace) -> Report:
    if args.model == "draws":
        return prior_draws.run(args)
    model = _MODELS[args.model]
    data = {key: getattr(args, key) for key in model.data}
    prior, prior_words = _prior(args.prior, model, "--prior")
    baseline, baseline_words = _prior(args.baseline, model, "--baseline")
    function = getattr(sb.prior, args.model.replace("-", "_"))
    impact = function(**data, prior=prior, baseline=baseline)

    share = f", or {impact.distance / impact.posterior_sd:.3g} posterior sd"
    rows = [
        ("Data", ", ".join(f"{key.replace('_', ' ')} {value:.15g}" for key, value in data.items())),
        ("Prior", prior_words),
        ("Baseline", baseline_words),
        ("Posterior", f"mean {number(impact.posterior_mean)}, sd {number(impact.posterior_sd)}"),
        ("Distance", number(impact.distance) + share * math.isfinite(impact.posterior_sd)),
        ("Lower bound", lower_bound(impact.lower)),
        ("Upper bound", upper_bound(impact.upper) + " (no bound)" * math.isinf(impact.upper)),
        ("Numerical error", f"about {impact.error:.0e}"),
    ]
    if impact.closed_form is not None:
        rows.insert(-1, ("Classic bound", upper_bound(impact.closed_form)))
    figures = {f.name: getattr(impact, f.name) for f in fields(impact) if f.name[0] != "_"}
    return Report(
        data={
            "model": args.model,
            **data,
            "prior": prior_words,
            "baseline": baseline_words,
            **figures,
        },
        title=f"Effect of the prior on the {model.parameter}",
        rows=rows,
        notes=[
            "The distance is Wasserstein's, between the posteriors under the prior and under the "
            "baseline. No posterior mean of a function with slope at most 1 differs by more."
        ],
        plots=[lambda ax: sb.plot.posteriors(impact, ax).set_xlabel(model.parameter)],
    )


def _pair(model: _Conjugate) -> str:
    return ",".join(model.hyperparameters).upper()


def _prior(text: str, model: _Conjugate, option: str) -> tuple[Any, str]:
    """The prior as sb.prior takes it, and in words that leave no parameter unnamed."""
    text = text.strip()
    if text.lower() in model.names.split(", "):
        return text.lower(), text.lower()
    if ":" in text:
        return prior_draws.prior_law(text, option)
    try:
        first, second = map(float, text.strip("()").split(","))
    except ValueError:
        raise ValueError(
            f"{option} must be two numbers {_pair(model)}, one of {model.names}, or a SciPy law "
            f"such as cauchy:0,1, not {text!r}"
        ) from None
    keys = model.hyperparameters
    return (first, second), f"{model.family}({keys[0]}={first:.15g}, {keys[1]}={second:.15g})"
