"""Numbers as digits."""

from collections.abc import Iterable
from itertools import pairwise
from math import ceil, log10
from typing import Any

import sympy as sp
from mpmath.libmp import prec_to_dps, to_str

SHOWN_DIGITS = 6


def significant(number: sp.Expr, digits: int) -> tuple[str, int]:
    """The leading digits of a nonnegative number, no more than it has, and its power of ten."""
    value = number if number.is_Float else sp.Float(number.evalf(digits + 5), digits + 5)
    digits = max(1, min(digits, prec_to_dps(value._prec)))
    text = to_str(value._mpf_, digits, min_fixed=-5, max_fixed=digits + 1)
    mantissa, _, exponent = text.partition("e")
    return mantissa.removesuffix(".0"), int(exponent or 0)


def as_decimal(number: sp.Expr, halves: bool = False) -> str | None:
    """0.18 for 9/50, most likely typed so. Small halves are so only if asked."""
    ends = number.is_Rational and number.q > 1 and 10**9 % number.q == 0
    if (
        ends
        and (halves or number.q % 5 == 0 or (number.q == 2 and number > 100))
        and number < 10**9
    ):
        whole, rest = divmod(number.p * 10**9 // number.q, 10**9)
        return f"{whole}.{rest:09d}".rstrip("0")
    return None


def is_long(number: sp.Expr, digits: int) -> bool:
    return bool(number.is_Rational and max(abs(number.p), number.q) >= 10**digits)


def digits_to_tell_apart(cells: Iterable[Any]) -> int:
    """Enough digits to show how neighbors differ, as the ends of a narrow interval do."""
    flat = (
        item for cell in cells for item in (cell if isinstance(cell, tuple | sp.Tuple) else (cell,))
    )
    values = sorted({float(item) for item in flat if isinstance(item, (float, sp.Float))})
    ratios = [abs(high) / (high - low) for low, high in pairwise(values)]
    needed = [ceil(log10(ratio)) + 2 for ratio in ratios if 1 < ratio < 1e12]
    return max([SHOWN_DIGITS, *needed])
