"""What has been shown so far about the mass on a line, and what follows from it."""

from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach
from jeffsym.calculus.cases import Case, Unknown, explore
from jeffsym.calculus.conditions import separating, simplified_in
from jeffsym.calculus.convergence.line_point import Finding, examine
from jeffsym.calculus.convergence.line_wording import conclusion, describe, unsettled
from jeffsym.calculus.convergence.outcome import Convergence
from jeffsym.calculus.region import Domain
from jeffsym.steps import Step, step


@dataclass
class Ledger:
    base: Case
    steps: list[Step] = field(default_factory=list)
    infinite: sp.Basic = sp.false
    open: sp.Basic = sp.false
    """When some place is not settled."""
    culprits: list[Approach] = field(default_factory=list)
    """Places where the mass is infinite whatever the constants."""

    def examine(
        self, kernel: sp.Expr, approach: Approach, domain: Domain, case: Case, shown: Approach
    ) -> None:
        leaves = explore(partial(examine, kernel, approach, domain), case)
        by_answer: dict[bool | None, list[Case]] = {True: [], False: [], None: []}
        for leaf, found in leaves:
            by_answer[found.finite if isinstance(found, Finding) else None].append(leaf)
        finite, infinite, unknown = by_answer.values()
        self.steps += describe(
            shown, leaves, None if unknown else separating(finite, infinite, case)
        )
        self.open |= case.condition() & separating(unknown, finite + infinite, case)
        self.diverges(case.condition() & separating(infinite, finite + unknown, case), shown)

    def diverges(self, condition: sp.Basic, place: Approach) -> None:
        self.infinite |= condition
        if condition == sp.true:
            self.culprits.append(place)

    def gives_up(self, case: Case, what: str, reason: Unknown) -> None:
        """Record an open case, unless the mass is already known to be infinite there."""
        if simplified_in(case.condition() & _negated(self.infinite), self.base) != sp.false:
            self.open |= case.condition()
            if unsettled(reason) not in self.steps:
                self.steps += [step("unsettled", what), unsettled(reason)]

    def closed(self, trivial: sp.Basic) -> Convergence:
        """The verdict, given that the integral is zero under `trivial`."""
        given, finite = self.base, trivial | _negated(self.infinite | self.open)
        if self.open == sp.false:
            result = Convergence.when(finite, given)
        else:
            result = Convergence.between(finite, self.infinite & ~trivial, given)
        return replace(result, steps=(*self.steps, *conclusion(result, self.culprits)))


def _negated(condition: sp.Basic) -> sp.Basic:
    if isinstance(condition, sp.And | sp.Or):
        return (sp.Or if isinstance(condition, sp.And) else sp.And)(*map(_negated, condition.args))
    return sp.Not(condition)
