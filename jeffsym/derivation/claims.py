"""Claims about results, as a model file or a test states them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.conditions import simplify_condition
from jeffsym.calculus.region import Region
from jeffsym.densities.check import Check, compare, readings, usual_scales
from jeffsym.densities.density import Density
from jeffsym.errors import ModelError
from jeffsym.notation.expressions import parse_condition, parse_expression
from jeffsym.notation.names import shown
from jeffsym.notation.tokens import split
from jeffsym.steps import Step, step

_ROUNDED = re.compile(r"\s*[~≈]\s*(-?\d+)(?:\.(\d+))?(?:e([-+]?\d{1,3}))?\s*")
_VERDICTS = ("proper", "improper", "conditional", "undecided")


def stated(holds: bool, found: Any, claim: Any, why: tuple[Step, ...] = ()) -> Check:
    if holds:
        return Check(True, (step("check", "Found {0}, as claimed.", found),))
    return Check(False, (step("check", "Found {0}, but the claim is {1}.", found, claim), *why))


def same_value(found: Any, claim: Any, region: Region, names: Mapping[str, sp.Expr]) -> Check:
    """A formula, number, vector or matrix. "~0.31" claims only the digits that it shows."""
    if isinstance(found, sp.MatrixBase | tuple):
        return _same_entries(found, claim, region, names)
    found = sp.S(found)
    if isinstance(claim, str) and (rounded := _ROUNDED.fullmatch(claim)):
        unit = sp.Integer(10) ** (int(rounded[3] or 0) - len(rounded[2] or ""))
        center = parse_expression(claim.strip()[1:], {})
        if found.free_symbols or found.is_infinite:
            return stated(False, found, claim)
        digits = balls.to_number(balls.evaluate(found, {}))
        return stated(bool(abs(digits - center) <= unit / 2), digits, claim)
    claimed = parse_expression(claim, names)
    if found.is_infinite or claimed.is_infinite:
        return stated(found == claimed, found, claimed)
    if found.is_Float and claimed.is_number:
        # A Float holds only its right digits.
        slack = abs(found) * sp.Float(2) ** (4 - min(found._prec, 45))
        return stated(bool(abs(found - claimed) <= slack), found, claimed)
    return compare(found, claimed, region)


def _same_entries(found: Any, claim: Any, region: Region, names: Mapping[str, sp.Expr]) -> Check:
    rows = claim.tolist() if hasattr(claim, "tolist") else claim
    rows = rows if isinstance(rows, list | tuple) else [rows]
    entries = [x for row in rows for x in (row if isinstance(row, list | tuple) else [row])]
    if len(entries) != len(found):
        text = "The claim has {0} entries, but the result has {1}: {2}."
        return Check(False, (step("check", text, len(entries), len(found), found),))
    width = getattr(found, "cols", 1)
    for place, (ours, theirs) in enumerate(zip(found, entries, strict=True)):
        if not (result := same_value(ours, theirs, region, names)):
            row, column = (k + 1 for k in divmod(place, width))
            text = "Entry {0} differs." if width == 1 else "Row {0}, column {1} differs."
            where = (step("check-entry", text, row, column),) * (len(entries) > 1)
            return replace(result, steps=where + result.steps)
    return stated(True, found, claim)


def same_information(matrix: sp.MatrixBase, claim: Any, params: Region, region: Region) -> Check:
    """A wrong claim gets a hint if it is right with one parameter on another scale."""
    names = region.by_name
    if result := same_value(matrix, claim, region, names):
        return result
    for x, domain in params.items():
        for scale in usual_scales(x, domain):
            slopes = sp.diag(*(1 / scale.diff(x) if s == x else 1 for s in params))
            for meaning, hint in readings("information in", x, scale):
                if same_value(slopes * matrix * slopes, claim, region, names | {x.name: meaning}):
                    return replace(result, hints=(hint,))
    return result


def same_propriety(density: Density, claim: Any) -> Check:
    """The claim is a verdict, or the exact condition under which the mass is finite."""
    found = density.propriety()
    if claim in _VERDICTS:
        return stated(found.verdict == claim, str(found.verdict), claim, found.steps)
    claimed = parse_condition(claim, density.measure.names)
    if found.condition is None:
        return stated(False, str(found.verdict), claimed, found.steps)
    either = sp.Or(found.condition & ~claimed, claimed & ~found.condition)
    same = simplify_condition(either, density.measure.constants) == sp.false
    return stated(same, found.condition, claimed, found.steps)


def same_family(density: Density, claim: Any) -> Check:
    call = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", claim) if isinstance(claim, str) else None
    if call is None:
        raise ModelError(f'{shown(claim)} is no family. Write one such as "Beta(1/2, 1/2)".')
    family, measure = density.family, density.measure
    if family is None or family.name != call[1]:
        return stated(False, family or "no named family", claim)
    parts = [argument.rpartition("=") for argument in split(call[2], ",")]
    keywords = tuple(keyword.strip() for keyword, _, _ in parts)
    if any(keywords) and keywords != family.keywords:
        return stated(False, family, claim)
    same = same_value(family.arguments, [part[2] for part in parts], measure.region, measure.names)
    return stated(same.holds, family, claim)
