"""Special functions in plain arithmetic, for targets that lack them or keep too few digits."""

import sympy as sp

from jeffsym.report.code import program as op
from jeffsym.report.code.program import Identifiers, Routine

_SHIFT = 12
"""Stirling's series is used this far to the right, where seven terms give every digit."""
_TERMS = 7
_FAR_TAIL = -20


def polygamma(order: int, names: Identifiers) -> Routine:
    x, far = names.fresh("x"), names.fresh("far")
    stirling = sp.log(far) - 1 / (2 * far)
    stirling -= sp.Add(
        *(sp.bernoulli(2 * k) / (2 * k * far ** (2 * k)) for k in range(1, _TERMS + 1))
    )
    steps = sp.Add(*((1 / (x + j)).diff(x, order) for j in range(_SHIFT)))
    name = names.fresh(f"polygamma{order}").name
    remark = f"The polygamma function of order {order} at a positive x, to full precision."
    return Routine(name, [x], remark, [(far, x + _SHIFT)], stirling.diff(far, order) - steps)


def log_phi(names: Identifiers) -> Routine:
    x, far, near = (names.fresh(stem) for stem in ("x", "far", "near"))
    rest = sp.Add(*((-1) ** k * sp.factorial2(2 * k - 1) / far ** (2 * k) for k in range(1, 10)))
    tail = -(far**2) / 2 - op.Log(-far * sp.sqrt(2 * sp.pi)) + op.Log1p(rest)
    body = op.Log(sp.erfc(-near / sp.sqrt(2), evaluate=False) / 2)
    assignments = [(far, op.Smaller(x, _FAR_TAIL)), (near, op.Larger(x, _FAR_TAIL))]
    remark = "The logarithm of the normal distribution function, also far in its tail."
    result = op.Where(x < _FAR_TAIL, tail, body)
    return Routine(names.fresh("log_phi").name, [x], remark, assignments, result)
