"""Whether a density has finite mass: proper, improper, exactly when, or undecided."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp

from jeffsym.calculus.convergence import Convergence, Verdict, converges
from jeffsym.calculus.convergence.outcome import DIVERGES
from jeffsym.densities.measure import Measure
from jeffsym.densities.nonnegative import require_nonnegative
from jeffsym.errors import OutOfTimeError
from jeffsym.report.result import Result
from jeffsym.steps import Step, equation, step
from jeffsym.timing import timed


@dataclass(frozen=True)
class Propriety(Result):
    """`condition` is true exactly when the mass is finite. It is None when undecided."""

    verdict: Verdict
    condition: sp.Basic | None
    steps: tuple[Step, ...]
    """The argument. Its last step is the verdict."""

    def headline(self) -> tuple[Step, ...]:
        reasons = ("unsettled", "out-of-time", "partly-settled")
        if self.verdict is not Verdict.UNDECIDED:
            return self.steps[-1:]
        return self.steps[-1], *(each for each in self.steps if each.rule in reasons)


def propriety(measure: Measure) -> Propriety:
    try:
        remarks = require_nonnegative(measure)
        found = _convergence(measure)
    except OutOfTimeError as error:
        remarks, found = (), Convergence.undecided([step("out-of-time", "{0}", str(error))])
    return Propriety(found.verdict, found.condition, (*remarks, *_concluded(found, measure)))


def _concluded(found: Convergence, measure: Measure) -> list[Step]:
    """The prover's steps, with its conclusion about a mass turned into a verdict."""
    steps, params, role = list(found.steps), measure.params.symbols, measure.role
    if found.verdict is Verdict.UNDECIDED:
        return [
            *steps,
            step("verdict", f"Whether the {role} in {{0}} is proper is undecided.", params),
        ]
    last = steps.pop() if steps and steps[-1].rule in ("conclusion", "diverges") else None
    if found.verdict is Verdict.IMPROPER and last and last.text.startswith(DIVERGES):
        text = f"The {role} in {{{len(last.values)}}} is improper: its mass diverges"
        return [
            *steps,
            step("verdict", text + last.text.removeprefix(DIVERGES), *last.values, params),
        ]
    if found.verdict is not Verdict.CONDITIONAL:
        return [*steps, step("verdict", f"The {role} in {{0}} is {found.verdict}.", params)]
    defined = _statistics(found.finite_when, measure)
    text = f"The {role} in {{0}} is proper exactly when {{1}}" + (", where" if defined else ".")
    return [
        *steps,
        step("verdict", text, params, found.condition, show=[equation(*p) for p in defined]),
    ]


def _statistics(condition: sp.Basic, measure: Measure) -> list[tuple[sp.Symbol, sp.Expr]]:
    """The named statistics of a sample that a condition holds, and those that they hold."""
    definitions, found = dict(measure.statistics), list[tuple[sp.Symbol, sp.Expr]]()
    wanted = set(condition.free_symbols)
    while names := [name for name in definitions if name in wanted]:
        found += [(name, definitions.pop(name)) for name in names]
        wanted.update(*(value.free_symbols for _, value in found))
    return found


def _convergence(measure: Measure) -> Convergence:
    if measure.states:
        text = "There are {0} states, each of finite weight, so the mass is finite."
        return Convergence(Verdict.PROPER, sp.true, (step("states", text, len(measure.states)),))
    prior = Convergence.undecided()
    if measure.prior is not None and measure.likelihood_bounded:
        prior = _within(0.4, _convergence, measure.prior)
    text = "The likelihood is a probability, so the mass is finite since the prior's is."
    if prior.verdict is not Verdict.PROPER:
        text = "The likelihood is a probability, so the mass is finite where the prior's is: {0}."
    bound = step("bounded-likelihood", text, prior.finite_when, substeps=prior.steps)
    if prior.verdict is Verdict.PROPER:
        return Convergence(Verdict.PROPER, sp.true, (bound,))
    direct = _in_any_form(measure)
    if direct.verdict is not Verdict.UNDECIDED or prior.finite_when == sp.false:
        return direct
    finite, steps = direct.finite_when | prior.finite_when, (*direct.steps, bound)
    return Convergence.between(finite, direct.infinite_when, measure.constants, steps)


def _in_any_form(measure: Measure) -> Convergence:
    """A named integral may have another form, with an integrand of one sign."""
    own = measure.prior or measure
    forms = [other for kernel, other in own.proportional if kernel == own.kernel]
    if not forms:
        return _directly(measure)
    found = _within(0.5, _directly, measure)
    if found.verdict is not Verdict.UNDECIDED:
        return found
    found = _directly(replace(measure, kernel=measure.kernel / own.kernel * forms[0]))
    text = "The information is also the mean of the squared score, so the prior is proportional to"
    return replace(
        found, steps=(step("squared-score", text, show=[equation(forms[0])]), *found.steps)
    )


def _directly(measure: Measure) -> Convergence:
    return converges(measure.kernel, measure.params, measure.constants)


def _within(share: float, prove: Callable[[Measure], Convergence], measure: Measure) -> Convergence:
    try:
        with timed(share):
            return prove(measure)
    except OutOfTimeError:
        return Convergence.undecided()
