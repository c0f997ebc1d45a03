"""Convergence in several variables.

Testing one axis at a time proves nothing, because mass escapes through corners and along ridges.
Each move here either keeps the integral's finiteness exactly, or bounds the kernel on one side
and then claims only what that side allows.
"""

import sympy as sp

from jeffsym.calculus.cases import Case, Unknown, explore, whole
from jeffsym.calculus.convergence.outcome import Convergence
from jeffsym.calculus.convergence.several.problem import Outcome, Problem
from jeffsym.calculus.convergence.several.search import Search
from jeffsym.calculus.region import Domain, Region
from jeffsym.steps import Step, step


def converges_jointly(kernel: sp.Expr, over: Region, given: Region) -> Convergence:
    """Whether the integral of |kernel| over `over` is finite, for each point of `given`."""
    given = given.needed_for(kernel.free_symbols.union(*(d.free_symbols for d in over.values())))

    def in_case(case: Case) -> Outcome:
        inside = Region((x, _interior(domain, case)) for x, domain in over.items())
        return Search().settle(Problem(case.reduce(kernel), inside, case))

    cases = [(case, _outcome(found)) for case, found in explore(in_case, whole(given))]
    steps = cases[0][1].steps if len(cases) == 1 else [_told(*pair) for pair in cases]
    finite = sp.Or(*(sp.And(case.condition(), found.sufficient) for case, found in cases))
    if all(found.sufficient == found.necessary for _, found in cases):
        return Convergence.when(finite, given, steps)
    infinite = sp.Or(*(sp.And(case.condition(), ~found.necessary) for case, found in cases))
    return Convergence.between(finite, infinite, given, steps)


def _interior(domain: Domain, case: Case) -> Domain:
    if domain.values:
        return domain
    closed = domain.closed if domain.integer else (False, False)
    return Domain(case.reduce(domain.low), case.reduce(domain.high), domain.integer, closed)


def _outcome(found: Outcome | Unknown) -> Outcome:
    return (
        Outcome(steps=(step("not-settled", *found.args),)) if isinstance(found, Unknown) else found
    )


def _told(case: Case, found: Outcome) -> Step:
    if found.sufficient != found.necessary:
        text = "When {0}, the mass is not settled."
    elif found.sufficient in (sp.true, sp.false):
        text = f"When {{0}}, the mass is {'finite' if found.sufficient else 'infinite'}."
    else:
        text = "When {0}, the mass is finite if and only if {1}."
    return step("case", text, case.condition(), found.sufficient, substeps=found.steps)
