"""A function of one variable has the size that its orders at its ends and zeros give it."""

from collections.abc import Iterator

import sympy as sp

from jeffsym.calculus.asymptotics.local import Local
from jeffsym.calculus.cases import Unknown, unless_open
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, shown
from jeffsym.calculus.region import Domain
from jeffsym.calculus.roots.finder import Finder
from jeffsym.steps import equation


def by_profiles(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Such functions are replaced where they are factors, or terms of a sum of one sign."""
    powers: dict[sp.Expr, sp.Expr] = {}
    changes: list[tuple[sp.Expr, sp.Expr]] = []
    for base, power in problem.product.powers.items():
        if not problem.varies(power):
            groups = _from_their_least(_groups(base, problem), problem)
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
            "By the orders at their ends and zeros, {0}, up to ratios between positive "
            "constants. So the mass is like that of"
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


def _finder(f: sp.Expr, problem: Problem) -> tuple[Finder, Domain] | None:
    """For a function of one variable alone, on a fixed interval."""
    x, *others = f.free_symbols or [None]
    if others or x not in problem.over or f.has(sp.Sum, sp.Integral):
        return None
    domain = problem.over[x]
    return None if domain.discrete or domain.free_symbols else (Finder(x, problem.case), domain)


def _from_their_least(groups: list[sp.Expr], problem: Problem) -> list[sp.Expr]:
    """The same sum, with its constant shared out: 2 - cos x - cos y has two nonnegative parts."""
    moving = [group for group in groups if problem.varies(group)]
    if len(moving) == len(groups) or not any(group.has(sp.Function) for group in moving):
        return groups
    with unless_open():
        shifted = [group - _least(group, problem) for group in moving]
        return [*shifted, sp.Add(*groups) - sp.Add(*shifted)]
    return groups


def _least(f: sp.Expr, problem: Problem) -> sp.Expr:
    """A guess at the infimum. Nothing rests on its being right."""
    if found := _finder(f, problem):
        finder, domain = found
        turns = finder.zeros(f.diff(finder.x), domain.low, domain.high)
        values = [finder.local(*at).limit(f) for at in ((domain.low, 1), (domain.high, -1))]
        values += [f.xreplace({finder.x: turn}) for turn in turns]
        if all(value.is_comparable for value in values) and min(values).is_finite:
            return min(values)
    raise Unknown("The least value of {0} was not found.", f)


def _profile(f: sp.Expr, problem: Problem) -> sp.Expr | None:
    """A product of powers of the distances to the ends and zeros, with the sign and size of f."""
    if not f.has(sp.Function) or not (found := _finder(f, problem)):
        return None
    finder, domain = found
    x, low, high = finder.x, domain.low, domain.high
    with unless_open():
        points = finder.ordered(finder.singular(f, low, high) + finder.zeros(f, low, high))
        sign, inner = finder.local(low, 1).sign(f), sp.S.One
        for point in points:
            sides = {
                (_degree(f, own), own.sign(f)) for own in (finder.local(point, s) for s in (1, -1))
            }
            if point.free_symbols or len(sides) > 1:
                return None
            inner *= sp.Abs(x - point) ** -sides.pop()[0]
        first, last = (_degree(f / inner, finder.local(*at)) for at in ((low, 1), (high, -1)))
        if domain.bounded:
            return sign * inner * (x - low) ** -first * (high - x) ** -last
        if low.is_finite:
            return sign * inner * (x - low) ** -first * (1 + x - low) ** (first + last)
        if first == last and high == sp.oo:
            return sign * inner * (1 + x**2) ** (last / 2)
    return None


def _degree(f: sp.Expr, local: Local) -> sp.Expr:
    """The k for which f is of the order of t^k."""
    order = local.order(f)
    if order is None or any(key != 1 for key, _ in order.powers):
        raise Unknown("{0} is not like a power.", f)
    return sp.Add(*(power for _, power in order.powers))
