"""The commands and their options."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from typing import Any

from jeffsym import __version__
from jeffsym.timing import DEFAULT_SECONDS

_EXAMPLES = """examples:
  jeffsym derive "y ~ Binomial(n, p)" --params p --transform "eta = logit(p)"
  jeffsym derive derivations/normal-scale.toml -o normal-scale.tex
  jeffsym posterior model.toml trial.csv --prob "p > 0.3" --plot posterior.png
  jeffsym identify derivations/missing-outcome.toml
  jeffsym export model.toml --to stan
  jeffsym check derivations/*.toml"""
_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
_EACH: dict[str, Any] = {"action": "append", "default": []}


def parser() -> ArgumentParser:
    main = ArgumentParser(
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
    add("--all", action="store_true", help="compare the joint, independence and reference priors")
    _output(command, "the prior")


def _posterior(command: ArgumentParser) -> None:
    _model(command)
    _observations(command)
    add = command.add_argument
    add("--prior", help="a kernel, statements, or a prior of the model file (default: jeffreys)")
    add("--prob", **_EACH, metavar="CONDITION", help='a probability: "p > 0.3"')
    add("--summary", **_EACH, metavar="CALL", help='another summary: "quantile(p, 0.9)"')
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
    add("--prior", help="a kernel, statements, or a prior of the model file (default: jeffreys)")
    add("-o", "--output", metavar="FILE", help="save the program")


def _check(command: ArgumentParser) -> None:
    command.add_argument("files", nargs="+", metavar="FILE", help="model files")
