"""Convergence in one variable: at both ends, and at every singular point in between."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import POSITIVE, Case, Unknown, explore
from jeffsym.calculus.convergence.factors import vanishing
from jeffsym.calculus.convergence.line_ledger import Ledger
from jeffsym.calculus.convergence.line_point import Periodic, renamed
from jeffsym.calculus.convergence.line_wording import merged, without_singular_points
from jeffsym.calculus.convergence.named import Named, named_totals
from jeffsym.calculus.convergence.outcome import Convergence
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.roots.finder import Finder, Points
from jeffsym.calculus.same_sign import range_bounds
from jeffsym.errors import OutOfTimeError
from jeffsym.steps import Step, step


def converges_on_line(kernel: sp.Expr, over: Region, base: Case) -> Convergence:
    ((x, domain),) = over.items()
    constant, kernel = kernel.as_independent(x, as_Add=False)
    prove = _summed if domain.discrete else _bounded if named_totals(kernel, x) else _integrated
    steps: list[Step] = []
    try:
        ledger = Ledger(base.as_given(), steps)
        prove(kernel, x, domain, ledger)
        return ledger.closed(_trivial(constant, domain, ledger.base))
    except OutOfTimeError as error:
        return Convergence.out_of_time(error, steps)


def _trivial(constant: sp.Expr, domain: Domain, base: Case) -> sp.Basic:
    """When the interval is empty, or a constant factor is zero."""
    reasons = [vanishing(constant, base)]
    if domain.bounded and not domain.discrete and base.signs(domain.high - domain.low) != POSITIVE:
        reasons.append(sp.Le(domain.high, domain.low))
    return sp.Or(*reasons)


def _ends(x: sp.Symbol, domain: Domain) -> list[Approach]:
    return [Approach(x, domain.low, 1), Approach(x, domain.high, -1)]


def _integrated(kernel: sp.Expr, x: sp.Symbol, domain: Domain, ledger: Ledger) -> None:
    for approach in _ends(x, domain):
        ledger.examine(kernel, approach, domain, ledger.base, approach)
    ledger.steps[:] = merged(ledger.steps)
    if ledger.culprits:
        return
    before = len(ledger.steps)
    located = [(finder, points) for finder, points in _located(kernel, x, domain, ledger) if points]
    if not located and len(ledger.steps) == before:
        ledger.steps[:] = without_singular_points(domain, ledger.steps)
    for finder, points in located:
        shown = tuple(map(finder.shown, points))
        text = "When {2}, between" if finder.case.facts else "Between"
        text += " the ends the kernel may be singular only where {0} is {1}."
        ledger.steps.append(step("places-at-risk", text, x, shown, finder.case.condition()))
        for point, name in zip(points, shown, strict=True):
            for approach in (Approach(x, point, side, interior=True) for side in (-1, 1)):
                ledger.examine(kernel, approach, domain, finder.case, replace(approach, point=name))
                if ledger.culprits:
                    return


def _located(
    kernel: sp.Expr, x: sp.Symbol, domain: Domain, ledger: Ledger
) -> list[tuple[Finder, Points]]:
    """The points that may be singular, case by case."""

    def search(case: Case) -> tuple[Finder, Points]:
        finder, reduced = Finder(x, case), case.reduce(kernel)
        periodic = None if domain.bounded or domain.discrete else Periodic.of(reduced, x)
        # A wave that is integrable over a period is integrable against anything locally bounded.
        if periodic and not periodic.angle.diff(x).has(x) and periodic.is_integrable(case):
            reduced = periodic.rest
        return finder, finder.singular(reduced, case.reduce(domain.low), case.reduce(domain.high))

    located = []
    for case, found in explore(search, ledger.base):
        if isinstance(found, Unknown):
            ledger.gives_up(case, "A singular point between the ends was not ruled out.", found)
        else:
            located.append(found)
    return located


def _bounded(kernel: sp.Expr, x: sp.Symbol, domain: Domain, ledger: Ledger) -> None:
    def compare(case: Case) -> tuple[Approach | None, list[Step]]:
        """Where the mass is infinite, or None if it is finite, and why."""
        named = Named.of(kernel, x, domain, case)
        for approach in _ends(x, domain):
            with suppress(Unknown):
                if steps := named.divergence(approach):
                    return approach, steps
        if steps := named.convergence():
            return None, steps
        raise Unknown("No bound on them was found that settles the mass.")

    for case, found in explore(compare, ledger.base):
        if isinstance(found, Unknown):
            ledger.gives_up(case, "The kernel holds integrals or sums with no closed form.", found)
            continue
        place, steps = found
        if case.facts:
            ledger.steps.append(step("cases", "Suppose that {0}.", case.condition()))
        ledger.steps += steps
        if place is not None:
            ledger.diverges(case.condition(), place)


def _summed(kernel: sp.Expr, n: sp.Symbol, domain: Domain, ledger: Ledger) -> None:
    """A sum is finite if each term is, and the integral over each tail is."""
    x = renamed(n, domain)
    kernel = kernel.xreplace({n: x})
    if not domain.bounded:
        text = "Far out the terms are of a monotone order, so the integral test applies."
        ledger.steps.append(step("integral-test", text))
    for approach in _ends(x, domain):
        if approach.is_infinite:
            ledger.examine(kernel, approach, domain, ledger.base, approach)
    if ledger.culprits:
        return
    before = ledger.open, ledger.infinite
    ends = [end for end in (domain.low, domain.high) if end not in (sp.oo, -sp.oo)]
    for finder, points in _located(kernel, x, domain, ledger):
        for point in domain.values or dict.fromkeys(points + ends):
            for case, found in explore(partial(_has_value, kernel, x, point, domain), finder.case):
                if isinstance(found, Unknown):
                    ledger.gives_up(case, "A term was not shown to be finite.", found)
                elif not found:
                    ledger.steps.append(
                        step("each-term", "The term at {0} = {1} is infinite.", n, point)
                    )
                    ledger.diverges(case.condition(), Approach(x, point, 1))
    if (ledger.open, ledger.infinite) == before:
        ledger.steps.append(step("each-term", "Every term is finite."))


def _has_value(kernel: sp.Expr, x: sp.Symbol, point: sp.Expr, domain: Domain, case: Case) -> bool:
    """Whether the term at this point, if there is one, is finite."""
    kernel, point = case.reduce(kernel), case.reduce(point)
    if not domain.values and not point.is_integer:
        low, high = range_bounds(point, case.region)
        if low == -sp.oo or high == sp.oo or sp.ceiling(low) <= high:
            raise Unknown("Whether {0} is a whole number is not known.", point)
        return True
    value = kernel.xreplace({x: point})
    if value.is_number and value.is_finite:
        return True
    side = -1 if point == case.reduce(domain.high) else 1
    return not Local(Approach(x, point, side), case).limit(sp.Abs(kernel)).is_infinite
