"""When a number may be given out, and in what form."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import sympy as sp
from flint import arb

from jeffsym.calculus import balls
from jeffsym.calculus.convergence import Verdict
from jeffsym.densities.blocks import Block
from jeffsym.densities.measure import Measure
from jeffsym.densities.propriety import Propriety
from jeffsym.errors import ImproperError, UndecidedError
from jeffsym.notation.names import listed
from jeffsym.report.text import plain

if TYPE_CHECKING:
    from jeffsym.calculus.quadrature.distribution import Distribution

MOST_VARIABLES = 3
_MOST_DIGITS = 12
_LONGEST_EXACT, _MOST_BITS = 64, 1000
_OPAQUE = (
    sp.betainc,
    sp.betainc_regularized,
    sp.lowergamma,
    sp.uppergamma,
    sp.hyper,
    sp.Sum,
    sp.Integral,
)


def require_proper(measure: Measure, propriety: Propriety, wanted: str) -> None:
    if propriety.verdict is Verdict.IMPROPER:
        raise ImproperError(
            f"The {measure.role} in {listed(measure.params)} is improper: its mass is infinite, so "
            f"it has no {wanted}. See .propriety() for where it diverges. State a proper prior, "
            "or add data that inform the parameters there."
        )
    if propriety.verdict is Verdict.PROPER or measure.assumed_proper:
        return
    if propriety.verdict is Verdict.CONDITIONAL:
        known = f"is proper only when {plain(propriety.condition)}"
        remedy = "Declare the constants so that this holds"
    else:
        known, remedy = "is not shown to be proper", "See .propriety() for what is unsettled"
    raise UndecidedError(
        f"The {measure.role} in {listed(measure.params)} {known}, so it may have no {wanted}. "
        f"{remedy}, or go on with .assume_proper() or --assume-proper."
    )


def require_numbers(unknowns: Collection[sp.Symbol], wanted: str) -> None:
    if unknowns:
        raise UndecidedError(
            f"No closed form was found for the {wanted}, and computing it needs a value of "
            f"{listed(sorted(unknowns, key=str))}. Put a number in its place."
        )


def distribution_of(block: Block, kept: set[sp.Symbol], wanted: str) -> "Distribution":
    """The block made ready for quadrature, with other variables integrated out if need be."""
    from jeffsym.calculus.quadrature.distribution import Distribution

    require_numbers(block.unknowns, wanted)
    whole = {x for x, domain in block.over.items() if domain.discrete}
    block, _ = block.reduced(kept | whole, MOST_VARIABLES + len(whole))
    if len(block.over) - len(whole) > MOST_VARIABLES:
        raise UndecidedError(
            f"The {wanted} needs an integral over {listed(block.over)}, which do not integrate "
            f"out, and quadrature stops at {MOST_VARIABLES} parameters. Use .mode(), or export "
            'to a sampler with .to_code("stan"), "pymc" or "numpyro".'
        )
    return Distribution(block.kernel, block.over)


def is_readable(value: sp.Expr) -> bool:
    """Whether an exact number says more than its digits would."""
    if value.has(*_OPAQUE):
        return False
    size = 0.0
    for node in sp.preorder_traversal(value):
        size += 0.3 * (node.p.bit_length() + node.q.bit_length()) if node.is_Rational else 2
    return size <= _LONGEST_EXACT


def presented(value: sp.Expr) -> sp.Expr:
    """An exact value as it is, or its digits if it is too long to read."""
    if value.free_symbols or is_readable(value):
        return value
    return accepted(balls.evaluate(value, {}), "value", digits=15)


def right_digits(number: sp.Float) -> int:
    return int(number._prec * 0.30103) - 1


def number_and_formula(value: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The factors that hold no symbol, and the others."""
    if not value.free_symbols:
        return value, sp.S.One
    number, formula = value.as_independent(*value.free_symbols, as_Add=False)
    return number, formula


def shortened(value: sp.Expr) -> sp.Expr:
    """With its numerical factor in digits, if that is rounded anyway or runs to pages."""
    number, formula = number_and_formula(value)
    bits = (max(abs(n.p), n.q).bit_length() for n in number.atoms(sp.Rational))
    digits = [right_digits(each) for each in number.atoms(sp.Float)]
    if not digits and max(bits, default=0) <= _MOST_BITS:
        return value
    return balls.to_number(balls.evaluate(number, {}), min([_MOST_DIGITS, *digits])) * formula


def is_accurate(value: arb) -> bool:
    from jeffsym.calculus.quadrature.distribution import ACCEPTED, relative_error

    return relative_error(value) < ACCEPTED


def accepted(value: arb, wanted: str, scale: float = 0.0, digits: int = _MOST_DIGITS) -> sp.Expr:
    """The right digits of a ball. Beside its `scale`, it may be too small to have many.

    One that is large beside its scale keeps more, since its first digits tell nothing.
    """
    if scale and abs(value) > 1e4 * scale:
        digits += int(min(20, float((abs(value) / scale).log().mid()) / math.log(10)))
    if is_accurate(value) or (
        value.is_finite() and value.rad() <= 1e-8 * scale + 1e-300 * value.contains(0)
    ):
        return (
            sp.Float(0)
            if value.contains(0) and not value.is_zero()
            else balls.to_number(value, digits)
        )
    near = f" It is near {value.mid().str(3, radius=False)}." if value > 0 or value < 0 else ""
    raise UndecidedError(
        f"Quadrature did not reach six digits of the {wanted}.{near} Try other parameters with "
        '.transform(...), or export to a sampler with .to_code("stan").'
    )


def presented_root(square: sp.Expr) -> sp.Expr:
    """The root of a long number is not taken exactly, since SymPy would try to factor it."""
    return presented(sp.sqrt(square, evaluate=is_readable(square)))
