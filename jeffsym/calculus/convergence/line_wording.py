"""The argument at one point, in words."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach
from jeffsym.calculus.cases import ZERO, Case, Unknown
from jeffsym.calculus.convergence.line_point import Finding, Test
from jeffsym.calculus.convergence.outcome import Convergence, Verdict, diverges, partly_settled
from jeffsym.calculus.region import Domain
from jeffsym.steps import Step, Table, equation, step

Leaves = Sequence[tuple[Case, Finding | Unknown]]

_TESTS = {
    Test.POWER: "power",
    Test.BEYOND_POWERS: "beyond all powers",
    Test.LOGARITHMS: "Bertrand",
    Test.VANISHES: "the kernel is zero",
    Test.NO_VALUE: "the kernel has no value",
    Test.COMPARISON: "comparison",
}


def _place(approach: Approach, first: int = 0) -> str:
    side = (" from above" if approach.side > 0 else " from below") * approach.interior
    return f"{{{first}}} → {{{first + 1}}}{side}"


def at(approach: Approach, rule: str, text: str, *values: object) -> Step:
    """A sentence that starts with the place. Its own values are numbered from 2."""
    return step(rule, f"As {_place(approach)}, {text}", approach.x, approach.point, *values)


def merged(ends: list[Step]) -> list[Step]:
    """One sentence for both ends, where theirs differ only in the place."""
    first, last = ends[0], ends[-1]
    if len(ends) != 2 or (first.text, first.values[2:]) != (last.text, last.values[2:]):
        return ends
    text = first.text.replace("{1},", f"{{1}} and as {{0}} → {{{len(first.values)}}},", 1)
    return [replace(first, text=text, values=(*first.values, last.values[1]))]


def without_singular_points(domain: Domain, ends: list[Step]) -> list[Step]:
    if domain.bounded and all(each.rule == "bounded" for each in ends):
        text = "The kernel is bounded between {0} and {1}."
        return [step("bounded", text, domain.low, domain.high, substeps=ends)]
    text = "The kernel has no singular point between {0} and {1}, so only the ends matter."
    return [step("places-at-risk", text, domain.low, domain.high), *ends]


def conclusion(result: Convergence, culprits: list[Approach]) -> list[Step]:
    if result.verdict is Verdict.PROPER:
        return [step("conclusion", "So the mass is finite.")]
    if result.verdict is Verdict.CONDITIONAL:
        return [step("conclusion", "So the mass is finite exactly when {0}.", result.condition)]
    if result.verdict is Verdict.UNDECIDED:
        return partly_settled(result)
    return [diverges_at(culprits)]


def diverges_at(culprits: list[Approach]) -> Step:
    places = " and ".join(f"as {_place(place, 2 * k)}" for k, place in enumerate(culprits))
    values = (value for place in culprits for value in (place.x, place.point))
    where = places or "at one of these places, whatever the constants"
    return diverges(where, *values)


def describe(approach: Approach, leaves: Leaves, finite: sp.Basic | None) -> list[Step]:
    """`finite` is the exact condition for finite mass here, if there is one."""
    if all(found == leaves[0][1] for _, found in leaves):
        return argument(approach, leaves[0][1])
    generic = [found for case, found in leaves if all(signs != ZERO for _, signs in case.facts)]
    first = generic[0] if generic else None
    table = Table(("case", "order", "test", "mass"), tuple(_row(*leaf) for leaf in leaves))
    steps = [at(approach, "cases", "the size of the kernel depends on the constants.")]
    if isinstance(first, Finding) and all(_same_order(first, found) for found in generic):
        if finite is not None and all(_plain_power(found, first) for _, found in leaves):
            side = "<" if approach.is_infinite else ">"
            text = f", which is integrable there exactly when {{3}} {side} −1"
            text += {sp.true: ": always.", sp.false: ": never."}.get(finite, ", that is, when {4}.")
            return _behavior(approach, first, text, first.power, finite)
        same = all(_same_order(first, found) for _, found in leaves)
        steps = _behavior(approach, first, "." if same else ", but for special cases.")
    steps.append(step("cases", "Each case is compared with the standard integrals.", show=[table]))
    reasons = {found.args: found for _, found in leaves if isinstance(found, Unknown)}
    steps += [unsettled(reason) for reason in reasons.values()]
    if finite in (sp.true, sp.false):
        steps.append(step("cases", f"In every case the mass there is {_word(bool(finite))}."))
    elif finite is not None:
        steps.append(step("cases", "So the mass there is finite exactly when {0}.", finite))
    return steps


def unsettled(reason: Unknown) -> Step:
    return step("unsettled", *reason.args)


def _same_order(first: Finding, other: Finding | Unknown) -> bool:
    return isinstance(other, Finding) and first.order is not None and other.order == first.order


def _plain_power(found: Finding | Unknown, generic: Finding) -> bool:
    """Whether a case is decided by the generic power, or is its divergent borderline."""
    if isinstance(found, Unknown) or generic.power is None or generic.power.is_number:
        return False
    return found.power == generic.power or (found.test is Test.LOGARITHMS and not found.finite)


def _word(finite: bool) -> str:
    return "finite" if finite else "infinite"


def _row(case: Case, found: Finding | Unknown) -> tuple[object, ...]:
    if isinstance(found, Unknown):
        return case.condition(), "", "", "not settled"
    order = found.order if found.log_order is None else sp.exp(found.log_order)
    return (
        case.plain_condition(),
        "" if order is None else order,
        _TESTS[found.test],
        _word(found.finite),
    )


def _behavior(approach: Approach, found: Finding, ending: str, *values: object) -> list[Step]:
    """The order of the kernel, in a sentence whose own values are numbered from 3."""
    subject = "that" if found.argument else "the kernel"
    if found.order is not None:
        text = subject + " behaves like " + ("a constant" if found.order == 1 else "{2}")
    elif found.log_order is not None:
        text = subject + " behaves like a function whose logarithm is asymptotic to {2}"
    else:
        text = subject + " behaves like a product of exponentials and powers"
    order = next((order for order in (found.order, found.log_order) if order is not None), "")
    return [*found.argument, at(approach, "leading-behavior", text + ending, order, *values)]


def argument(approach: Approach, found: Finding | Unknown) -> list[Step]:
    if isinstance(found, Unknown):
        return [at(approach, "unsettled", "the mass is not settled."), unsettled(found)]
    mass = f"so the mass there is {_word(found.finite)}."
    if found.test in (Test.VANISHES, Test.NO_VALUE):
        return [at(approach, "leading-behavior", f"{_TESTS[found.test]}, {mass}")]
    if found.test is Test.COMPARISON:
        return [*found.argument, at(approach, "comparison", f"the mass is {_word(found.finite)}.")]
    if found.order == 1:
        *reasons, constant = _behavior(approach, found, f", {mass}")
        return [*reasons, replace(constant, rule="bounded")]
    if found.test is Test.POWER:
        side = "below" if found.finite == approach.is_infinite else "above"
        verdict = "integrable" if found.finite else "too large to be integrable"
        text = f", which is {verdict} there since the power {{3}} is {side} −1."
        return _behavior(approach, found, text, found.power)
    if found.test is Test.BEYOND_POWERS:
        trend = "vanishes" if found.finite else "grows"
        return _behavior(approach, found, f", which {trend} faster than any power, {mass}")
    if found.order is not None and not found.order.has(sp.log, sp.exp):
        return _behavior(approach, found, ", whose integral diverges like a logarithm.")
    return [*_behavior(approach, found, "."), _bertrand(approach, found.finite, mass)]


def _bertrand(approach: Approach, finite: bool, mass: str) -> Step:
    comparison = "is below a finite one" if finite else "is not below an infinite one"
    text = (
        "The power is exactly −1, so Bertrand's test applies, with {0}: the integrals of {1}, and "
        "so on are infinite, but finite if the last factor has a power above 1. "
        f"The kernel {comparison}, {mass}"
    )
    t = sp.Symbol("u" if approach.x.name == "t" else "t", positive=True)
    return step("bertrand-test", text, equation(t, approach.t), (1 / t, 1 / (t * sp.log(t))))
