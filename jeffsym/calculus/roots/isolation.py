"""Rigorous brackets for the roots of a function of one variable, by ball arithmetic."""

from collections.abc import Iterator
from fractions import Fraction

import sympy as sp
from flint import arb, fmpq, fmpq_poly

from jeffsym.calculus import balls
from jeffsym.calculus.same_sign import number_bounds, rational_ends
from jeffsym.timing import checkpoint

Bracket = tuple[sp.Expr, sp.Expr]

_BITS = 256
_MOST_BOXES = 1500
_MOST_HALVINGS = 80


def polynomial_brackets(coefficients: list[sp.Expr]) -> list[Bracket]:
    """The real roots of a polynomial with these rational coefficients, constant first."""
    with balls.precision(_BITS):
        roots = fmpq_poly([fmpq(c.p, c.q) for c in coefficients]).complex_roots()
        return [rational_ends(root.real) for root, _ in roots if root.imag.is_zero()]


def _over(expr: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> arb:
    with balls.precision(_BITS):
        return balls.enclose(expr, {x: balls.enclose(low, {}).union(balls.enclose(high, {}))})


def _sign(ball: arb) -> int:
    return 1 if ball > 0 else -1 if ball < 0 else 0


def _middle(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    return (number_bounds(low)[1] + number_bounds(high)[0]) / 2


def monotone_pieces(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> list[Bracket] | None:
    """Closed intervals on which f is monotone, and outside which it is not zero."""
    slope, waiting, pieces = f.diff(x), [(low, high, 0)], list[Bracket]()
    for _ in range(_MOST_BOXES):
        checkpoint()
        if not waiting:
            return pieces
        left, right, halvings = waiting.pop()
        value = _over(f, x, left, right)
        if _sign(value):
            continue
        if value.is_finite() and _sign(_over(slope, x, left, right)):
            pieces.append((left, right))
        elif halvings < _MOST_HALVINGS:
            middle = _middle(left, right)
            waiting += [(middle, right, halvings + 1), (left, middle, halvings + 1)]
        else:
            break
    return None


def narrowed(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, rising: int) -> Bracket:
    """A tight bracket for the one root of f between low and high, where it changes sign."""
    for step in range(3 * _MOST_HALVINGS):
        checkpoint()
        if low == -sp.oo or high == sp.oo:
            reach = sp.Integer(2) ** step
            trial = number_bounds(low)[1] + reach if low != -sp.oo else sp.S.Zero
            trial = number_bounds(high)[0] - reach if high != sp.oo else trial
        else:
            trial = _middle(low, high)
            if not (number_bounds(low)[1] < trial < number_bounds(high)[0]):
                break
        side = rising * _sign(_over(f, x, trial, trial))
        if not side:
            # The root is here, or too near to tell. A point beside it narrows the bracket instead.
            nudge = (1 + abs(trial)) / sp.Integer(2) ** _MOST_HALVINGS
            left, right = trial - nudge, trial + nudge
            if (
                low < left
                and right < high
                and [rising * _sign(_over(f, x, point, point)) for point in (left, right)]
                == [-1, 1]
            ):
                return left, right
            break
        low, high = (trial, high) if side < 0 else (low, trial)
        if low.is_Rational and high.is_Rational and (high - low) * 2**_MOST_HALVINGS < abs(low):
            break
    return low, high


def simple_numbers(low: sp.Expr, high: sp.Expr) -> Iterator[sp.Expr]:
    """Fractions and fractions of π in a tight bracket: guesses at an exact root."""
    if low.is_Rational and high.is_Rational and abs(low) + abs(high) < 10**12:
        for unit in (sp.S.One, sp.pi):
            nearest = Fraction(float((low + high) / 2 / unit)).limit_denominator(1000)
            guess = sp.Rational(nearest.numerator, nearest.denominator) * unit
            if low <= guess <= high:
                yield guess
