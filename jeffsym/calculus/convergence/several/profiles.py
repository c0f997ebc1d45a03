"""A function of one variable with no zero inside its range has the size that its ends give it."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from jeffsym.calculus.asymptotics.local import Local
from jeffsym.calculus.cases import Unknown
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, shown
from jeffsym.calculus.roots.finder import Finder
from jeffsym.steps import equation


def by_profiles(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Such functions are replaced where they are factors, or terms of a sum of one sign."""
    powers: dict[sp.Expr, sp.Expr] = {}
    changes: list[tuple[sp.Expr, sp.Expr]] = []
    for base, power in problem.product.powers.items():
        if not problem.varies(power):
            groups = _groups(base, problem)
            profiles = [_profile(group, problem) or group for group in groups]
            if len(groups) == 1 or {*map(problem.weak_sign, profiles)} in ({1}, {-1}):
                changes += [
                    pair for pair in zip(groups, profiles, strict=True) if pair[0] != pair[1]
                ]
                base = sp.Add(*profiles)
        powers[base] = powers.get(base, sp.S.Zero) + power
    if changes:
        same = problem.with_kernel(problem.rebuilt(powers, problem.product.terms))
        text = (
            "Up to ratios between positive constants, {0}: the ends decide, as nothing vanishes "
            "in between. So the mass is like that of"
        )
        alike = tuple(equation(*pair, relation="≈") for pair in changes)
        yield settle(same).after(shown(same, "equivalence", text, alike))


def _groups(base: sp.Expr, problem: Problem) -> list[sp.Expr]:
    """The terms of `base`, with those in the same one variable together."""
    if len(base.free_symbols & problem.variables) == 1:
        return [base]
    groups: dict[frozenset[sp.Symbol], sp.Expr] = {}
    for term in sp.Add.make_args(base):
        key = problem.variables & term.free_symbols
        groups[key] = groups.get(key, sp.S.Zero) + term
    return list(groups.values())


def _profile(f: sp.Expr, problem: Problem) -> sp.Expr | None:
    """A product of powers of the distances to the ends, with the sign and the size of f."""
    x, *others = f.free_symbols or [None]
    if others or x not in problem.over or f.is_rational_function(x) or f.has(sp.Sum, sp.Integral):
        return None
    domain = problem.over[x]
    if domain.discrete or domain.free_symbols or not f.atoms(sp.Function):
        return None
    with suppress(Unknown):
        finder = Finder(x, problem.case)
        first, last = finder.local(domain.low, 1), finder.local(domain.high, -1)
        low, high, sign = _degree(f, first), _degree(f, last), first.sign(f)
        if finder.singular(f, domain.low, domain.high) or finder.zeros(f, domain.low, domain.high):
            return None
        if domain.bounded:
            return sign * (x - domain.low) ** -low * (domain.high - x) ** -high
        if domain.low.is_finite:
            return sign * (x - domain.low) ** -low * (1 + x - domain.low) ** (high + low)
        if low == high and domain.high == sp.oo:
            return sign * (1 + x**2) ** (high / 2)
    return None


def _degree(f: sp.Expr, local: Local) -> sp.Expr:
    """The k for which f is of the order of t^k."""
    order = local.order(f)
    if order is None or any(key != 1 for key, _ in order.powers):
        raise Unknown("{0} is not like a power.", f)
    return sp.Add(*(power for _, power in order.powers))
