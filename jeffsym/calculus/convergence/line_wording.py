"""The argument at one point, in words."""

from collections.abc import Sequence

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach
from jeffsym.calculus.cases import ZERO, Case, Unknown
from jeffsym.calculus.convergence.line_point import Finding, Test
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


def place(approach: Approach) -> Step:
    """Words for a place, to go inside a sentence."""
    side = "" if approach.is_infinite else " from above" if approach.side > 0 else " from below"
    return step("place", "{0} → {1}" + side, approach.x, approach.point)


def at(approach: Approach, rule: str, text: str, *values: object) -> Step:
    """A sentence that starts with the place. Its own values are numbered from 2."""
    where = place(approach)
    return step(rule, f"As {where.text}, {text}", *where.values, *values)


def describe(approach: Approach, leaves: Leaves, finite: sp.Basic | None) -> list[Step]:
    """`finite` is the exact condition for finite mass here, if there is one."""
    if len(leaves) == 1:
        return argument(approach, leaves[0][1])
    generic = [found for case, found in leaves if all(signs != ZERO for _, signs in case.facts)]
    first = generic[0] if generic else None
    table = Table(("case", "order", "test", "mass"), tuple(_row(*leaf) for leaf in leaves))
    steps = [at(approach, "cases", "the size of the kernel depends on the constants.")]
    if isinstance(first, Finding) and all(_same_order(first, found) for found in generic):
        steps = _behavior(approach, first)
        if first.power is not None and finite is not None and len(leaves) <= 3:
            bound = "below" if approach.is_infinite else "above"
            text = f"The mass there is finite exactly when the power {{0}} is {bound} −1"
            return [*steps, _concluded("power-test", text, finite, first.power)]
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


def _concluded(rule: str, text: str, finite: sp.Basic, value: sp.Expr) -> Step:
    if finite in (sp.true, sp.false):
        return step(rule, f"{text}, which is {'always' if finite else 'never'} so.", value)
    return step(rule, text + ", that is, when {1}.", value, finite)


def _same_order(first: Finding, other: Finding | Unknown) -> bool:
    return isinstance(other, Finding) and first.order is not None and other.order == first.order


def _word(finite: bool) -> str:
    return "finite" if finite else "infinite"


def _row(case: Case, found: Finding | Unknown) -> tuple[object, ...]:
    if isinstance(found, Unknown):
        return case.condition(), "", "", "not settled"
    order = found.order if found.log_order is None else sp.exp(found.log_order)
    return case.condition(), "" if order is None else order, _TESTS[found.test], _word(found.finite)


def _behavior(approach: Approach, found: Finding) -> list[Step]:
    subject = "that" if found.argument else "the kernel"
    values: tuple[sp.Expr, ...]
    if found.order == 1:
        text, values = f"{subject} stays between two positive constants.", ()
    elif found.order is not None:
        text, values = subject + " is of the order of {2}.", (found.order,)
    elif found.log_order is not None:
        text, values = f"the logarithm of {subject} is asymptotic to {{2}}.", (found.log_order,)
    else:
        text, values = subject + " is compared with the standard integrals.", ()
    return [*found.argument, at(approach, "leading-behavior", text, *values)]


def argument(approach: Approach, found: Finding | Unknown) -> list[Step]:
    if isinstance(found, Unknown):
        return [at(approach, "unsettled", "the mass is not settled."), unsettled(found)]
    mass = f"so the mass there is {_word(found.finite)}."
    if found.order == 1 and found.finite and not found.argument:
        return [at(approach, "leading-behavior", f"the kernel is bounded, {mass}")]
    if found.test is Test.VANISHES:
        return [at(approach, "leading-behavior", f"the kernel is zero, {mass}")]
    if found.test is Test.NO_VALUE:
        return [at(approach, "leading-behavior", f"the kernel has no finite value, {mass}")]
    if found.test is Test.COMPARISON:
        return [*found.argument, at(approach, "comparison", f"the mass is {_word(found.finite)}.")]
    if found.test is Test.POWER:
        side = "below" if found.finite == approach.is_infinite else "above"
        test = step("power-test", f"The power {{0}} is {side} −1, {mass}", found.power)
    elif found.test is Test.BEYOND_POWERS:
        trend = "vanishes" if found.finite else "grows"
        test = step("power-test", f"That {trend} faster than any power, {mass}")
    else:
        test = _borderline(approach, found, mass)
    return [*_behavior(approach, found), test]


def _borderline(approach: Approach, found: Finding, mass: str) -> Step:
    if found.order is not None and not found.order.has(sp.log, sp.exp):
        return step("power-test", f"The power is exactly −1, whose integral is a logarithm, {mass}")
    comparison = "is below a finite one" if found.finite else "is not below an infinite one"
    text = (
        "The power is exactly −1, so Bertrand's test applies, with {0}: the integrals of {1}, and "
        "so on are infinite, but finite if the last factor has a power above 1. "
        f"The kernel {comparison}, {mass}"
    )
    t = sp.Symbol("u" if approach.x.name == "t" else "t", positive=True)
    return step("bertrand-test", text, equation(t, approach.t), (1 / t, 1 / (t * sp.log(t))))
