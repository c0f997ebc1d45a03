"""A density that the user writes down."""

import sympy as sp

from jeffsym.calculus.region import Region
from jeffsym.calculus.signs import sign
from jeffsym.densities.measure import Measure
from jeffsym.errors import ModelError
from jeffsym.notation.domains import parse_region
from jeffsym.notation.expressions import parse_expression
from jeffsym.steps import Step, equation, step


def declared(kernel: object, params: object, constants: object) -> tuple[Measure, tuple[Step, ...]]:
    given = parse_region(constants)
    over = parse_region(params, given)
    if not over:
        raise ModelError('A density needs a parameter. Declare one, as in params={"p": "(0, 1)"}.')
    function = parse_expression(kernel, (given + over).by_name)
    if function.is_zero or (function.is_number and not function.is_finite):
        raise ModelError(
            f"The kernel is {function} everywhere. Give one that is positive and finite."
        )
    constant, varying = _split(function, over, given)
    start = step(
        "declared-density", "The density is given on {0} as", over, show=[equation(function)]
    )
    return Measure(varying, over, given, constant), (start,)


def _split(function: sp.Expr, over: Region, given: Region) -> tuple[sp.Expr, sp.Expr]:
    """The positive factors that are free of the parameters, and the rest as it was typed."""
    constant, varying = [], []
    for factor in sp.Mul.make_args(function):
        if isinstance(factor, sp.exp) and factor.exp.is_Add:
            free, rest = factor.exp.as_independent(*over, as_Add=True)
            constant.append(sp.exp(free))
            varying.append(sp.exp(rest))
        elif factor.free_symbols.isdisjoint(over) and sign(factor, given) == 1:
            constant.append(factor)
        else:
            varying.append(factor)
    return sp.Mul(*constant), sp.Mul(*varying)
