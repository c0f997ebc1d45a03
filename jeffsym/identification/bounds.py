"""Bounds on a target: its range over all the parameter values that give the observed shares."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

import sympy as sp

from jeffsym.calculus.region import Region
from jeffsym.errors import DataError, IncompatibleError, ModelError, OutOfTimeError
from jeffsym.identification import narration
from jeffsym.identification.observables import names
from jeffsym.identification.sets.branching import enclosure
from jeffsym.identification.sets.exact import exact_ends, violated
from jeffsym.identification.sets.formulas import Projection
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
from jeffsym.steps import Step, equation, step
from jeffsym.timing import timed

_EXACT_SHARE_OF_TIME = 0.25

_AT_THE_EDGE = "These shares are reached only at the open ends of the domains, which are admitted."
_NO_FORMULAS = "No formulas were found, so this is the target's range before any data."
_BRANCHED = (
    "Exact elimination does not reach this problem. Interval arithmetic discards the boxes of "
    "parameter values that are proved not to fit, and bounds the target on the others."
)


@dataclass(frozen=True, repr=False)
class Bounds(Result):
    """`lower` ≤ target ≤ `upper`. When `sharp`, they are the infimum and the supremum."""

    question: Question
    cells: tuple[sp.Symbol, ...]
    """The symbols that stand for the shares in formulas."""
    lower: sp.Expr
    upper: sp.Expr
    sharp: bool = True
    method: Literal["exact", "closure", "intervals", "no data"] = "exact"
    nonzero: tuple[sp.Expr, ...] = ()
    """Formulas are shown for positive, compatible shares at which none of these is zero."""
    attained: tuple[sp.Expr, sp.Expr] | None = None
    """With intervals: the target is proved to come at least this low, and at least this high."""

    @property
    def target(self) -> sp.Expr:
        return self.question.target

    @property
    def symbols(self) -> Mapping[str, sp.Symbol]:
        return {cell.name: cell for cell in self.cells}

    @property
    def _has_formulas(self) -> bool:
        return self.sharp and self.question.shares == self.cells

    def headline(self) -> tuple[Step, ...]:
        text = "the sharp bounds are"
        if not self.sharp:
            text = "these bounds hold, but they are not shown to be sharp:"
        elif self.method == "intervals":
            text = "up to rounding, the sharp bounds are"
        shown = equation(self.lower, self.target, self.upper, relation="≤")
        if self.lower == self.upper:
            text, shown = "the bounds meet in one value:", equation(self.target, self.lower)
        assumed = [self.question.constraints] * bool(self.question.constraints)
        text = f"Assuming {{0}}, {text}" if assumed else text.capitalize()
        steps = [step("bounds", text, *assumed, show=[shown])]
        if self.attained and not self.sharp:
            text = "The sharp bounds are at least as wide as {0} to {1}."
            steps.append(step("bounds-gap", text, *self.attained))
        if self.method == "no data":
            steps.append(step("no-formulas", _NO_FORMULAS))
        if self._has_formulas:
            text = "Each cell's name stands for its share. The formulas hold for positive shares "
            text += "that the model can produce" + ", with none of {0} zero" * bool(self.nonzero)
            steps.append(step("bounds-scope", f"{text}.", *[self.nonzero] * bool(self.nonzero)))
        return tuple(steps)

    @cached_property
    @timed()
    def reasons(self) -> tuple[Step, ...]:
        """The steps that lead to the headline."""
        steps = [narration.setting(self.question, self.cells)]
        if self.method == "closure":
            steps.append(step("closure", _AT_THE_EDGE))
        if self.method in ("exact", "closure"):
            steps += narration.derivation(self.question, (self.lower, self.upper))
        if self.method == "intervals":
            steps.append(step("branch-and-prune", _BRANCHED))
            if self.sharp:
                text = "Points that are proved to fit come as far out as those bounds."
                steps.append(step("attained", text))
        return tuple(steps)

    @property
    def steps(self) -> tuple[Step, ...]:
        ends = self.lower, self.upper
        again = narration.in_parameters(self.question, ends) if self._has_formulas else ()
        return self.reasons + self.headline() + again


def bounds(
    likelihood: Likelihood, target: Any, observed: Any = None, constraints: Iterable[Any] = ()
) -> Bounds:
    question = ask(likelihood, target, observed, constraints)
    find = _as_formulas if observed is None else _as_numbers
    return find(question, share_symbols(likelihood))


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
    implied = tuple(end - 1 for end in accumulate(map(len, likelihood.groups)))
    shares, point = share_symbols(likelihood), dict[sp.Symbol, sp.Expr]()
    if observed is not None:
        shares, point = _read(likelihood, observed, constants)
    aim, cells, conditions = parts.xreplace(point)
    params, constants = likelihood.params.subs(point), constants.without(point)
    return Question(params, aim, (*cells,), shares, (*conditions,), constants, implied)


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


def _as_formulas(question: Question, cells: tuple[sp.Symbol, ...]) -> Bounds:
    try:
        with timed(_EXACT_SHARE_OF_TIME):
            found = Projection(Problem(question)).formulas()
    except (StuckError, OutOfTimeError):
        ends = _before_data(replace(question, cells=(), shares=(), implied=()))
        return Bounds(question, cells, *ends, sharp=False, method="no data")
    return Bounds(question, cells, found.lower, found.upper, nonzero=found.nonzero)


def _before_data(question: Question) -> tuple[sp.Expr, sp.Expr]:
    """The target's range over the parameters and the constants."""
    whole = replace(question, params=question.constants + question.params, constants=Region())
    try:
        with timed(_EXACT_SHARE_OF_TIME / 4):
            ends = exact_ends(whole.closed())
    except (StuckError, OutOfTimeError):
        found = enclosure(whole, refined=False)
        ends = found.outer if found else None
    if ends is None:
        raise _contradictory(question)
    return ends


def _as_numbers(question: Question, cells: tuple[sp.Symbol, ...]) -> Bounds:
    try:
        with timed(_EXACT_SHARE_OF_TIME):
            if ends := exact_ends(question):
                return Bounds(question, cells, *ends)
            if (closed := question.closed()) != question and (ends := exact_ends(closed)):
                return Bounds(closed, cells, *ends, method="closure")
            if exact_ends(replace(closed, target=sp.S.Zero)):
                raise DataError(
                    f"{plain(question.target)} is undefined at every parameter value that gives "
                    "these shares. Choose another target, such as its reciprocal."
                )
    except (StuckError, OutOfTimeError):
        if found := enclosure(question):
            return Bounds(question, cells, *found.outer, found.sharp, "intervals", (), found.inner)
    raise _incompatible(question, cells)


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
        sides = [side for side in law.args if side.free_symbols]
        here = " and ".join(f"{plain(s)} = {float(s.xreplace(point)):.6g}" for s in sides)
        message += f" The model implies {plain(law)}, but here {here}."
        if law.is_Equality and sp.Poly(law.lhs - law.rhs).is_linear:
            remedy = "If the cells are arms of different sizes, declare a list of tables"
    error = IncompatibleError(
        f"{message} {remedy}; or, if sampling error may be the cause, use a posterior."
    )
    error.violated = law  # type: ignore[attr-defined]
    return error
