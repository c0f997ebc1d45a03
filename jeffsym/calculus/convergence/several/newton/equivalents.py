"""Elementary functions that stay within constant factors of special ones, signs included."""

from collections.abc import Callable, Set

import sympy as sp

from jeffsym.calculus.convergence.several.product import Product, gathered, summed, varies
from jeffsym.calculus.functions import Phi

SignOf = Callable[[sp.Expr], int]


class Ramp(sp.Function):  # type: ignore[misc]
    """max(0, z)."""

    is_nonnegative = is_real = True


class LogFactorial(sp.Function):  # type: ignore[misc]
    """log Γ(1 + x), kept whole so that it can cancel."""

    is_real = True


def equivalent(expr: sp.Expr, variables: Set[sp.Symbol], sign_of: SignOf) -> sp.Expr | None:
    """`sign_of` gives 1 for never negative, -1 for never positive, and else 0."""
    if expr.is_Add:
        return _difference(expr, variables, sign_of)
    if isinstance(expr, sp.Max | sp.Min):
        return _extreme(expr, sign_of)
    if not isinstance(expr, sp.Function) or isinstance(expr, sp.Piecewise):
        return None
    *indices, z = expr.args
    if any(varies(index, variables) for index in indices):
        return None
    if isinstance(expr, Phi | sp.erfc):
        tail = Ramp(-z if isinstance(expr, Phi) else sp.expand_mul(sp.sqrt(2) * z))
        return sp.exp(-(tail**2) / 2) / (1 + tail)
    if isinstance(expr, sp.atan | sp.tanh | sp.erf):
        return _saturated(z)
    if isinstance(expr, sp.sinh | sp.cosh):
        return sp.exp(_magnitude(z)) * (_saturated(z) if isinstance(expr, sp.sinh) else 1)
    if isinstance(expr, Ramp) and (sign := sign_of(z)):
        return z if sign > 0 else sp.S.Zero
    positive = (sp.gamma, LogFactorial, sp.polygamma, sp.besseli, sp.besselk)
    if isinstance(expr, positive) and sign_of(z) > 0:
        return _on_positive_axis(expr, variables, sign_of)
    return None


def _magnitude(z: sp.Expr) -> sp.Expr:
    return sp.Abs(z, evaluate=False)


def _saturated(z: sp.Expr) -> sp.Expr:
    return z / (1 + _magnitude(z))


def _on_positive_axis(expr: sp.Expr, variables: Set[sp.Symbol], sign_of: SignOf) -> sp.Expr | None:
    z = expr.args[-1]
    if isinstance(expr, sp.gamma):
        shift, x = z.as_independent(*variables, as_Add=True)
        shift, x = (shift, x) if sign_of(x) > 0 else (sp.S.Zero, z)
        return sp.exp(LogFactorial(x)) * (1 + x) ** shift / z
    if isinstance(expr, LogFactorial):  # This holds up to a bounded term, as suits an exponent.
        return z * sp.log(1 + z)
    index = expr.args[0]
    if isinstance(expr, sp.polygamma):
        if index == 0:
            return sp.log(1 + z) - 1 / z
        return (-1) ** (index + 1) * (1 + z) / z ** (index + 1) if index.is_Integer else None
    if isinstance(expr, sp.besseli):
        return (z / (1 + z)) ** index * sp.exp(z) / sp.sqrt(1 + z) if index.is_nonnegative else None
    pole = 1 + sp.log(1 + 1 / z) if index == 0 else (1 + 1 / z) ** abs(index)
    return pole * sp.exp(-z) / sp.sqrt(1 + z) if index.is_number else None


def _extreme(expr: sp.Expr, sign_of: SignOf) -> sp.Expr | None:
    side = 1 if isinstance(expr, sp.Max) else -1
    if len(expr.args) == 2 and sp.S.Zero in expr.args:
        return side * Ramp(side * sp.Add(*expr.args))
    if all(sign_of(argument) > 0 for argument in expr.args):
        return sp.Add(*(argument**side for argument in expr.args)) ** side
    return None


def _difference(expr: sp.Add, variables: Set[sp.Symbol], sign_of: SignOf) -> sp.Expr | None:
    """Two terms that cancel in a tail, as in 1 - Φ(z) and 1 - exp(-z)."""
    terms = gathered(expr.args, variables)
    if len(terms) != 2:
        return None
    (first, a), (second, b) = sorted(terms.items(), key=lambda term: term[0] != 1)
    if first == 1 and isinstance(second, sp.erf) and b in (a, -a):
        return a * sp.erfc(-b / a * second.args[0], evaluate=False)
    if a + b != 0:
        return None
    if first == 1 and isinstance(second, Phi):
        return a * Phi(-second.args[0])
    ratio = Product(variables, first / second)
    if ratio.powers or ratio.constants or not ratio.terms or min(map(sign_of, (first, second))) < 1:
        return None
    gap = summed(ratio.terms)
    if sp.exp(gap) != sp.powsimp(first / second, combine="exp"):
        return None
    sign = sign_of(gap)
    return a * _saturated(gap) * (first if sign > 0 else second if sign < 0 else first + second)
