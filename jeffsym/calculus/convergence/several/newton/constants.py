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
from jeffsym.timing import checkpoint

BITS = 256
LONGEST_FACTORED = 128


def comparable(*orders: Order) -> tuple[Order, ...]:
    """These orders, with rational numbers wherever a maximum has to be taken."""
    inner = (n for order in orders for key, _ in order.nodes for n in Order([(key, 1)]).numbers())
    if any(isinstance(number, sp.Expr) for number in inner):
        numbers, primes = {number for order in orders for number in order.numbers()}, set[int]()
        # A product of all the data is too long to factor, but its primes are those of the rows.
        values = {number: _rational(number, primes) for number in sorted(numbers, key=_is_long)}
        return tuple(order.mapped(values.__getitem__) for order in orders)
    return orders


def _is_long(number: Number) -> bool:
    inside = number.atoms(sp.Rational) if isinstance(number, sp.Expr) else ()
    return any(max(abs(r.p), r.q).bit_length() > LONGEST_FACTORED for r in inside)


def _rational(number: Number, primes: set[int]) -> Number:
    """`primes` collects those that were met."""
    number = as_number(number)
    if not isinstance(number, sp.Expr):
        return number
    if number.is_Add or number.is_Mul:
        return (sum if number.is_Add else prod)(_rational(part, primes) for part in number.args)
    if number.is_Pow and number.exp.is_Integer:
        return Fraction(_rational(number.base, primes)) ** number.exp.p
    if is_row_sum(number):
        return sum(_rational(row, primes) for row in each_row(number.function, number.limits[0]))
    if isinstance(number, sp.log) and number.args[0].is_Rational and number.args[0] > 0:
        return _logarithm(number.args[0].p, primes) - _logarithm(number.args[0].q, primes)
    raise Unknown("The number {0} stands in an exponent inside a sum.", number)


def _logarithm(whole: int, primes: set[int]) -> Fraction:
    scaled = 0
    for prime in (2, 5, *primes) if whole.bit_length() > LONGEST_FACTORED else ():
        checkpoint()
        while whole % prime == 0:
            whole, scaled = whole // prime, scaled + _scaled_logarithm(prime)
    if whole.bit_length() > LONGEST_FACTORED:
        raise Unknown("A logarithm is of a number of more than {0} bits.", LONGEST_FACTORED)
    for prime, times in _factored(whole):
        primes.add(prime)
        scaled += times * _scaled_logarithm(prime)
    return Fraction(scaled, 2**BITS)


@lru_cache(maxsize=1 << 16)
def _factored(whole: int) -> tuple[tuple[int, int], ...]:
    return tuple((int(prime), times) for prime, times in fmpz(whole).factor())


@lru_cache(maxsize=1 << 16)
def _scaled_logarithm(prime: int) -> int:
    with precision(BITS + 32):
        return int((arb(prime).log() * 2**BITS).mid().floor().unique_fmpz())
