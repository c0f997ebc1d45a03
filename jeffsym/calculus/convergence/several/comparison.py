"""Dropping factors that are bounded, which can only make the mass larger."""

from collections.abc import Iterator

import sympy as sp

from jeffsym.calculus.convergence.several.newton import is_bounded
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, shown
from jeffsym.calculus.convergence.several.product import spread
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import POSITIVE
from jeffsym.calculus.rows import Gram, is_row_sum


def by_bounded_factors(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    factors = _factors(problem)

    def without(dropped: list[sp.Expr], bound: sp.Expr = sp.S.One) -> Problem:
        return problem.with_kernel(sp.Mul(bound, *(f for f in factors if f not in dropped)))

    def bounded(factor: sp.Expr) -> bool:
        return is_bounded(problem.with_kernel(factor))

    def compared(dropped: list[sp.Expr], bound: sp.Expr = sp.S.One) -> Outcome:
        larger = without(dropped, bound)
        text = "The factor {0} is bounded. So it is enough to show a finite mass for"
        told = shown(larger, "comparison", text, sp.Mul(*dropped) / bound)
        return settle(larger).of_a_larger_kernel().after(told)

    capped = [factor for factor in factors if bounded(factor)]
    if level := [factor for factor in capped if bounded(1 / factor)]:
        text = "The factor {0} lies between two positive constants. So the mass is like that of"
        same = without(level)
        yield settle(same).after(shown(same, "equivalence", text, sp.Mul(*level)))
        return
    coupled = [f for f in factors if len(f.free_symbols & problem.variables) > 1]
    groups = [
        [factor for factor in factors if _is_log_linear(factor, problem)],
        coupled,
        [factor for factor in capped if factor in coupled and not isinstance(factor, sp.exp)],
        [factor for factor in capped if factor not in coupled],
    ]
    for position, group in enumerate(groups):
        if (
            0 < len(group) < len(factors)
            and group not in groups[:position]
            and bounded(sp.Mul(*group))
        ):
            yield compared(group)
    for x in problem.over:
        own = [f for f in factors if f.free_symbols & problem.variables == {x}]
        plain = all(factor.as_base_exp()[0] == x for factor in own)
        for bound in (1 / x, sp.S.One) if problem.over[x] == POSITIVE else (sp.S.One,):
            if not plain and own not in groups and bounded(sp.Mul(*own) / bound):
                yield compared(own, bound)
                break


def _factors(problem: Problem) -> list[sp.Expr]:
    product = problem.product
    factors = [
        problem.magnitude(base) ** (coefficient * part)
        for base, power in product.powers.items()
        for part, coefficient in spread(power, problem.variables).items()
    ]
    return factors + [sp.exp(coefficient * part) for part, coefficient in product.terms.items()]


def _is_log_linear(factor: sp.Expr, problem: Problem) -> bool:
    """It belongs to the likelihood of a regression, rather than to a prior or a moment."""
    base, power = factor.as_base_exp()
    if base is not sp.E:
        return bool(base.has(sp.exp, Phi, sp.erf, sp.erfc)) and not base.has(Gram)
    return all(
        part.is_Symbol or part.has(sp.exp) or is_row_sum(part)
        for part in spread(power, problem.variables)
    )
