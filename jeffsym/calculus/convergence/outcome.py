"""What the prover answers: a verdict, the exact condition, and the argument."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import sympy as sp

from jeffsym.calculus.conditions import simplify_condition
from jeffsym.calculus.region import Region
from jeffsym.steps import Step

DIVERGES = "So the mass diverges"
"""How the last step of an improper verdict starts, when it goes on to name the place."""


class Verdict(StrEnum):
    PROPER = "proper"
    IMPROPER = "improper"
    CONDITIONAL = "conditional"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Convergence:
    """`condition` holds exactly when the integral is finite. It is None when undecided."""

    verdict: Verdict
    condition: sp.Basic | None
    steps: tuple[Step, ...] = ()
    settled: tuple[sp.Basic, sp.Basic] = (sp.false, sp.false)
    """When undecided: where the integral was shown finite, and where infinite."""

    @classmethod
    def when(cls, condition: sp.Basic, given: Region, steps: Iterable[Step] = ()) -> "Convergence":
        """Finite exactly under `condition`."""
        condition = simplify_condition(condition, given)
        verdict = {sp.true: Verdict.PROPER, sp.false: Verdict.IMPROPER}.get(condition)
        return cls(verdict or Verdict.CONDITIONAL, condition, tuple(steps))

    @classmethod
    def undecided(cls, steps: Iterable[Step] = ()) -> "Convergence":
        return cls(Verdict.UNDECIDED, None, tuple(steps))

    @classmethod
    def between(
        cls, finite: sp.Basic, infinite: sp.Basic, given: Region, steps: Iterable[Step] = ()
    ) -> "Convergence":
        """Finite under one condition, infinite under the other: undecided if they leave a gap."""
        if simplify_condition(sp.Or(finite, infinite), given) == sp.true:
            return cls.when(finite, given, steps)
        settled = simplify_condition(finite, given), simplify_condition(infinite, given)
        return cls(Verdict.UNDECIDED, None, tuple(steps), settled)

    @property
    def finite_when(self) -> sp.Basic:
        return self.settled[0] if self.condition is None else self.condition

    @property
    def infinite_when(self) -> sp.Basic:
        return self.settled[1] if self.condition is None else sp.Not(self.condition)
