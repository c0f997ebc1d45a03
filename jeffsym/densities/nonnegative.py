"""A kernel that is negative or not real somewhere is no density, and is refused."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import Split, Unknown, whole
from jeffsym.calculus.region import Point, Region
from jeffsym.calculus.roots import sign_pattern
from jeffsym.calculus.rows import Gram
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.densities.measure import Measure
from jeffsym.errors import ModelError
from jeffsym.report.text import plain
from jeffsym.steps import Step, step

_TEST_POINTS = 16
_ELEMENTARY = (sp.exp, sp.log, sp.sin, sp.cos, sp.Abs, sp.Min, sp.Max, sp.Piecewise)
_LARGEST_TO_SOLVE = 60


def require_nonnegative(measure: Measure) -> tuple[Step, ...]:
    """Raise `ModelError` where a negative value is found. Remark on it if none is ruled out."""
    if measure.states or measure.is_jeffreys:
        return ()
    if measure.prior is not None:
        return require_nonnegative(measure.prior)
    interior = {
        s: replace(d, closed=(False, False)) for s, d in measure.params.items() if not d.discrete
    }
    region, function = measure.region + interior, measure.constant * measure.kernel
    doubtful = [
        part
        for part in dict.fromkeys((*_under_roots(measure.kernel), function))
        if not part.has(sp.Integral, sp.Sum, Gram) and not is_nonnegative(part, region)
    ]
    for part in doubtful:
        if place := _negative_point(part, region) or _negative_stretch(part, measure):
            what = "is negative" if part is function else f"is not real: {plain(part)} is negative"
            raise ModelError(
                f"The kernel {plain(function)} {what} {place}. A density is real and nonnegative: "
                "correct the kernel, or narrow the domains."
            )
    if function not in doubtful:
        return ()
    text = "No negative value was found. The argument is about the kernel's absolute value."
    return (step("sign", text),)


def _under_roots(expr: sp.Basic) -> Iterator[sp.Expr]:
    """What must be nonnegative for `expr` to be real, innermost first."""
    if isinstance(expr, sp.Piecewise | sp.Integral | sp.Sum | Gram):
        return
    for part in expr.args:
        yield from _under_roots(part)
    if isinstance(expr, sp.log) or (expr.is_Pow and not expr.exp.is_integer):
        yield expr.args[0]


def _negative_point(expr: sp.Expr, region: Region) -> str | None:
    region = region.needed_for(expr.free_symbols)
    points: list[Point] = [*region.test_points(2), *region.test_points(_TEST_POINTS, wide=True)]
    with balls.precision(128):
        found = next((point for point in points if balls.enclose(expr, point) < 0), None)
    if found is None:
        return None
    return (
        "at " + ", ".join(f"{s} = {plain(v)}" for s, v in found.items()) if found else "everywhere"
    )


def _negative_stretch(expr: sp.Expr, measure: Measure) -> str | None:
    """Test points miss a narrow dip and a far tail; in one variable those can be located."""
    (x, domain), *others = measure.params.items()
    if others or domain.discrete:
        return None
    elementary = all(isinstance(function, _ELEMENTARY) for function in expr.atoms(sp.Function))
    if elementary and sp.count_ops(expr) <= _LARGEST_TO_SOLVE:
        for low, high, sign in sign_pattern(expr, x, domain, measure.constants) or ():
            if sign < 0:
                return f"for {plain(low)} < {x} < {plain(high)}"
    for end, side in ((domain.low, 1), (domain.high, -1)):
        try:
            if Local(Approach(x, end, side), whole(measure.constants)).sign(expr) < 0:
                return f"as {x} tends to {plain(end)}"
        except (Split, Unknown):
            continue
    return None
