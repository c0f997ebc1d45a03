"""Rational stand-ins for logarithms of data, which the exact programs cannot hold.

The logarithm of each prime is rounded once, to 256 bits, and others are built from those. So
every identity among the logarithms survives, and ties stay ties.
"""

from fractions import Fraction
from functools import lru_cache
from math import prod

import sympy as sp
from flint import arb, fmpz

from jeffsym.calculus.balls import precision
from jeffsym.calculus.cases import Unknown
from jeffsym.calculus.convergence.several.newton.orders import Number, Order, as_number
from jeffsym.calculus.rows import each_row, is_row_sum

BITS = 256
LONGEST_FACTORED = 128


def comparable(*orders: Order) -> tuple[Order, ...]:
    """These orders, with rational numbers wherever a maximum has to be taken."""
    inner = (n for order in orders for key, _ in order.nodes for n in Order([(key, 1)]).numbers())
    if any(isinstance(number, sp.Expr) for number in inner):
        return tuple(order.mapped(_rational) for order in orders)
    return orders


def _rational(number: Number) -> Number:
    number = as_number(number)
    if not isinstance(number, sp.Expr):
        return number
    if number.is_Add or number.is_Mul:
        return (sum if number.is_Add else prod)(map(_rational, number.args))
    if number.is_Pow and number.exp.is_Integer:
        return Fraction(_rational(number.base)) ** number.exp.p
    if is_row_sum(number):
        return sum(map(_rational, each_row(number.function, number.limits[0])))
    if isinstance(number, sp.log) and number.args[0].is_Rational and number.args[0] > 0:
        return _logarithm(number.args[0].p) - _logarithm(number.args[0].q)
    raise Unknown("The number {0} stands in an exponent inside a sum.", number)


@lru_cache(maxsize=1 << 16)
def _logarithm(whole: int) -> Fraction:
    if whole.bit_length() > LONGEST_FACTORED:
        raise Unknown("A logarithm is of a number of more than {0} bits.", LONGEST_FACTORED)
    with precision(BITS + 32):
        scaled = sum(
            times * int((arb(prime).log() * 2**BITS).mid().floor().unique_fmpz())
            for prime, times in fmpz(whole).factor()
        )
    return Fraction(scaled, 2**BITS)
