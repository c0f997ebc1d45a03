"""The total mass of a density."""

from dataclasses import replace

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.conditions import simplify_condition
from jeffsym.calculus.convergence import Verdict
from jeffsym.calculus.integration import integrate
from jeffsym.calculus.tidy import tidy
from jeffsym.densities.blocks import Block
from jeffsym.densities.headline import label
from jeffsym.densities.measure import Measure
from jeffsym.densities.numbers import (
    accepted,
    distribution_of,
    number_and_formula,
    require_proper,
    shortened,
)
from jeffsym.densities.propriety import Propriety
from jeffsym.steps import Step, equation, step


def mass(measure: Measure, propriety: Propriety) -> sp.Expr:
    """Where the mass is finite only under a condition, it is a Piecewise with oo."""
    if propriety.verdict is Verdict.IMPROPER:
        return sp.oo
    if measure.states:
        return measure.constant * sp.Add(*(weight for _, weight in measure.states))
    whole = Block(measure.kernel, measure.params, measure.constants)
    if propriety.verdict is Verdict.CONDITIONAL:
        value = measure.constant * _under(propriety.condition, whole)
        return (
            value
            if measure.assumed_proper
            else sp.Piecewise((value, propriety.condition), (sp.oo, True))
        )
    require_proper(measure, propriety, "finite mass")
    exact, rest = measure.constant * whole.free_factor, []
    for block in whole.independent():
        found = None if block.is_tangled else block.closed_integral()
        if found or block.unknowns:
            exact *= found.value if found else as_integral(block.kernel, block)
        else:
            rest.append(distribution_of(block, set(), "mass").mass())
    if not rest:
        return shortened(tidy(exact, measure.constants) if exact.free_symbols else exact)
    number, formula = number_and_formula(exact)
    value = balls.evaluate(number, {})
    for part in rest:
        value *= part
    return accepted(value, "mass") * formula


def _under(condition: sp.Basic, block: Block) -> sp.Expr:
    found = integrate(block.kernel, block.over, block.given)
    if found and simplify_condition(condition & ~found.condition, block.given) == sp.false:
        return found.value
    return as_integral(block.kernel, block)


def as_integral(integrand: sp.Expr, block: Block) -> sp.Expr:
    """Over all the block's variables, unevaluated."""
    for x, domain in reversed(list(block.over.items())):
        if domain.values:
            integrand = sp.Add(*(integrand.xreplace({x: value}) for value in domain.values))
        else:
            integrand = (sp.Sum if domain.integer else sp.Integral)(
                integrand, (x, domain.low, domain.high)
            )
    return integrand


def normalized(measure: Measure, propriety: Propriety) -> tuple[Measure, tuple[Step, ...]]:
    require_proper(measure, propriety, "normalizing constant")
    total = mass(replace(measure, constant=sp.S.One, assumed_proper=True), propriety)
    density = measure.kernel / total
    shown = equation(label(measure), density, relation="≈" if total.has(sp.Float) else "=")
    told = step("normalize", "The kernel has mass {0}, so the density is", total, show=[shown])
    return replace(measure, constant=1 / total, is_jeffreys=False), (told,)
