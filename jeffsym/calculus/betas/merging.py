"""Fewer variables for a function of independent ones.

Where two or three occur only through one expression, that expression is a new variable, and is
independent of the others.
"""

from collections.abc import Callable, Collection
from itertools import combinations

import sympy as sp

from jeffsym.timing import checkpoint

MOST_VARIABLES = 3

Definitions = dict[sp.Expr, sp.Symbol]


def merged(expr: sp.Expr, variables: Collection[sp.Symbol], known: Definitions) -> sp.Expr | None:
    """`expr` in at most three variables, or None. Each new one is added to `known`."""

    def present(expr: sp.Expr) -> list[sp.Symbol]:
        return [each for each in (*variables, *known.values()) if expr.has(each)]

    def once(expr: sp.Expr) -> sp.Expr | None:
        groups = (g for n in range(2, MOST_VARIABLES + 1) for g in combinations(present(expr), n))
        found = (_merged_group(expr, set(group), known) for group in groups)
        return next((each for each in found if each is not None), None)

    while True:
        shorter = once(expr)
        if shorter is None and len(present(expr)) > MOST_VARIABLES:
            forms = (once(_between_ends(expr, x)) for x in present(expr) if not expr.diff(x).has(x))
            shorter = next((each for each in forms if each is not None), None)
        if shorter is None:
            return expr if len(present(expr)) <= MOST_VARIABLES else None
        expr = shorter


def _between_ends(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """An average with the weight x often keeps the other variables apart."""
    return x * expr.xreplace({x: 1}) + (1 - x) * expr.xreplace({x: 0})


def _merged_group(expr: sp.Expr, group: set[sp.Symbol], known: Definitions) -> sp.Expr | None:
    checkpoint()
    cores, name = set(), sp.Dummy(real=True)

    def named(part: sp.Expr) -> sp.Expr:
        shift, rest = sp.expand_mul(part).as_coeff_Add()
        scale, core = rest.primitive()
        if core.could_extract_minus_sign():
            scale, core = -scale, -core
        cores.add(core)
        return shift + scale * name

    shorter = _with_parts(expr, group, named)
    if len(cores) != 1:
        return None
    return shorter.xreplace({name: known.setdefault(cores.pop(), name)})


def _with_parts(
    expr: sp.Expr, group: set[sp.Symbol], named: Callable[[sp.Expr], sp.Expr]
) -> sp.Expr:
    """With `named` of each largest part that holds only the group's variables."""
    if expr.free_symbols.isdisjoint(group):
        return expr
    if isinstance(expr, sp.Expr) and expr.free_symbols <= group:
        return named(expr)
    own = [a for a in expr.args if (expr.is_Add or expr.is_Mul) and set() < a.free_symbols <= group]
    others = [_with_parts(arg, group, named) for arg in expr.args if arg not in own]
    return expr.func(*others, *([named(expr.func(*own))] if own else []))
