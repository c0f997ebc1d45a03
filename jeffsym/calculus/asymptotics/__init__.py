"""Asymptotic expansions on the scale of exponentials, powers and logarithms.

Each function here answers None when the answer is unknown, or depends on the constants in a way
that `given` leaves open. `side` is 1 from above and -1 from below; at ±∞ it is implied.
"""

from collections.abc import Callable
from typing import TypeVar

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.asymptotics.series import Phase, Ring
from jeffsym.calculus.cases import Split, Unknown, whole
from jeffsym.calculus.region import Region

T = TypeVar("T")


def _along(
    work: Callable[[Local], T], x: sp.Symbol, point: sp.Expr, side: int, given: Region
) -> T | None:
    side = {sp.oo: -1, -sp.oo: 1}.get(point, side)
    try:
        return work(Local(Approach(x, sp.S(point), side), whole(given.without([x]))))
    except (Split, Unknown):
        return None


def limit(expr: sp.Expr, x: sp.Symbol, point: sp.Expr, side: int, given: Region) -> sp.Expr | None:
    return _along(lambda local: local.limit(expr), x, point, side, given)


def leading_term(
    expr: sp.Expr, x: sp.Symbol, point: sp.Expr, side: int, given: Region
) -> tuple[sp.Expr, sp.Expr] | None:
    """(c, m) with expr ~ c · m, where c is free of x. It is (0, 1) if `expr` vanishes nearby."""
    terms = series(expr, x, point, side, given, 1)
    return None if terms is None else terms[0] if terms else (sp.S.Zero, sp.S.One)


def series(
    expr: sp.Expr, x: sp.Symbol, point: sp.Expr, side: int, given: Region, count: int
) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """The first `count` nonzero terms (c, m), largest first. Fewer only if that is all of them."""

    def terms(local: Local, ring: Ring) -> list[tuple[sp.Expr, sp.Expr]]:
        rest, found = local.series(expr, ring), list[tuple[sp.Expr, sp.Expr]]()
        while len(found) < count and (lead := rest.lead()):
            monomial, coefficient, rest = lead
            if coefficient.has(Phase):
                raise Unknown("A coefficient oscillates.")
            found.append((coefficient, monomial.written(local.approach.t)))
        return found

    return _along(
        lambda local: local.deepened(lambda ring: terms(local, ring)), x, point, side, given
    )
