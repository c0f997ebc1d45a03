"""Whether a condition holds almost everywhere, or fails on a set of positive measure."""

import sympy as sp

from jeffsym.calculus.balls import enclose
from jeffsym.calculus.cases import RELATIONS, Unknown
from jeffsym.calculus.convergence.several.forms import coefficients
from jeffsym.calculus.convergence.several.problem import Problem
from jeffsym.calculus.convergence.several.product import separated
from jeffsym.calculus.region import Point, Region
from jeffsym.calculus.roots import sign_pattern

Condition = sp.Basic


def positive_almost_everywhere(expr: sp.Expr, problem: Problem) -> Condition:
    """The exact condition on the constants. Raises `Unknown` if it is not found."""
    signs = problem.signs(expr)
    if signs == {1} or 1 not in signs:
        return sp.S(1 in signs)
    if not problem.varies(expr):
        return sp.Gt(expr, 0) if expr.free_symbols else sp.S(problem.case.sign(expr) > 0)
    constant, moving = separated(sp.factor_terms(expr), problem.variables)
    sign = problem.weak_sign(moving)
    if (
        sign
        and not problem.may_be_flat(moving)
        and problem.with_kernel(moving).is_somewhere_nonzero()
    ):
        return positive_almost_everywhere(sign * constant, problem)
    if _is_somewhere_negative(expr, problem):
        return sp.false
    if len(expr.free_symbols) == 1:
        (x,) = expr.free_symbols
        if not problem.over[x].free_symbols and not problem.over[x].discrete:
            pattern = sign_pattern(expr, x, problem.over[x], Region())
            if pattern is not None:
                return sp.S(all(sign > 0 for _, _, sign in pattern))
    top, bottom = sp.together(expr).as_numer_denom()
    symbols = top.free_symbols & problem.variables
    if len(symbols) == 1 and problem.signs(bottom) in ({1}, {-1}):
        (x,) = symbols
        line, domain = coefficients(top * problem.weak_sign(bottom), x, 1), problem.over[x]
        if line and not domain.discrete and not domain.free_symbols:
            # A line is positive inside a range if it is at neither end negative, nor zero at both.
            ends = [line[0] + line[1] * end for end in (domain.low, domain.high) if end.is_finite]
            ends += [line[1] * sp.sign(end) for end in (domain.low, domain.high) if end.is_infinite]
            ends += [] if domain.low.is_finite or domain.high.is_finite else [line[0]]
            return sp.And(*(end >= 0 for end in ends), sp.Add(*ends) > 0)
    raise Unknown("The sign of {0} could not be established.", expr)


def _is_somewhere_negative(expr: sp.Expr, problem: Problem) -> bool:
    negative = sp.Lt(expr, 0, evaluate=False)
    return sp.true in (near(negative, at, problem.variables) for at in problem.fixed_points())


def near(condition: Condition, point: Point, variables: frozenset[sp.Symbol]) -> Condition:
    """`condition` with each relation settled that has one truth value all around `point`."""
    settled = {}
    for relation in condition.atoms(sp.Rel):
        gap = relation.lhs - relation.rhs
        smooth = not gap.has(sp.sign, sp.Piecewise, sp.floor, sp.ceiling, sp.Heaviside)
        if smooth and gap.free_symbols <= variables:
            value = enclose(gap, point)
            if value > 0 or value < 0:
                settled[relation] = sp.S((1 if value > 0 else -1) in RELATIONS[type(relation)])
    return condition.xreplace(settled)
