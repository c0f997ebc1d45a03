"""What the prover answers: a verdict, the exact condition, and the argument."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

import sympy as sp

from jeffsym.calculus.cases import Case
from jeffsym.calculus.conditions import simplified_in
from jeffsym.errors import OutOfTimeError
from jeffsym.steps import Step, step

DIVERGES = "So the mass diverges"
"""How the last step of an improper verdict starts, when it goes on to name the place."""


def diverges(place: str, *values: object) -> Step:
    """The last step of an improper verdict. `place` is the rest of its sentence."""
    return step("diverges", f"{DIVERGES} {place}.", *values)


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
    def when(cls, condition: sp.Basic, given: Case, steps: Iterable[Step] = ()) -> "Convergence":
        """Finite exactly under `condition`."""
        condition = simplified_in(condition, given)
        verdict = {sp.true: Verdict.PROPER, sp.false: Verdict.IMPROPER}.get(condition)
        return cls(verdict or Verdict.CONDITIONAL, condition, tuple(steps))

    @classmethod
    def undecided(cls, steps: Iterable[Step] = ()) -> "Convergence":
        return cls(Verdict.UNDECIDED, None, tuple(steps))

    @classmethod
    def out_of_time(cls, error: OutOfTimeError, steps: Iterable[Step] = ()) -> "Convergence":
        """Undecided, with the steps that were reached."""
        return cls.undecided([*steps, step("out-of-time", "{0}", str(error))])

    @classmethod
    def at_least(cls, finite: sp.Basic, steps: Iterable[Step]) -> "Convergence":
        """Finite under this condition, and perhaps elsewhere."""
        if finite == sp.true:
            return cls(Verdict.PROPER, sp.true, tuple(steps))
        return cls(Verdict.UNDECIDED, None, tuple(steps), (finite, sp.false))

    @classmethod
    def between(
        cls, finite: sp.Basic, infinite: sp.Basic, given: Case, steps: Iterable[Step] = ()
    ) -> "Convergence":
        """Finite under one condition, infinite under the other: undecided if they leave a gap."""
        if simplified_in(sp.Or(finite, infinite), given) == sp.true:
            return cls.when(finite, given, steps)
        settled = simplified_in(finite, given), simplified_in(infinite, given)
        return cls(Verdict.UNDECIDED, None, tuple(steps), settled)

    def joined(self, other: "Convergence", given: Case) -> "Convergence":
        """What this undecided result and another argument show together."""
        if other.condition is not None:
            return other
        steps = (*self.steps, *other.steps)
        if self.settled == (sp.false, sp.false) or other.settled == (sp.false, sp.false):
            settled = self.settled if other.settled == (sp.false, sp.false) else other.settled
            return replace(other, steps=steps, settled=settled)
        finite, infinite = (a | b for a, b in zip(self.settled, other.settled, strict=True))
        return Convergence.between(finite, infinite, given, steps)

    @property
    def finite_when(self) -> sp.Basic:
        return self.settled[0] if self.condition is None else self.condition

    @property
    def infinite_when(self) -> sp.Basic:
        return self.settled[1] if self.condition is None else sp.Not(self.condition)


def partly_settled(result: Convergence) -> list[Step]:
    return [
        step("partly-settled", f"The mass is shown to be {word} when {{0}}.", condition)
        for word, condition in zip(("finite", "infinite"), result.settled, strict=True)
        if condition != sp.false
    ]
