"""Bounds on a target: its range over all the parameter values that give the observed shares."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from jeffsym.calculus.region import Region
from jeffsym.errors import DataError, IncompatibleError, ModelError, OutOfTimeError
from jeffsym.identification.observables import names
from jeffsym.identification.sets.exact import exact_ends, violated
from jeffsym.identification.sets.formulas import Projection
from jeffsym.identification.sets.intervals import outer_ends
from jeffsym.identification.sets.problem import Problem, Question
from jeffsym.identification.sets.ring import StuckError
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.columns import Table as Rows
from jeffsym.notation.expressions import parse_condition, parse_expression
from jeffsym.notation.names import listed
from jeffsym.notation.tables import read_rows
from jeffsym.notation.validation import require_inside, shared_values
from jeffsym.report.result import Result
from jeffsym.report.text import plain
from jeffsym.steps import Step, Table, equation, step
from jeffsym.timing import timed

_EXACT_SHARE_OF_TIME = 0.6


@dataclass(frozen=True, repr=False)
class Bounds(Result):
    """`lower` ≤ target ≤ `upper`. When `sharp`, they are the infimum and the supremum."""

    target: sp.Expr
    lower: sp.Expr
    upper: sp.Expr
    sharp: bool
    reasons: tuple[Step, ...] = ()
    nonzero: tuple[sp.Expr, ...] = ()
    """Formulas are shown for positive, compatible shares at which none of these is zero."""
    symbols: Mapping[str, sp.Symbol] = field(default_factory=dict)
    """The symbols of the shares in formulas."""

    def headline(self) -> tuple[Step, ...]:
        text = "The sharp bounds are"
        if not self.sharp:
            text = "These bounds hold, but they are not shown to be sharp:"
        shown = [equation(self.lower, self.target, self.upper, relation="≤")]
        steps = [step("bounds", text, show=shown)]
        if self.symbols and self.sharp:
            text = "Each cell name stands for its share. The formulas are for positive shares that "
            text += "the model can produce" + (", with none of {0} zero." if self.nonzero else ".")
            steps.append(step("bounds-scope", text, *[self.nonzero] * bool(self.nonzero)))
        return tuple(steps)

    @property
    def steps(self) -> tuple[Step, ...]:  # type: ignore[override]
        return self.reasons + self.headline()


def bounds(
    likelihood: Likelihood, target: Any, observed: Any = None, constraints: Iterable[Any] = ()
) -> Bounds:
    question = ask(likelihood, target, observed, constraints)
    symbols = share_symbols(likelihood)
    found = _as_formulas(question) if observed is None else _as_numbers(question, symbols)
    rows = tuple(zip(symbols, question.cells, question.shares, strict=True))
    table = Table(("cell", "probability", "share"), rows)
    text = "The identified set holds the parameters at which each probability equals its share"
    text += ", and {0}:" if question.constraints else ":"
    values = [question.constraints] * bool(question.constraints)
    opening = step("identified-set", text, *values, show=[table])
    return replace(found, reasons=(opening, *found.reasons))


def share_symbols(likelihood: Likelihood) -> tuple[sp.Symbol, ...]:
    """Where a cell has a parameter's name, a made-up assumption keeps the two apart."""
    taken = likelihood.given.by_name
    return tuple(
        sp.Symbol(cell.name, positive=True, **({"share": True} if cell.name in taken else {}))
        for group in likelihood.groups
        for cell, _ in group
    )


def ask(likelihood: Likelihood, target: Any, observed: Any, constraints: Any = ()) -> Question:
    """What the user typed, as a question about the cells."""
    if not likelihood.groups or likelihood.design:
        raise ModelError(
            "Bounds need a model declared by its cells, without a design. Declare it as "
            'Model(cells={"yes": "p", "no": "1 - p"}, ...), with a list of tables for several arms.'
        )
    symbols = names(likelihood)
    several = isinstance(constraints, Iterable) and not isinstance(constraints, str)
    conditions = [parse_condition(c, symbols) for c in (constraints if several else [constraints])]
    cells = [probability for group in likelihood.groups for _, probability in group]
    parts = sp.Tuple(parse_expression(target, symbols), sp.Tuple(*cells), sp.Tuple(*conditions))
    ends = {symbol for domain in likelihood.params.values() for symbol in domain.free_symbols}
    constants = likelihood.constants.needed_for(
        (parts.free_symbols | ends) & likelihood.constants.keys()
    )
    if observed is None:
        shares = share_symbols(likelihood)
        return Question(likelihood.params, parts[0], (*parts[1],), shares, (*parts[2],), constants)
    shares, point = _read(likelihood, observed, constants)
    aim, cells, conditions = parts.xreplace(point)
    return Question(likelihood.params.subs(point), aim, (*cells,), shares, (*conditions,))


def _read(
    likelihood: Likelihood, observed: Any, constants: Region
) -> tuple[tuple[sp.Expr, ...], dict[sp.Symbol, sp.Expr]]:
    """The share of each cell within its group, and the values of the constants."""
    table = read_rows(observed, likelihood.data.by_name | likelihood.constants.by_name)
    if missing := [s for s in likelihood.data + constants if s.name not in table.columns]:
        unused = f" The names {listed(table.unused)} are not used." * bool(table.unused)
        raise DataError(f"No value was given for {listed(missing)}.{unused} Add each one.")
    shares: list[sp.Expr] = []
    for group in likelihood.groups:
        counts = [_total(table, cell.name) for cell, _ in group]
        if (total := sum(counts)) == 0:
            cells = listed(cell for cell, _ in group)
            raise DataError(f"The cells {cells} are all zero. Observe some, or drop this group.")
        shares += [count / total for count in counts]
    require_inside(table, constants)
    point = shared_values(table, constants)
    if varying := constants.without(point):
        raise DataError(
            f"{listed(varying)} differs between rows. Declare one table for each value."
        )
    return tuple(shares), point


def _total(table: Rows, name: str) -> sp.Expr:
    column = table.columns[name]
    if not (column.floats >= 0).all():
        raise DataError(f"The cell {name} is negative or blank. Give it a count or a share.")
    return sp.Add(*map(column.value, range(table.length)))


_ELIMINATED = step("eliminate", "Eliminating the parameters exactly leaves the target's range.")
_ENCLOSED = step(
    "branch-and-prune",
    "Exact elimination does not reach this problem. Interval arithmetic discards the boxes of "
    "parameters that are proved not to fit, and bounds the target on the others.",
)
_AT_THE_EDGE = step(
    "closure", "These shares are reached only at the open ends of the domains, which are admitted."
)


def _as_formulas(question: Question) -> Bounds:
    symbols = {share.name: share for share in question.shares}
    try:
        with timed(_EXACT_SHARE_OF_TIME):
            found = Projection(Problem(question)).formulas()
    except (StuckError, OutOfTimeError):
        ends = outer_ends(replace(question, cells=(), shares=()))
        if ends is None:
            raise _contradictory(question) from None
        text = "No formulas were found, so this is the target's range before any data."
        return Bounds(question.target, *ends, False, (step("no-formulas", text),), (), symbols)
    ends = found.lower, found.upper
    return Bounds(question.target, *ends, True, (_ELIMINATED,), found.nonzero, symbols)


def _as_numbers(question: Question, symbols: tuple[sp.Symbol, ...]) -> Bounds:
    reasons: tuple[Step, ...] = (_ELIMINATED,)
    try:
        with timed(_EXACT_SHARE_OF_TIME):
            ends = exact_ends(question)
            if ends is None and question.closed() != question:
                ends, reasons = exact_ends(question.closed()), (_AT_THE_EDGE, _ELIMINATED)
            undefined = ends is None and exact_ends(replace(question, target=sp.S.Zero))
    except (StuckError, OutOfTimeError):
        ends, reasons, undefined = outer_ends(question), (_ENCLOSED,), False
    if undefined:
        raise DataError(
            f"{plain(question.target)} is undefined at every parameter value that gives these "
            "shares. Choose another target, such as its reciprocal."
        )
    if ends is None:
        raise _incompatible(question, symbols)
    return Bounds(question.target, *ends, _ENCLOSED not in reasons, reasons)


def _contradictory(question: Question) -> IncompatibleError:
    return IncompatibleError(
        f"No parameter value in the declared domains satisfies {plain(question.constraints)} and "
        "gives the target a value. Relax a constraint."
    )


def _incompatible(question: Question, symbols: tuple[sp.Symbol, ...]) -> IncompatibleError:
    law = violated(question.closed(), symbols)
    under = f" under {plain(question.constraints)}" if question.constraints else ""
    message, remedy = f"No parameter value gives these shares{under}.", "Relax an assumption"
    if law is not None:
        point = dict(zip(symbols, question.shares, strict=True))
        left, right = (f"{float(side.xreplace(point)):.6g}" for side in law.args)
        message += f" The model implies {plain(law)}, but the two sides are {left} and {right}."
        if law.is_Equality:
            remedy = "If the cells are arms of different sizes, declare a list of tables"
    error = IncompatibleError(
        f"{message} {remedy}; or, if sampling error may be the cause, use a posterior."
    )
    error.violated = law  # type: ignore[attr-defined]
    return error
