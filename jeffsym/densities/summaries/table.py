"""The usual table: mean, standard deviation, median and interval."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from jeffsym.densities.headline import assumptions
from jeffsym.densities.numbers import require_proper, right_digits
from jeffsym.densities.summaries.summarizer import Summarizer, parse_level
from jeffsym.errors import NoMomentError, UndecidedError
from jeffsym.notation.names import look_up
from jeffsym.report.findings import finding
from jeffsym.report.result import Result
from jeffsym.steps import Step, Table, step
from jeffsym.timing import timed

_SHOWN_DIGITS = 6
_CELL_SHARE = 0.6
"""Of the time that is left, so that one hard cell leaves some for the others."""


class Row(NamedTuple):
    """A cell is a number, or "undefined" or "undecided"."""

    mean: sp.Expr | str
    sd: sp.Expr | str
    lower: sp.Expr | str
    median: sp.Expr | str
    upper: sp.Expr | str


@dataclass(frozen=True)
class Summary(Result):
    """`summary["p"].mean` gives a cell. The interval from `lower` to `upper` is equal-tailed."""

    rows: Mapping[str, Row]
    shown: tuple[Step, ...]
    steps: tuple[Step, ...]

    def __getitem__(self, name: object) -> Row:
        return look_up(name, self.rows, "rows of this summary")

    def headline(self) -> tuple[Step, ...]:
        return self.shown


def summary(summarizer: Summarizer, exprs: Sequence[object], level: object) -> Summary:
    measure, tail = summarizer.measure, (1 - parse_level(level)) / 2
    require_proper(measure, summarizer.propriety(), "summary")
    reasons: dict[tuple[object, bool], str] = {}

    def cell(compute: Callable[..., sp.Expr], g: sp.Expr, *levels: sp.Expr) -> sp.Expr | str:
        try:
            with timed(_CELL_SHARE):
                return compute(g, *levels)
        except (NoMomentError, UndecidedError) as error:
            # One reason serves a row's moments, and one its quantiles.
            reasons[g, bool(levels)] = str(error)
            return "undefined" if isinstance(error, NoMomentError) else "undecided"

    rows, lines = {}, []
    for expr in exprs or measure.params.symbols:
        g = summarizer.function(expr)
        quantiles = [cell(summarizer.quantile, g, at) for at in (tail, sp.S.Half, 1 - tail)]
        # The proof that the variance is finite serves the mean as well.
        sd = cell(summarizer.sd, g)
        rows[str(expr)] = row = Row(cell(summarizer.mean, g), sd, *quantiles)
        named = measure.names.get(str(expr)) is not None
        lines.append((sp.Symbol(str(expr)) if named else g, *map(_rounded, row)))
    header = (
        "",
        "mean",
        "sd",
        f"{float(100 * tail):g}%",
        "median",
        f"{float(100 - 100 * tail):g}%",
    )
    title = f"Summaries of the {measure.role} in {{0}}:"
    table = step("summary", title, measure.params.symbols, show=[Table(header, tuple(lines))])
    shown = (
        table,
        *(finding(reason, measure.params.by_name) for reason in dict.fromkeys(reasons.values())),
        *assumptions(measure),
    )
    return Summary(rows, shown, (*summarizer.propriety().steps, *shown))


def _rounded(value: sp.Expr | str) -> sp.Expr | str:
    if isinstance(value, str) or value.free_symbols or value.is_Integer or value.is_infinite:
        return value
    right = right_digits(value) if value.is_Float else _SHOWN_DIGITS
    return value.evalf(max(1, min(right, _SHOWN_DIGITS)))
