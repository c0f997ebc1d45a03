"""Kernels with the factor (Γ(s)·Π pⱼ^xⱼ / Γ(xⱼ))ⁿ, where s = Σ xⱼ: a beta or Dirichlet sample.

By Stirling's formula the factor is at most C·(ρ^s·Π xⱼ / s)ⁿ, where ρ = Σ pⱼ, and it is about
that large on the ridge xⱼ ≈ s·pⱼ/ρ, whose width is √s.
"""

from collections.abc import Iterator

import sympy as sp

from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, shown
from jeffsym.calculus.convergence.several.product import Terms, spread, summed
from jeffsym.calculus.convergence.several.refutation import by_thin_slice
from jeffsym.calculus.region import POSITIVE, UNIT, Domain, Region
from jeffsym.steps import equation


def by_stirling(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    product = problem.product
    gammas = {base.args[0]: p for base, p in product.powers.items() if isinstance(base, sp.gamma)}
    for whole, times in gammas.items():
        parts = [x for x, power in gammas.items() if power == -times and problem.signs(x) == {1}]
        if problem.varies(times) or not times.is_positive or sp.expand(whole - sp.Add(*parts)) != 0:
            continue
        rates = _rates(parts, product.terms, problem)
        if rates is None:
            continue
        shares = [sp.exp(rate / times) for rate in rates]
        if problem.case.sign(sp.Add(*shares) - 1) >= 0:
            yield from _on_the_ridge(problem, parts, shares)
            continue
        used = [sp.gamma(x, evaluate=False) for x in (whole, *parts)]
        linear = sp.Add(*(rate * x for rate, x in zip(rates, parts, strict=True)))
        exponent = summed(product.terms) - linear + times * sp.log(sp.Add(*shares)) * whole
        powers = {base: power for base, power in product.powers.items() if base not in used}
        rest = problem.rebuilt(powers, spread(exponent, problem.variables))
        larger = problem.with_kernel(rest * (sp.Mul(*parts) / whole) ** times)
        text = "By Stirling's formula, and since {0}, the kernel is at most a multiple of"
        below = equation(sp.Add(*shares), 1, relation="<")
        yield settle(larger).of_a_larger_kernel().after(shown(larger, "stirling", text, below))


def _rates(parts: list[sp.Expr], terms: Terms, problem: Problem) -> list[sp.Expr] | None:
    """The multiples of the parts that make up the matching terms of the exponent."""
    spreads = [spread(x, problem.variables) for x in parts]
    keys = list(dict.fromkeys(key for own in spreads for key in own))
    matrix = sp.Matrix([[own.get(key, 0) for own in spreads] for key in keys])
    if len(keys) != len(parts) or matrix.free_symbols or matrix.det() == 0:
        return None
    return list(matrix.inv() * sp.Matrix([terms.get(key, 0) for key in keys]))


def _on_the_ridge(
    problem: Problem, parts: list[sp.Expr], shares: list[sp.Expr]
) -> Iterator[Outcome]:
    if set(parts) != problem.variables or set(problem.over.values()) != {POSITIVE}:
        return
    (first, *others), far = parts, Domain(sp.S.One, sp.oo)
    offsets: list[sp.Symbol] = []
    for _ in others:
        offsets.append(problem.fresh(UNIT, *offsets))
    values = {
        x: first * share / shares[0] + offset * sp.sqrt(first)
        for x, share, offset in zip(others, shares[1:], offsets, strict=True)
    }
    kernel = problem.kernel.xreplace(values) * sp.sqrt(first) ** len(others)
    ridge = problem.with_kernel(kernel, Region(dict.fromkeys(offsets, UNIT)) + {first: far})
    put = tuple(equation(x, value) for x, value in values.items())
    told = shown(
        ridge, "subregion", "Keep to the ridge {0}, with {1}. The kernel there is", put, ridge.over
    )
    yield by_thin_slice(ridge, first).after(told)
