"""Convergence in several variables.

Testing one axis at a time proves nothing, because mass escapes through corners and along ridges.
Each move here either keeps the integral's finiteness exactly, or bounds the kernel on one side
and then claims only what that side allows.
"""

import sympy as sp

from jeffsym.calculus.cases import POSITIVE, Case, Unknown, each_case, whole
from jeffsym.calculus.conditions import simplified_in
from jeffsym.calculus.convergence.outcome import Convergence
from jeffsym.calculus.convergence.several.problem import Outcome, Problem
from jeffsym.calculus.convergence.several.search import Search
from jeffsym.calculus.region import Domain, Region
from jeffsym.errors import OutOfTimeError
from jeffsym.steps import Step, step


def converges_jointly(kernel: sp.Expr, over: Region, given: Region) -> Convergence:
    """Whether the integral of |kernel| over `over` is finite, for each point of `given`."""
    given = given.needed_for(kernel.free_symbols.union(*(d.free_symbols for d in over.values())))

    def in_case(case: Case) -> Outcome:
        inside = Region((x, _interior(domain, case)) for x, domain in over.items())
        widths = (d.high - d.low for d in inside.values() if d.bounded and not d.discrete)
        if any(w.free_symbols.isdisjoint(over) and not case.has_sign(w, POSITIVE) for w in widths):
            return Outcome.exactly(sp.true, step("zero", "The region is empty here."))
        found = Search().settle(Problem(case.reduce(kernel), inside, case))
        if case.facts and found.sufficient == found.necessary:
            return Outcome.exactly(simplified_in(found.sufficient, case), *found.steps)
        return found

    cases: list[tuple[Case, Outcome]] = []
    try:
        for case, found in each_case(in_case, whole(given)):
            cases.append((case, _outcome(found)))
        return _concluded(cases, whole(given))
    except OutOfTimeError as error:
        return Convergence.out_of_time(error, _steps(cases))


def _concluded(cases: list[tuple[Case, Outcome]], given: Case) -> Convergence:
    finite = sp.Or(*(sp.And(case.condition(), found.sufficient) for case, found in cases))
    if all(found.sufficient == found.necessary for _, found in cases):
        return Convergence.when(finite, given, _steps(cases))
    infinite = sp.Or(*(sp.And(case.condition(), ~found.necessary) for case, found in cases))
    return Convergence.between(finite, infinite, given, _steps(cases))


def _steps(cases: list[tuple[Case, Outcome]]) -> tuple[Step, ...]:
    if len(cases) == 1 and not cases[0][0].facts:
        return cases[0][1].steps
    # One case is argued in the open: the first that has a threshold of its own, if any has.
    rank = {sp.false: 1, sp.true: 2}
    chief = min(cases, key=lambda pair: rank.get(pair[1].sufficient, 0), default=None)
    return tuple(each for pair in cases for each in _told(*pair, argued=pair is chief))


def _interior(domain: Domain, case: Case) -> Domain:
    if domain.values:
        return domain
    closed = domain.closed if domain.integer else (False, False)
    return Domain(case.reduce(domain.low), case.reduce(domain.high), domain.integer, closed)


def _outcome(found: Outcome | Unknown) -> Outcome:
    return Outcome(steps=(step("unsettled", *found.args),)) if isinstance(found, Unknown) else found


def _told(case: Case, found: Outcome, argued: bool) -> list[Step]:
    if found.sufficient != found.necessary:
        text = "the mass is not settled."
    elif found.sufficient in (sp.true, sp.false):
        text = f"the mass is {'finite' if found.sufficient else 'infinite'}."
    else:
        text = "the mass is finite exactly when {1}."
    values = case.plain_condition(), found.sufficient
    if not argued:
        return [step("case", f"When {{0}}, {text}", *values, substeps=found.steps)]
    argument = [each for each in found.steps if each.rule not in ("conclusion", "diverges")]
    opening = step("case", "Suppose that {0}.", values[0])
    return [opening, *argument, step("case", f"So when {{0}}, {text}", *values)]
