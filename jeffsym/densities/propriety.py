"""Whether a density has finite mass: proper, improper, exactly when, or undecided."""

from dataclasses import dataclass

import sympy as sp

from jeffsym.calculus.convergence import Convergence, Verdict, converges
from jeffsym.densities.measure import Measure
from jeffsym.densities.nonnegative import require_nonnegative
from jeffsym.errors import OutOfTimeError
from jeffsym.report.result import Result
from jeffsym.steps import Step, step
from jeffsym.timing import timed


@dataclass(frozen=True)
class Propriety(Result):
    """`condition` is true exactly when the mass is finite. It is None when undecided."""

    verdict: Verdict
    condition: sp.Basic | None
    steps: tuple[Step, ...]
    params: tuple[sp.Symbol, ...]
    role: str = "density"

    def headline(self) -> tuple[Step, ...]:
        subject = f"The {self.role} in {{0}}"
        if self.verdict is Verdict.CONDITIONAL:
            text = f"{subject} is proper exactly when {{1}}."
            return (step("verdict", text, self.params, self.condition),)
        if self.verdict is Verdict.UNDECIDED:
            reasons = (
                s for s in self.steps if s.rule in ("unsettled", "out-of-time", "conclusion")
            )
            text = f"Whether the {self.role} in {{0}} is proper is undecided."
            return step("verdict", text, self.params), *reasons
        where = self.steps[-1:] if self.verdict is Verdict.IMPROPER else ()
        return *where, step("verdict", f"{subject} is {self.verdict}.", self.params)


def propriety(measure: Measure) -> Propriety:
    try:
        remarks = require_nonnegative(measure)
        found = _convergence(measure)
    except OutOfTimeError as error:
        remarks, found = (), Convergence.undecided([step("out-of-time", "{0}", str(error))])
    steps = (*remarks, *found.steps)
    return Propriety(found.verdict, found.condition, steps, measure.params.symbols, measure.role)


def _convergence(measure: Measure) -> Convergence:
    if measure.states:
        text = "There are {0} states, each of finite weight, so the total mass is finite."
        return Convergence(Verdict.PROPER, sp.true, (step("states", text, len(measure.states)),))
    if measure.prior is None or not measure.likelihood_bounded:
        return converges(measure.kernel, measure.params, measure.constants)
    try:
        with timed(share=0.4):
            prior = _convergence(measure.prior)
    except OutOfTimeError:
        prior = Convergence.undecided()
    bound = step(
        "bounded-likelihood",
        "The likelihood is a probability, so the posterior kernel is at most a constant times "
        "the prior's. It is enough that the prior has finite mass.",
    )
    if prior.verdict is Verdict.PROPER:
        return Convergence(Verdict.PROPER, sp.true, (bound, *prior.steps))
    direct = converges(measure.kernel, measure.params, measure.constants)
    if direct.verdict is not Verdict.UNDECIDED or prior.finite_when == sp.false:
        return direct
    finite, steps = direct.finite_when | prior.finite_when, (*direct.steps, bound, *prior.steps)
    return Convergence.between(finite, direct.infinite_when, measure.constants, steps)
