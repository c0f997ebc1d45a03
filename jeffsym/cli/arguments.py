"""The commands and their options."""

import re
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import Any, NoReturn

from jeffsym import __version__
from jeffsym.timing import DEFAULT_SECONDS

_EXAMPLES = """examples:
  jeffsym derive "y ~ Binomial(n, p)" --params p --transform "eta = logit(p)"
  jeffsym derive derivations/normal-scale.toml -o normal-scale.tex
  jeffsym posterior model.toml trial.csv --prob "p > 0.3" --plot posterior.png
  jeffsym identify derivations/missing-outcome.toml
  jeffsym export model.toml --to stan
  jeffsym check derivations/*.toml"""
_PRIOR = 'jeffreys (the default), independence, "reference(a, b)", a kernel, statements, or a name'
_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
_EACH: dict[str, Any] = {"action": "append", "default": []}


class UsageError(Exception):
    """The arguments do not make a command."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if "unrecognized" in message or message.endswith("required: model"):
            message += ". The model and a file of rows go before the options"
        raise UsageError(f"{message}. See {self.prog} --help.")


def parse(arguments: Sequence[str]) -> Namespace:
    # With a space in it, a formula such as -log(s) is not taken for an option.
    return _parser().parse_args([f"{a} " if re.match(r"-[^-].*\(", a) else a for a in arguments])


def _parser() -> ArgumentParser:
    main = _Parser(
        prog="jeffsym",
        description="Derive Fisher information and Jeffreys priors, and prove their propriety.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    main.add_argument("--version", action="version", version=f"jeffsym {__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add, purpose in (
        (_derive, "derive the information, the Jeffreys prior and its propriety"),
        (_posterior, "find a posterior and summarize it"),
        (_identify, "tell what the data can and cannot identify"),
        (_export, "write the model and its prior as a program"),
        (_check, "check the expected results in model files"),
    ):
        command = commands.add_parser(add.__name__[1:], help=purpose, description=purpose)
        add(command)
        command.add_argument("--json", action="store_true", help="print JSON")
        command.add_argument(
            "--budget",
            type=float,
            default=DEFAULT_SECONDS,
            metavar="SECONDS",
            help="stop with what is settled after this long (default: %(default)g)",
        )
    return main


def _model(command: ArgumentParser) -> None:
    command.add_argument(
        "model", help='a .toml file, statements such as "y ~ Poisson(mu)", or a log-likelihood'
    )
    add = command.add_argument_group("declaring the model").add_argument
    add("--params", **_MANY, metavar="NAME[:DOMAIN]", help='the parameters: p "sigma: positive"')
    add("--data", **_MANY, metavar="NAME:DOMAIN", help='a log-likelihood\'s data: "y: 0..n"')
    add("--constants", **_MANY, metavar="NAME:DOMAIN", help='known quantities: "n: 1..oo"')
    add("--size", metavar="NAME", help="the number of rows over which sum(...) runs")
    add("--censor", metavar="CONDITION", help='when an outcome is censored: "t > c"')
    add("--truncate", metavar="CONDITION", help='when an outcome is seen at all: "t > c"')
    add("--fix", **_MANY, metavar="NAME[=VALUE]", help="hold these known: mu n=20")
    add("--iid", metavar="SIZE", help="take a sample of this many rows")
    add("--design", metavar="FILE", help="rows of constants, such as doses")


def _output(command: ArgumentParser, plotted: str) -> None:
    add = command.add_argument_group("output").add_argument
    add("-o", "--output", metavar="FILE", help="save the derivation: .tex, .md, .json, .txt, .pdf")
    add("--fragment", action="store_true", help="make a .tex file one to \\input")
    add("--steps", action="store_true", help="print the derivation (the default for derive)")
    add("--brief", action="store_true", help="print only the answers")
    add("--full", action="store_true", help="print or save the finer steps too")
    add("--plot", metavar="FILE", help=f"draw {plotted}: .png, .pdf, .svg")


def _observations(command: ArgumentParser) -> None:
    command.add_argument("rows", nargs="?", help="a CSV or Excel file of observations")
    command.add_argument(
        "--observed", **_MANY, metavar="NAME=VALUES", help="observations: y=6 n=20, or x=8,9,10"
    )


def _derive(command: ArgumentParser) -> None:
    _model(command)
    _observations(command)
    add = command.add_argument
    add("--transform", **_EACH, metavar="EQUATIONS", help='new parameters: "eta = logit(p)"')
    add("--replace", metavar="NAMES", help="the parameters that go, where that is not plain")
    add("--prior", **_EACH, metavar="RULE", help='also derive "reference(a, b)" or independence')
    add("--all", action="store_true", help="compare the joint, independence and reference priors")
    _output(command, "the prior")


def _posterior(command: ArgumentParser) -> None:
    _model(command)
    _observations(command)
    add = command.add_argument
    add("--prior", help=_PRIOR)
    add("--prob", **_EACH, metavar="CONDITION", help='a probability: "p > 0.3"')
    add("--summary", **_EACH, metavar="CALL", help='another summary: "quantile(p, 0.9)"')
    add("--marginal", **_MANY, metavar="NAME", help="integrate the other parameters out")
    add("--assume-proper", action="store_true", help="go on where propriety is undecided")
    _output(command, "prior, likelihood and posterior")


def _identify(command: ArgumentParser) -> None:
    _model(command)
    _observations(command)
    add = command.add_argument
    add("--target", **_EACH, metavar="FUNCTION", help="bound this function of the parameters")
    add("--constraint", **_EACH, metavar="CONDITION", help='an assumption: "p0 <= q"')
    add("--prior", **_EACH, help="compare each target's posterior under these priors")
    _output(command, "the sensitivity to the prior")


def _export(command: ArgumentParser) -> None:
    _model(command)
    add = command.add_argument
    add("--to", required=True, type=str.lower, choices=("stan", "pymc", "numpyro", "numpy", "r"))
    add("--prior", help=_PRIOR)
    add("-o", "--output", metavar="FILE", help="save the program")


def _check(command: ArgumentParser) -> None:
    command.add_argument("files", nargs="+", metavar="FILE", help="model files")
