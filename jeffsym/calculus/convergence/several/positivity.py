"""Whether a condition holds almost everywhere, or fails on a set of positive measure."""

import sympy as sp

from jeffsym.calculus.balls import enclose
from jeffsym.calculus.cases import RELATIONS, Unknown
from jeffsym.calculus.convergence.several.problem import Problem
from jeffsym.calculus.convergence.several.product import separated
from jeffsym.calculus.region import Point
from jeffsym.calculus.roots.finder import Finder


def positive_almost_everywhere(expr: sp.Expr, problem: Problem) -> sp.Basic:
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
    factors = [
        f for f in sp.Mul.make_args(sp.factor_terms(sp.together(expr))) if problem.signs(f) != {1}
    ]
    symbols = problem.variables & sp.Tuple(*factors).free_symbols
    if len(symbols) == 1:
        (x,), rest = symbols, sp.Mul(*factors)
        domain, finder = problem.over[x], Finder(x, problem.case)
        if not domain.discrete and domain.free_symbols.isdisjoint(problem.variables):
            ends = domain.low, domain.high
            pieces = list(
                finder.pieces(finder.zeros(rest, *ends) + finder.singular(rest, *ends), *ends)
            )
            return sp.S(all(finder.local(low, 1).sign(rest) > 0 for low, _ in pieces))
    raise Unknown("The sign of {0} could not be established.", expr)


def _is_somewhere_negative(expr: sp.Expr, problem: Problem) -> bool:
    negative = sp.Lt(expr, 0, evaluate=False)
    return sp.true in (near(negative, at, problem.variables) for at in problem.fixed_points())


def near(condition: sp.Basic, point: Point, variables: frozenset[sp.Symbol]) -> sp.Basic:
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
