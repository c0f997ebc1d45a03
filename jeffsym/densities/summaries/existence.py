"""Whether a mean exists. It is proved before any quadrature, which cannot tell."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum

import sympy as sp

from jeffsym.calculus.convergence import Verdict
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.maps.regions import opened
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.roots import sign_pattern
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.densities.blocks import Block
from jeffsym.densities.measure import Measure
from jeffsym.densities.propriety.routes import convergence
from jeffsym.errors import OutOfTimeError
from jeffsym.timing import timed

_SHARE = 0.1
_BOUNDED = (
    sp.sin,
    sp.cos,
    sp.atan,
    sp.asin,
    sp.acos,
    sp.tanh,
    sp.erf,
    sp.erfc,
    sp.sign,
    sp.Heaviside,
    Phi,
)


class Moment(Enum):
    FINITE = "finite"
    PLUS = "oo"
    MINUS = "-oo"
    UNDEFINED = "undefined"
    UNDECIDED = "undecided"


class Existence:
    """For one independent block of a proper measure."""

    def __init__(self, block: Block, measure: Measure) -> None:
        self.block, self.measure = block, measure
        self.region = opened(block.region, block.over)
        self._known: dict[tuple[sp.Expr, Region], bool | None] = {}

    def of(self, g: sp.Expr) -> Moment:
        if self.is_plainly_finite(g):
            return Moment.FINITE
        if side := self.side(g):
            part = self._is_finite(side * g, self.block.over)
            return _combined(*(part, True)[::side])
        if self._is_finite(g**2, self.block.over) or self._is_finite(abs(g), self.block.over):
            return Moment.FINITE
        found = _combined(self._part(g, 1), self._part(g, -1))
        if found is Moment.UNDECIDED and g.is_Add:
            terms = {self.of(term) for term in g.args} - {Moment.FINITE}
            if terms in (set(), {Moment.PLUS}, {Moment.MINUS}):
                return terms.pop() if terms else Moment.FINITE
        return found

    def side(self, g: sp.Expr) -> int:
        """1 or -1 if g is shown never to have the other sign, and else 0."""
        if g.is_Pow and g.exp.is_even:
            return 1
        return 1 if is_nonnegative(g, self.region) else -1 if is_nonnegative(-g, self.region) else 0

    def is_plainly_finite(self, g: sp.Expr) -> bool:
        return (
            is_bounded(g, self.region)
            or self._known.get((g**2, self.block.over)) is True
            or (_is_logarithmic(g, self.region) and self._has_room())
        )

    def _has_room(self) -> bool:
        """Whether some power above one of the proper kernel is integrable on a bounded region.

        So it is for rational powers of polynomials, by resolution of singularities. By Hölder's
        inequality, any power of the logarithm of a rational function then has a mean.
        """
        over = self.block.over
        powers = [factor.as_base_exp() for factor in sp.Mul.make_args(self.block.kernel)]
        return all(
            not d.discrete and d.bounded and d.low.is_polynomial() and d.high.is_polynomial()
            for d in over.values()
        ) and all(e.is_number and base.is_polynomial(*over) for base, e in powers)

    def square(self, g: sp.Expr) -> Moment:
        """Of g², which is finite if that of each term of g is."""
        found = self.of(g**2)
        if found is Moment.UNDECIDED and g.is_Add:
            terms = [self.square(term) for term in g.args]
            others = [term for term in terms if term is not Moment.FINITE]
            return others[0] if len(others) == 1 else found if others else Moment.FINITE
        return found

    def _part(self, g: sp.Expr, side: int) -> bool | None:
        """Whether the positive or the negative part has a finite mean."""
        over = self.block.over
        if len(g.free_symbols & set(over)) == 1:
            (x,) = g.free_symbols & set(over)
            fixed = over[x].free_symbols.isdisjoint(over) and not over[x].discrete
            pattern = sign_pattern(g, x, over[x], self.block.given) if fixed else None
            if pattern and not any(low.is_Float for low, _, _ in pattern):
                parts = [over + {x: Domain(a, b)} for a, b, here in pattern if here == side]
                answers = {self._is_finite(side * g, part) for part in parts}
                return False if False in answers else None if None in answers else True
        return self._is_finite(sp.Max(side * g, 0), over)

    def _is_finite(self, size: sp.Expr, over: Region) -> bool | None:
        if (size, over) not in self._known:
            answers = self._answers(size, over)
            self._known[size, over] = next((a for a in answers if a is not None), None)
        return self._known[size, over]

    def _answers(self, size: sp.Expr, over: Region) -> Iterator[bool | None]:
        measure, prior = self.measure, self.measure.prior
        if over == measure.params and prior and prior.source and prior.source[2].censored:
            # The model bounds a prior whose own formula tells little.
            yield _finite(replace(measure, kernel=measure.kernel * size, likelihood_bounded=False))
        else:
            short, values = self.block.abbreviated
            yield _finite(Measure(short.kernel * size, over, short.given))
            if values:
                yield _finite(Measure(self.block.kernel * size, over, self.block.given))
        if prior and measure.likelihood_bounded:
            yield _finite(Measure(prior.kernel * size, prior.params, prior.constants)) or None


def _finite(measure: Measure) -> bool | None:
    with suppress(OutOfTimeError), timed(_SHARE):
        verdict = convergence(measure).verdict
        return {Verdict.PROPER: True, Verdict.IMPROPER: False}.get(verdict)
    return None


def _combined(positive: bool | None, negative: bool | None) -> Moment:
    outcomes = {
        (True, True): Moment.FINITE,
        (False, True): Moment.PLUS,
        (True, False): Moment.MINUS,
        (False, False): Moment.UNDEFINED,
    }
    return (
        Moment.UNDECIDED if positive is None or negative is None else outcomes[positive, negative]
    )


def _is_logarithmic(expr: sp.Expr, region: Region) -> bool:
    """A polynomial in logarithms of rational functions."""
    if isinstance(expr, sp.log):
        return bool(expr.args[0].is_rational_function())
    if expr.is_Add or expr.is_Mul:
        return all(_is_logarithmic(arg, region) for arg in expr.args)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return _is_logarithmic(expr.base, region)
    return is_bounded(expr, region)


def is_bounded(expr: sp.Expr, region: Region) -> bool:
    """True only when shown."""
    if expr.is_number:
        return bool(expr.is_finite)
    if expr.is_Symbol:
        return is_bounded(region[expr].low, region) and is_bounded(region[expr].high, region)
    if isinstance(expr, _BOUNDED):
        return True
    if isinstance(expr, sp.Piecewise):
        return all(is_bounded(piece, region) for piece, _ in expr.args)
    if isinstance(expr, sp.exp):
        return is_bounded(expr.exp, region) or is_nonnegative(-expr.exp, region)
    if expr.is_Pow and expr.exp.is_negative:
        least, rest = expr.base.as_coeff_Add()
        return bool(expr.exp.is_number and least > 0) and is_nonnegative(rest, region)
    if expr.is_Pow and not expr.exp.is_nonnegative:
        return False
    parts = isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Abs | sp.Min | sp.Max)
    if parts and all(is_bounded(arg, region) for arg in expr.args):
        return True
    return is_nonnegative(1 - expr, region) and is_nonnegative(1 + expr, region)
