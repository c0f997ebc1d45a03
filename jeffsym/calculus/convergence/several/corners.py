"""Blowing up a corner: where terms of one weight cancel, y = u·x^k leaves that to u alone."""

from collections.abc import Iterator
from itertools import combinations

import sympy as sp

from jeffsym.calculus.convergence.several.forms import as_monomial, degree
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, all_of
from jeffsym.calculus.convergence.several.product import spread, summed
from jeffsym.calculus.convergence.several.substitution import inner_sums, settled_after
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain
from jeffsym.steps import step

_FAR = Domain(sp.S.One, sp.oo)


def by_blowing_up(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    sums = dict.fromkeys((summed(problem.product.terms), *inner_sums(problem)))
    mixed = [
        own for own in sums if own.is_Add and {*map(problem.weak_sign, own.args)} not in ({1}, {-1})
    ]
    powers = sp.Tuple(*problem.product.terms).atoms(sp.Pow)
    raised = {p.base for p in powers if p.base.is_Add and p.exp.free_symbols}
    mixed += [own for own in sums if own in raised]
    for x, y in combinations(problem.leaves, 2):
        ends = {problem.over[x], problem.over[y]}
        if not (ends <= {POSITIVE, REAL} or ends in ({UNIT}, {_FAR})):
            continue
        for own in mixed:
            if (weight := _weight(own, x, y)) is not None:
                yield _blown_up(problem, x, y, weight, settle)
                return


def _weight(total: sp.Expr, x: sp.Symbol, y: sp.Symbol) -> sp.Rational | None:
    """A k for which the terms that hold x or y have one degree, if x has degree 1 and y has k."""
    k, zeros = sp.Dummy(), list[sp.Expr]()
    terms = [part for part in spread(total, {x, y}) if part != 1]
    if not (total.has(x) and total.has(y)) or total.has(sp.Sum, sp.Integral):
        return None
    degree(sp.Add(*terms), {x: sp.S.One, y: k}, zeros)
    roots = {-zero.coeff(k, 0) / zero.coeff(k) for zero in zeros if zero != 0}
    return root if len(roots) == 1 and (root := roots.pop()).is_Rational and root > 0 else None


def _blown_up(
    problem: Problem, x: sp.Symbol, y: sp.Symbol, weight: sp.Rational, settle: Settle
) -> Outcome:
    for symbol in (x, y):
        if problem.over[symbol] == REAL:
            text = "Take each sign of {0} in turn. The mass must be finite for both."
            halves = (_half(problem, symbol, side, settle) for side in (1, -1))
            return all_of(halves).after(step("cutting", text, symbol))
    if problem.over[x] == POSITIVE:
        return _by_ratio(problem, x, y, weight, settle)
    sides = ((x, y, weight), (y, x, 1 / weight))
    text = "Cut the region along {0} = {1}. The mass must be finite on both sides."
    found = all_of(_by_ratio(problem, *side, settle) for side in sides)
    return found.after(step("cutting", text, y, x**weight))


def _half(problem: Problem, x: sp.Symbol, side: int, settle: Settle) -> Outcome:
    u = problem.fresh(POSITIVE)
    half = problem.substituted(x, side * u, u, POSITIVE)
    return settled_after(half, settle, "keep to one side", (u, side * x))


def _by_ratio(
    problem: Problem, x: sp.Symbol, y: sp.Symbol, weight: sp.Rational, settle: Settle
) -> Outcome:
    """On a unit square, or beyond one, this covers only one side of the curve y = x^weight."""
    u = problem.fresh(domain := problem.over[y])
    changed = problem.substituted(y, u * x**weight, u, domain)
    changed = changed.with_kernel(
        changed.kernel.replace(lambda e: e.is_Add, lambda e: _gathered(e, x))
    )
    return settled_after(changed, settle, "open up a corner", (u, y / x**weight))


def _gathered(total: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The terms in each power of x together, which takes a common power out."""
    monomials = [as_monomial(term, x) for term in total.args]
    powers: dict[sp.Expr, sp.Expr] = {}
    for term, monomial in zip(total.args, monomials, strict=True):
        coefficient, power = monomial or (term, sp.S.Zero)
        powers[power] = powers.get(power, sp.S.Zero) + coefficient
    return sp.Add(*(coefficient * x**power for power, coefficient in powers.items()))
