"""Long exact numbers, such as a sum of logarithms, as symbols that algebra need not open."""

from typing import NamedTuple

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.region import Domain, Region, declare
from jeffsym.calculus.rows import Gram

_WIDTH = sp.Rational(1, 1000)


class Abbreviated(NamedTuple):
    """What holds for `expr` on all of `given` holds at `values`, where it is the original."""

    expr: sp.Expr
    given: Region
    values: dict[sp.Symbol, sp.Expr]


def abbreviated(expr: sp.Expr) -> Abbreviated:
    """Each long number becomes a symbol on a short interval around its value."""
    symbols: dict[sp.Expr, sp.Expr] = {}
    given: dict[sp.Symbol, Domain] = {}
    values: dict[sp.Symbol, sp.Expr] = {}

    def named(number: sp.Expr) -> sp.Expr:
        if number not in symbols:
            symbols[number] = number
            ball = balls.evaluate(number, {}, 6) if _is_long(number) else None
            if ball is not None and (ball > 0 or ball < 0):
                size, sign = sp.Rational(str(balls.to_number(abs(ball), 4))), 1 if ball > 0 else -1
                domain = Domain(size * (1 - _WIDTH), size * (1 + _WIDTH))
                symbol = declare(f"c'{len(given)}", domain)
                given[symbol], values[symbol] = domain, sign * number
                symbols[number] = sign * symbol
        return symbols[number]

    def walk(part: sp.Expr) -> sp.Expr:
        if not part.free_symbols:
            return named(part)
        if not part.args or isinstance(part, sp.Sum | sp.Integral | sp.Piecewise | Gram):
            return part
        if part.is_Add:
            number = sp.Add(*(term for term in part.args if not term.free_symbols))
            return sp.Add(named(number), *(walk(term) for term in part.args if term.free_symbols))
        args = tuple(map(walk, part.args))
        return part if args == part.args else part.func(*args)

    if not _is_long(expr):
        return Abbreviated(expr, Region(), {})
    result = walk(expr)
    return Abbreviated(result, Region(given), values) if given else Abbreviated(expr, Region(), {})


def _is_long(expr: sp.Expr) -> bool:
    """A logarithm of a fraction opens into one unknown for each of its primes."""
    return any(
        not part.free_symbols and not (isinstance(part, sp.log) and _is_small(part.args[0]))
        for part in expr.atoms(sp.log, sp.Sum)
    )


def _is_small(number: sp.Expr) -> bool:
    return bool(number.is_Integer and number <= 10)
