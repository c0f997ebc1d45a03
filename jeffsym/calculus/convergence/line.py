"""Convergence in one variable: at both ends, and at every singular point in between."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import POSITIVE, Case, Unknown, explore, whole
from jeffsym.calculus.conditions import separating, simplify_condition
from jeffsym.calculus.convergence.line_point import Finding, Periodic, examine, factors, renamed
from jeffsym.calculus.convergence.line_wording import describe, place, unsettled
from jeffsym.calculus.convergence.named import Named, named_totals
from jeffsym.calculus.convergence.outcome import Convergence, Verdict
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.roots.finder import Finder
from jeffsym.calculus.same_sign import range_bounds
from jeffsym.errors import OutOfTimeError
from jeffsym.steps import Step, step


@dataclass
class Ledger:
    """What has been shown so far."""

    base: Case
    steps: list[Step] = field(default_factory=list)
    infinite: list[sp.Basic] = field(default_factory=list)
    open: list[sp.Basic] = field(default_factory=list)
    """Conditions under which some place is not settled."""
    culprit: Approach | None = None
    """The first place where the mass is infinite whatever the constants."""

    def examine(
        self, kernel: sp.Expr, approach: Approach, domain: Domain, case: Case, shown: Approach
    ) -> None:
        leaves = explore(partial(examine, kernel, approach, domain), case)
        sorted_cases: dict[bool | None, list[Case]] = {True: [], False: [], None: []}
        for leaf, found in leaves:
            sorted_cases[found.finite if isinstance(found, Finding) else None].append(leaf)
        finite, infinite, unknown = sorted_cases.values()
        diverges = separating(infinite, finite + unknown, case)
        self.steps += describe(
            shown, leaves, None if unknown else separating(finite, infinite, case)
        )
        self.infinite.append(sp.And(case.condition(), diverges))
        self.open.append(sp.And(case.condition(), separating(unknown, finite + infinite, case)))
        if self.infinite[-1] == sp.true:
            self.culprit = self.culprit or shown

    def closed(self, trivial: sp.Basic) -> Convergence:
        """The verdict, given that the integral is zero under `trivial`."""
        given, infinite = self.base.region, sp.Or(*self.infinite)
        finite = sp.Or(trivial, _negated(sp.Or(infinite, *self.open)))
        if sp.Or(*self.open) == sp.false:
            result = Convergence.when(finite, given)
        else:
            result = Convergence.between(finite, sp.And(infinite, sp.Not(trivial)), given)
        return replace(result, steps=(*self.steps, *self._conclusion(result)))

    def _conclusion(self, result: Convergence) -> list[Step]:
        if result.verdict is Verdict.PROPER:
            return [step("conclusion", "So the total mass is finite.")]
        if result.verdict is Verdict.CONDITIONAL:
            return [
                step(
                    "conclusion", "So the total mass is finite exactly when {0}.", result.condition
                )
            ]
        if result.verdict is Verdict.UNDECIDED:
            return [
                step("conclusion", f"The total mass is shown to be {word} when {{0}}.", condition)
                for word, condition in zip(("finite", "infinite"), result.settled, strict=True)
                if condition != sp.false
            ]
        if self.culprit is None:
            return [
                step(
                    "conclusion",
                    "Whatever the constants, the mass is infinite at one of these places.",
                )
            ]
        where = place(self.culprit)
        return [
            step(
                "conclusion",
                f"So the total mass is infinite: it diverges as {where.text}.",
                *where.values,
            )
        ]


def _negated(condition: sp.Basic) -> sp.Basic:
    if isinstance(condition, sp.And | sp.Or):
        return (sp.Or if isinstance(condition, sp.And) else sp.And)(*map(_negated, condition.args))
    return sp.Not(condition)


def converges_on_line(kernel: sp.Expr, over: Region, given: Region) -> Convergence:
    ((x, domain),) = over.items()
    constant, kernel = kernel.as_independent(x, as_Add=False)
    ledger = Ledger(whole(given))
    try:
        if domain.discrete:
            _summed(kernel, x, domain, ledger)
        elif named_totals(kernel, x):
            _bounded(kernel, x, domain, ledger)
        else:
            _integrated(kernel, x, domain, ledger)
        return ledger.closed(_trivial(constant, domain, ledger.base))
    except OutOfTimeError as error:
        if ledger.culprit is not None and not constant.free_symbols and not domain.free_symbols:
            return Convergence(Verdict.IMPROPER, sp.false, tuple(ledger.steps))
        return Convergence.undecided([*ledger.steps, step("out-of-time", "{0}", str(error))])


def _trivial(constant: sp.Expr, domain: Domain, base: Case) -> sp.Basic:
    """When the interval is empty, or a constant factor is zero."""
    reasons = [
        sp.Eq(factor, 0, evaluate=False)
        for factor, power in factors(constant)
        if not factor.has(sp.gamma, sp.beta, sp.binomial, sp.factorial, sp.Integral, sp.Sum)
        and not power.is_negative
        and 0 in base.signs(factor)
    ]
    if domain.bounded and not domain.discrete and base.signs(domain.high - domain.low) != POSITIVE:
        reasons.append(sp.Le(domain.high, domain.low))
    return sp.Or(*reasons)


def _ends(x: sp.Symbol, domain: Domain) -> list[Approach]:
    return [Approach(x, domain.low, 1), Approach(x, domain.high, -1)]


def _integrated(kernel: sp.Expr, x: sp.Symbol, domain: Domain, ledger: Ledger) -> None:
    text = "The mass can be infinite only at an end, {0} or {1}, or at a singular point in between."
    ledger.steps.append(step("places-at-risk", text, domain.low, domain.high))
    for approach in _ends(x, domain):
        ledger.examine(kernel, approach, domain, ledger.base, approach)
    if ledger.culprit is not None:
        return
    located = _located(kernel, x, domain, ledger)
    if all(not points for _, points in located) and sp.Or(*ledger.open[2:]) == sp.false:
        ledger.steps.append(step("interior", "In between there is no such point."))
    for finder, points in located:
        if not points:
            continue
        shown = [finder.shown(point) for point in points]
        text = "between the ends the kernel may be singular only where {0} is {1}."
        text = "When {2}, " + text if finder.case.facts else text.capitalize()
        ledger.steps.append(step("interior", text, x, tuple(shown), finder.case.condition()))
        for point, name in zip(points, shown, strict=True):
            for side in (-1, 1):
                ledger.examine(
                    kernel, Approach(x, point, side), domain, finder.case, Approach(x, name, side)
                )
                if ledger.culprit is not None:
                    return


def _located(
    kernel: sp.Expr, x: sp.Symbol, domain: Domain, ledger: Ledger
) -> list[tuple[Finder, list[sp.Expr]]]:
    """The points that may be singular, case by case."""

    def search(case: Case) -> tuple[Finder, list[sp.Expr]]:
        finder, reduced = Finder(x, case), case.reduce(kernel)
        ends = case.reduce(domain.low), case.reduce(domain.high)
        periodic = None if domain.bounded or domain.discrete else Periodic.of(reduced, x)
        # A wave that is integrable over a period is integrable against anything locally bounded.
        if periodic and not periodic.angle.diff(x).has(x) and periodic.is_integrable(case):
            reduced = periodic.rest
        return finder, finder.singular(reduced, *ends)

    located = []
    for case, found in explore(search, ledger.base):
        if not isinstance(found, Unknown):
            located.append(found)
        elif (
            simplify_condition(
                sp.And(case.condition(), _negated(sp.Or(*ledger.infinite))), case.region
            )
            != sp.false
        ):
            ledger.open.append(case.condition())
            if unsettled(found) not in ledger.steps:
                ledger.steps += [
                    step("unsettled", "A singular point was not ruled out."),
                    unsettled(found),
                ]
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
        raise Unknown("No bound on the integrals in the kernel was found that settles its mass.")

    for case, found in explore(compare, ledger.base):
        if case.facts:
            ledger.steps.append(step("cases", "Suppose that {0}.", case.condition()))
        if isinstance(found, Unknown):
            ledger.open.append(case.condition())
            ledger.steps.append(unsettled(found))
            continue
        ledger.steps += found[1]
        if found[0] is not None:
            ledger.infinite.append(case.condition())
            ledger.culprit = None if case.facts else found[0]


def _summed(kernel: sp.Expr, n: sp.Symbol, domain: Domain, ledger: Ledger) -> None:
    """A sum is finite if each term is, and the integral over each tail is."""
    x = renamed(n, domain)
    kernel = kernel.xreplace({n: x})
    if not domain.bounded:
        text = (
            "Far out the terms are monotone, so their sum is finite exactly when their integral is."
        )
        ledger.steps.append(step("integral-test", text))
    for approach in _ends(x, domain):
        if approach.is_infinite:
            ledger.examine(kernel, approach, domain, ledger.base, approach)
    if ledger.culprit is not None:
        return
    for finder, points in _located(kernel, x, domain, ledger):
        ends = [end for end in (domain.low, domain.high) if end not in (sp.oo, -sp.oo)]
        for point in domain.values or dict.fromkeys(points + ends):
            for case, found in explore(partial(_has_value, kernel, x, point, domain), finder.case):
                if found is not True:
                    (ledger.open if found else ledger.infinite).append(case.condition())
                    text = "The term at {0} = {1} is " + ("not settled." if found else "infinite.")
                    ledger.steps.append(step("each-term", text, n, point))
    if sp.Or(*ledger.open, *ledger.infinite) == sp.false:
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
