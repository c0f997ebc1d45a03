"""Whether a claimed formula is right, and if not, where it fails and what it may be instead."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from math import isnan
from random import Random

import sympy as sp
from flint import arb

from jeffsym.calculus import balls
from jeffsym.calculus.functions import expit, logit
from jeffsym.calculus.region import POSITIVE, UNIT, Domain, Point, Region
from jeffsym.calculus.tidy import is_zero, split_constant
from jeffsym.densities.measure import Measure
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.notation.expressions import parse_expression
from jeffsym.report.result import Result
from jeffsym.steps import Label, Step, Table, equation, step
from jeffsym.timing import checkpoint

_SETTINGS = 4
_POINTS_PER_SETTING = 8
_DIGITS = 25


@dataclass(frozen=True)
class Check(Result):
    """True when the claim holds. If it does not, `point` shows that, and `hints` may say why."""

    holds: bool
    steps: tuple[Step, ...]
    point: dict[str, sp.Expr] | None = None
    hints: tuple[Step, ...] = ()
    proved: bool = False
    """The two agree by algebra, and not only at test points."""

    def __bool__(self) -> bool:
        return self.holds

    def headline(self) -> tuple[Step, ...]:
        return self.steps + self.hints


def check(measure: Measure, claim: object) -> Check:
    """Whether the claim is the kernel times a positive factor that is free of the parameters."""
    if measure.states:
        raise ModelError("A prior on finitely many states has no kernel to check. Use .prob().")
    claimed = parse_expression(claim, measure.names)
    result = compare(measure.kernel, claimed, measure.region, up_to_factor_free_of=measure.params)
    return result if result else replace(result, hints=tuple(_hints(measure, claimed)))


def compare(
    derived: sp.Expr, claimed: sp.Expr, region: Region, up_to_factor_free_of: Region | None = None
) -> Check:
    over = up_to_factor_free_of
    forms = [equation(Label("derived"), derived), equation(Label("claimed"), claimed)]
    agree = "is proportional to" if over else "equals"
    if _is_proved(derived, claimed, region, over):
        return Check(True, (step("check", f"The claim {agree} {{0}}.", derived),), proved=True)
    witness = _witness(derived, claimed, region, over)
    if witness is None:
        text = f"At every test point, the claim {agree} {{0}}. Algebra did not confirm it."
        return Check(True, (step("check", text, derived),))
    shown = region.needed_for({*derived.free_symbols, *claimed.free_symbols, *(over or ())})
    rows = tuple(
        (*(point[symbol] for symbol in shown), *(_shown(e, point) for e in (derived, claimed)))
        for point in witness
    )
    why = "Their ratio is not one positive constant:" if over else "They differ here:"
    steps = (
        step("check", "The claim is wrong:", show=forms),
        step("witness", why, show=[Table((*shown, "derived", "claimed"), rows)]),
    )
    return Check(False, steps, {symbol.name: witness[-1][symbol] for symbol in shown})


def _is_proved(derived: sp.Expr, claimed: sp.Expr, region: Region, over: Region | None) -> bool:
    if not over:
        return is_zero(derived - claimed, region)
    constant, varying = split_constant(claimed / derived, over, region)
    return (
        varying == 1
        and is_zero(claimed - constant * derived, region)
        and _is_positive(constant, region)
    )


def _is_positive(constant: sp.Expr, region: Region) -> bool:
    return all(balls.evaluate(constant, point) > 0 for point in region.test_points(3))


def _shown(expr: sp.Expr, point: Point) -> sp.Expr | str:
    value = balls.evaluate(expr, point)
    return balls.to_number(value) if value.is_finite() else "undefined"


def _witness(
    derived: sp.Expr, claimed: sp.Expr, region: Region, over: Region | None
) -> list[Point] | None:
    """A point where the two differ, or two points at which their ratios do."""
    random, compared = Random(0), 0
    for setting in range(_SETTINGS):
        given = _rounded(region.without(over or region), random, {}, wide=setting > 1)
        first = None
        for _ in range(_POINTS_PER_SETTING):
            checkpoint()
            point = _rounded(region, random, given, wide=setting > 0)
            ours = balls.evaluate(derived, point, _DIGITS)
            if isnan(balls.to_float(ours)):
                continue
            theirs = balls.evaluate(claimed, point, _DIGITS)
            compared += 1
            with balls.precision(4 * _DIGITS):
                if not over or ours.contains(0):
                    if not _agree(ours, theirs):
                        return [point]
                elif not theirs / ours > 0:
                    return [point]
                elif not _agree(theirs / ours, (first := first or (point, theirs / ours))[1]):
                    return [first[0], point]
    if compared < _SETTINGS * _POINTS_PER_SETTING / 2:
        raise UndecidedError("The derived formula has too few computable values to check a claim.")
    return None


def _agree(a: arb, b: arb) -> bool:
    """The radius of an integral is only an estimate, so a gap must exceed it well."""
    return bool(b.is_finite() and not abs(a - b).mid() > 100 * (a.rad() + b.rad()) + abs(a) * 1e-20)


def _rounded(region: Region, random: Random, given: Point, wide: bool) -> Point:
    """A random point, in tenths where that stays inside the region and it need not be wide."""
    point = dict(given)
    for symbol, domain in region.without(given).items():
        domain = domain.subs(point)
        value = domain.sample(random, wide)
        short = value if wide or domain.discrete else sp.floor(10 * value) / 10
        point[symbol] = short if short != 0 and domain.low < short else value
    return point


def _hints(measure: Measure, claimed: sp.Expr) -> Iterator[Step]:
    def matches(kernel: sp.Expr, claim: sp.Expr = claimed) -> bool:
        try:
            return _witness(kernel, claim, measure.region, measure.params) is None
        except UndecidedError:
            return False

    for parameter, kernel in _with_others_known(measure):
        if matches(kernel):
            others = measure.params.without([parameter]).symbols
            text = "Hint: the claim is the Jeffreys prior of {0} with {1} known, not the joint one."
            yield step("hint-known", text, parameter, others)
    scales = (
        (x, scale, measure.kernel / abs(scale.diff(x)))
        for x, domain in measure.params.items()
        for scale in usual_scales(x, domain)
    )
    found = (
        hint
        for x, scale, kernel in scales
        for meaning, hint in readings("density of", x, scale)
        if matches(kernel, claimed.xreplace({x: meaning}))
    )
    yield from islice(found, 1)


def readings(what: str, x: sp.Symbol, scale: sp.Expr) -> list[tuple[sp.Expr, Step]]:
    """What x may stand for in a claim that belongs to another scale, and the hint for each."""
    written = f"Hint: the claim is the {what} {{0}}, written in terms of {{1}}."
    renamed = "Hint: the claim would be right if its {1} stood for {0}."
    return [
        (x, step("hint-scale", written, scale, x)),
        (scale, step("hint-scale", renamed, scale, x)),
    ]


def _with_others_known(measure: Measure) -> Iterator[tuple[sp.Symbol, sp.Expr]]:
    """Each parameter's own Jeffreys prior, carried through any change of that parameter alone."""
    former = dict(measure.replaced)
    for old, information in measure.diagonal if len(measure.params) > 1 else ():
        now = former.get(old, old)
        if len(new := now.free_symbols & set(measure.params)) == 1:
            yield *new, sp.sqrt(information).xreplace(former) * abs(now.diff(*new))


def usual_scales(x: sp.Symbol, domain: Domain) -> list[sp.Expr]:
    if (domain.low, domain.high) == (UNIT.low, UNIT.high):
        return [logit(x), x / (1 - x), sp.log(x), 1 - x]
    if domain.low == POSITIVE.low:
        return [x**2, sp.sqrt(x), sp.log(x), 1 / x, x**-2]
    return [] if domain.discrete else [sp.exp(x), expit(x)]
