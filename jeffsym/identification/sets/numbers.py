"""Exact ends for systems without givens: by linear programming, or along one unknown."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import arb, arb_poly, fmpq, fmpq_poly

from jeffsym.calculus.balls import precision
from jeffsym.calculus.linear import maximize, to_rational
from jeffsym.identification.sets.ring import Factor, Poly, StuckError, coefficients
from jeffsym.identification.sets.system import (
    LOWER,
    NEGATIVE,
    POSITIVE,
    UPPER,
    ZERO,
    Signs,
    System,
    sign_of,
)

Ends = tuple[sp.Expr, sp.Expr]

_BITS = 640


def ends(system: System) -> list[Ends] | None:
    """The infimum and supremum of the target: none if the system is empty, None if too hard yet."""
    found = _both_ends(system)
    return found and [
        (low if LOWER in system.sides else sp.oo, high if UPPER in system.sides else -sp.oo)
        for low, high in found
    ]


def _both_ends(system: System) -> list[Ends] | None:
    linear = all(factor.linear for factor in system.signs)
    if len(system.unknowns) <= 1:
        with precision(_BITS):
            return _along_line(system, next(iter(system.unknowns), 0))
    if linear and all(part.total_degree() <= 1 for part in system.target):
        return [each for part in system.split_by(system.target[1]) for each in _programmed(part)]
    return None


def _programmed(system: System) -> list[Ends]:
    """Charnes and Cooper: in (x, 1)/denominator, a ratio of linear forms is linear."""
    if system.possible(system.target[1]) == ZERO:
        return []
    unknowns, size = system.unknowns, len(system.ring.gens)
    monomials = [tuple(int(i == x) for i in range(size)) for x in (*unknowns, None)]

    def row(poly: Poly) -> list[fmpq]:
        return [poly[monomial] for monomial in monomials]

    held = system.signs.items()
    below = [(row(f.poly if s & NEGATIVE else -f.poly), not s & ZERO) for f, s in held if s != ZERO]
    level = [row(f.poly) for f, s in held if s == ZERO]
    if not _is_feasible(below, level, len(unknowns)):
        return []
    if not system.aimed_at:
        return [(_target_at_infinity(system, 0, sp.oo),) * 2]
    side = 1 if system.possible(system.target[1]) == POSITIVE else -1
    top, bottom = (row(side * part) for part in system.target)

    def highest(objective: list[fmpq]) -> sp.Expr:
        limits = [each for each, _ in below], [0] * len(below)
        equal = [*level, bottom], [0] * len(level) + [1]
        return maximize(objective, *limits, *equal, [False] * len(unknowns) + [True]).value

    return [(-highest([-k for k in top]), highest(top))]


def _is_feasible(below: list[tuple[list[fmpq], bool]], level: list[list[fmpq]], size: int) -> bool:
    """Whether the strict inequalities can all hold with room to spare."""
    room = [0] * size + [1]
    found = maximize(
        room,
        [[*row[:-1], int(strict)] for row, strict in below] + [room],
        [-row[-1] for row, _ in below] + [1],
        [[*row[:-1], 0] for row in level],
        [-row[-1] for row in level],
        nonnegative=False,
    )
    return bool(found.value > 0)


@dataclass(frozen=True)
class _Root:
    factor: Factor
    at: Any
    """Exact where the factor is linear; otherwise a ball."""


def _univariate(poly: Poly, x: int) -> fmpq_poly:
    return fmpq_poly([part.leading_coefficient() for part in coefficients(poly, x)])


def _real_roots(poly: fmpq_poly) -> list[Any]:
    if poly.degree() == 1:
        return [-poly[0] / poly[1]]
    roots = [root.real for root, _ in poly.complex_roots() if root.imag.is_zero()]
    return sorted(roots, key=arb.mid)


def _value(poly: Poly, x: int, at: Any) -> Any:
    line = _univariate(poly, x)
    return line(at) if isinstance(at, fmpq) else arb_poly(line)(at)


def _sign_at(factor: Factor, x: int, root: _Root) -> Signs:
    if factor is root.factor:
        return ZERO
    sign = sign_of(_value(factor.poly, x, root.at))
    if sign == ZERO:  # Distinct irreducible polynomials share no root: the ball is too wide.
        raise StuckError
    return sign


def _along_line(system: System, x: int) -> list[Ends]:
    """Between the roots of the conditions and of its derivative, the target is monotone."""
    ring, (top, bottom) = system.ring, system.target
    turning = top.derivative(x) * bottom - top * bottom.derivative(x)
    poles = [factor for factor, _ in ring.factor(bottom)[1]]
    factors = dict.fromkeys([*system.signs, *poles, *(f for f, _ in ring.factor(turning)[1])])
    roots = [_Root(f, at) for f in factors for at in _real_roots(_univariate(f.poly, x))]
    roots.sort(key=lambda root: arb(root.at).mid())
    values = [
        _target_at(system, x, root)
        for root in roots
        if root.factor not in poles
        and all(_sign_at(f, x, root) & signs for f, signs in system.signs.items())
    ]
    for left, right in pairwise([None, *roots, None]):
        inside = _between(left, right)
        if all(sign_of(_value(f.poly, x, inside)) & signs for f, signs in system.signs.items()):
            rising = 1 if _value(turning, x, inside) > 0 else -1
            for end, far in ((left, -rising * sp.oo), (right, rising * sp.oo)):
                if end is None:
                    values.append(_target_at_infinity(system, x, far))
                else:
                    values.append(far if end.factor in poles else _target_at(system, x, end))
    return [(value, value) for value in values]


def _between(left: _Root | None, right: _Root | None) -> fmpq:
    reach = 1 + 2 * sum(abs(arb(end.at)) for end in (left, right) if end)
    low, high = arb(left.at if left else -reach), arb(right.at if right else reach)
    middle = ((low + high) / 2).mid()
    if not low < middle < high:
        raise StuckError
    return middle.fmpq()


def _target_at_infinity(system: System, x: int, far: sp.Expr) -> sp.Expr:
    top, bottom = (_univariate(part, x) for part in system.target)
    order = bottom.degree()
    return far if top.degree() > order else to_rational(top[order] / bottom[order])


def _target_at(system: System, x: int, root: _Root) -> sp.Expr:
    top, bottom = system.target
    value = _value(top, x, root.at) / _value(bottom, x, root.at)
    if isinstance(value, fmpq):
        return to_rational(value)
    other = (x + 1) % system.ring.size
    relation = root.factor.poly.resultant(system.ring.gens[other] * bottom - top, x)
    minimal = _univariate(system.ring.factor(relation)[1][0][0].poly, other)
    near = [i for i, each in enumerate(_real_roots(minimal)) if value.overlaps(arb(each))]
    if len(near) != 1:
        raise StuckError
    return sp.rootof(sp.Poly(map(to_rational, minimal.coeffs()[::-1]), sp.Symbol("x")), near[0])
