"""Functions that cannot oscillate without end: those definable in an o-minimal structure.

One such structure holds the exponential, the gamma function on the positive axis, sines on bounded
ranges, and the antiderivative of each of its functions of one variable. For any map built from
these, the isolated solutions of f(x) = c number at most some N that is free of c.
"""

import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean

from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import Region
from jeffsym.calculus.same_sign import range_bounds
from jeffsym.calculus.signs import is_nonnegative

_ALWAYS = (
    *(sp.Add, sp.Mul, sp.Pow, sp.Symbol, sp.exp, sp.log, sp.Abs, sp.sign, sp.Min, sp.Max),
    *(sp.atan, sp.asin, sp.acos, sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.acosh, sp.atanh),
    *(sp.erf, sp.erfc, Phi, sp.Piecewise, ExprCondPair, Boolean),
)
_GAMMAS = (sp.gamma, sp.loggamma, sp.beta, sp.factorial)


def is_tame(expr: sp.Basic, over: Region, given: Region) -> bool:
    """Proved, as a function on `over`, for each point of `given`."""
    if expr.free_symbols.isdisjoint(over):
        return True
    region = given + over
    if isinstance(expr, _GAMMAS):
        tame = all(is_nonnegative(argument, region) for argument in expr.args)
    elif isinstance(expr, sp.sin | sp.cos | sp.tan):
        tame = all(end.is_finite for end in range_bounds(expr.args[0], region))
    elif expr.is_Pow and not expr.exp.free_symbols.isdisjoint(over):
        tame = is_nonnegative(expr.base, region)
    else:
        tame = isinstance(expr, _ALWAYS)
    return tame and all(is_tame(argument, over, given) for argument in expr.args)
