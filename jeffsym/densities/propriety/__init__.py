"""Whether a density has finite mass: proper, improper, exactly when, or undecided."""

from dataclasses import dataclass

import sympy as sp

from jeffsym.calculus.convergence import Convergence, Verdict
from jeffsym.calculus.convergence.outcome import DIVERGES, partly_settled
from jeffsym.densities.measure import Measure
from jeffsym.densities.nonnegative import require_nonnegative
from jeffsym.densities.propriety.routes import convergence
from jeffsym.errors import OutOfTimeError
from jeffsym.report.result import Result
from jeffsym.steps import Equation, Step, equation, step


@dataclass(frozen=True)
class Propriety(Result):
    """`condition` is true exactly when the mass is finite. It is None when undecided."""

    verdict: Verdict
    condition: sp.Basic | None
    steps: tuple[Step, ...]
    """The argument. Its last step is the verdict."""

    def headline(self) -> tuple[Step, ...]:
        if self.verdict is not Verdict.UNDECIDED:
            return self.steps[-1:]
        reasons = ("unsettled", "out-of-time", "partly-settled")
        return self.steps[-1], *(each for each in self.steps if each.rule in reasons)


def propriety(measure: Measure) -> Propriety:
    try:
        remarks = require_nonnegative(measure)
        found = convergence(measure)
    except OutOfTimeError as error:
        remarks, found = (), Convergence.out_of_time(error)
    return Propriety(found.verdict, found.condition, (*remarks, *_concluded(found, measure)))


def _concluded(found: Convergence, measure: Measure) -> list[Step]:
    """The prover's steps, with its conclusion about a mass turned into a verdict."""
    steps, params, role = list(found.steps), measure.params.symbols, measure.role
    if found.verdict is Verdict.UNDECIDED:
        late = [each for each in steps if each.rule == "out-of-time"][-1:]
        return [
            *(each for each in steps if each.rule not in ("out-of-time", "partly-settled")),
            *late,
            *partly_settled(found),
            step("verdict", f"Whether the {role} in {{0}} is proper is undecided.", params),
        ]
    last = steps.pop() if steps and steps[-1].rule in ("conclusion", "diverges") else None
    if found.verdict is Verdict.IMPROPER and last and last.text.startswith(DIVERGES):
        count, new = len(last.values), _substitutions(last, steps, measure)
        text = f"The {role} in {{{count}}} is improper: its mass diverges"
        text += last.text.removeprefix(DIVERGES).removesuffix(".")
        text += f", where {{{count + 1}}}." if new else "."
        return [*steps, step("verdict", text, *last.values, params, new)]
    if found.verdict is not Verdict.CONDITIONAL:
        return [*steps, step("verdict", f"The {role} in {{0}} is {found.verdict}.", params)]
    defined = _statistics(found.finite_when, measure)
    text = f"The {role} in {{0}} is proper exactly when {{1}}" + (", where" if defined else ".")
    return [
        *steps,
        step("verdict", text, params, found.condition, show=[equation(*p) for p in defined]),
    ]


def _substitutions(last: Step, steps: list[Step], measure: Measure) -> tuple[Equation, ...]:
    """The changes of variable that a reader needs in order to find the place that `last` names."""
    wanted, found = _symbols(last.values) - set(measure.region.by_name), list[Equation]()
    for each in reversed(steps):
        for change in reversed(each.values[0]) if each.rule == "substitution" else ():
            if wanted & _symbols(change):
                found.append(change)
                wanted |= _symbols(change) - set(measure.region.by_name)
    return tuple(reversed(found))


def _symbols(value: object) -> set[str]:
    if isinstance(value, Equation | tuple):
        return set().union(*map(_symbols, value.sides if isinstance(value, Equation) else value))
    return {symbol.name for symbol in value.free_symbols} if isinstance(value, sp.Basic) else set()


def _statistics(condition: sp.Basic, measure: Measure) -> list[tuple[sp.Symbol, sp.Expr]]:
    """The named statistics of a sample that a condition holds, and those that they hold."""
    definitions, found = dict(measure.statistics), list[tuple[sp.Symbol, sp.Expr]]()
    wanted = set(condition.free_symbols)
    while names := [name for name in definitions if name in wanted]:
        found += [(name, definitions.pop(name)) for name in names]
        wanted.update(*(value.free_symbols for _, value in found))
    return found
