"""Whether an integral is finite: proved, refuted, conditional on constants, or undecided."""

import sympy as sp

from jeffsym.calculus.cases import whole
from jeffsym.calculus.convergence.outcome import Convergence, Verdict
from jeffsym.calculus.region import Region

__all__ = ["Convergence", "Verdict", "converges"]


def converges(kernel: sp.Expr, over: Region, given: Region) -> Convergence:
    """Whether the integral of |kernel| over `over` is finite, for each point of `given`."""
    # The provers call back into this function, so they are imported late.
    if not over:
        return Convergence(Verdict.PROPER, sp.true)
    if len(over) == 1:
        from jeffsym.calculus.convergence.line import converges_on_line

        return converges_on_line(kernel, over, whole(given))
    from jeffsym.calculus.convergence.several import converges_jointly

    return converges_jointly(kernel, over, given)
