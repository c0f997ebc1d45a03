"""Conjunctions of sign conditions on irreducible polynomials, and their case distinctions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from flint import fmpq

from jeffsym.identification.sets.ring import Factor, Poly, Ratio, Ring, dense_size, substituted
from jeffsym.timing import checkpoint

Signs = int
"""A set of signs, as bits."""

NEGATIVE, ZERO, POSITIVE = EACH = (1, 2, 4)
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7
LOWER, UPPER = -1, 1
Condition = tuple[Poly, Signs]

_LARGEST_EXPANSION = 5000


def sign_of(number: fmpq | int) -> Signs:
    return POSITIVE if number > 0 else NEGATIVE if number < 0 else ZERO


def flipped(signs: Signs) -> Signs:
    return signs & ZERO | (signs & NEGATIVE) << 2 | (signs & POSITIVE) >> 2


def times(a: Signs, b: Signs) -> Signs:
    zero = ZERO if a & ZERO and b else 0
    return zero | (b if a & POSITIVE else 0) | (flipped(b) if a & NEGATIVE else 0)


def raised(signs: Signs, power: int) -> Signs:
    return signs if power % 2 else signs & ZERO | (POSITIVE if signs & NONZERO else 0)


class Span(NamedTuple):
    """What is known of one variable. An end of None is infinite."""

    low: fmpq | None = None
    high: fmpq | None = None
    low_open: bool = True
    high_open: bool = True

    def narrowed(self, root: fmpq, signs: Signs) -> "Span":
        """Given the signs of x - root."""
        span, strict = self, not signs & ZERO
        if not signs & NEGATIVE and (self.low is None or (root, strict) > self[::2]):
            span = span._replace(low=root, low_open=strict)
        if not signs & POSITIVE and (self.high is None or (root, not strict) < self._upper):
            span = span._replace(high=root, high_open=strict)
        return span

    @property
    def _upper(self) -> tuple[fmpq | None, bool]:
        return self.high, not self.high_open


@dataclass
class Setting:
    """What all the systems of one problem share."""

    ring: Ring
    given_signs: Callable[[Factor], Signs] = lambda _: ANY
    """The signs that a polynomial in the givens and the original unknowns can have."""
    coincidences: list[Factor] = field(default_factory=list)
    """Polynomials in the givens whose vanishing was set aside as a special case."""
    given_spans: dict[int, Span] = field(default_factory=dict)
    _seen: dict[tuple[Factor, tuple[Span, ...]], Signs] = field(default_factory=dict)

    def signs_on(self, factor: Factor, spans: tuple[Span, ...]) -> Signs:
        if (factor, spans) not in self._seen:
            method = _linear_signs if factor.linear else _bernstein_signs
            self._seen[factor, spans] = method(factor, spans, self.ring)
        return self._seen[factor, spans]


def _linear_signs(factor: Factor, spans: tuple[Span, ...], ring: Ring) -> Signs:
    offset = factor.poly[(0,) * len(ring.gens)]
    slopes = [factor.poly.derivative(x).leading_coefficient() for x in factor.variables]
    signs = ANY
    for side, beyond in ((1, NEGATIVE), (-1, POSITIVE)):
        ends = [span[0 if side * k > 0 else 1 :: 2] for k, span in zip(slopes, spans, strict=True)]
        if all(end is not None for end, _ in ends):
            least = side * (offset + sum(k * e[0] for k, e in zip(slopes, ends, strict=True)))
            if least >= 0:
                signs &= ~beyond & ~(ZERO if least > 0 or any(e[1] for e in ends) else 0)
    return signs


def _bernstein_signs(factor: Factor, spans: tuple[Span, ...], ring: Ring) -> Signs:
    """Map each variable onto (0, oo). If the coefficients then agree in sign, that is the sign."""
    size, poly = dense_size(factor.degrees), factor.poly
    if size > _LARGEST_EXPANSION:
        return ANY
    interior = True
    for x, span in zip(factor.variables, spans, strict=True):
        gen = ring.gens[x]
        if span.low is not None and span.high is not None:
            poly = substituted(poly, x, (span.low + span.high * gen, 1 + gen))
        elif span.low is not None or span.high is not None:
            value = span.low + gen if span.high is None else span.high - gen
            poly = substituted(poly, x, (value, ring.one))
        elif any(powers[x] % 2 for powers in poly.monoms()):
            return ANY
        interior &= span.low_open and span.high_open and span[:2] != (None, None)
    signs = {sign_of(coefficient) for coefficient in poly.coeffs()}
    if len(signs) != 1:
        return ANY
    return signs.pop() | (0 if interior or len(poly) == size else ZERO)


@dataclass(frozen=True)
class System:
    """The points where each factor has one of its signs, with the target on them."""

    setting: Setting
    target: Ratio
    signs: dict[Factor, Signs] = field(default_factory=dict)
    sides: tuple[int, ...] = (LOWER, UPPER)
    """The extremes of the target that this system stands for."""
    renamed: bool = False
    """Some unknown no longer means what it meant at first."""

    @property
    def ring(self) -> Ring:
        return self.setting.ring

    @cached_property
    def spans(self) -> dict[int, Span]:
        spans = dict(self.setting.given_spans)
        for factor, signs in self.signs.items():
            if factor.linear and len(factor.variables) == 1:
                (x,) = factor.variables
                spans[x] = spans.get(x, Span()).narrowed(_root(factor), signs)
        return spans

    @cached_property
    def aimed_at(self) -> tuple[int, ...]:
        """The unknowns in the target."""
        return self.ring.unknowns(*self.target)

    @cached_property
    def unknowns(self) -> list[int]:
        return sorted({*self.aimed_at, *(x for factor in self.signs for x in factor.unknowns)})

    @property
    def equations(self) -> list[Factor]:
        return [f for f, signs in self.signs.items() if signs == ZERO and f.unknowns]

    def holding(self, x: int) -> dict[Factor, Signs]:
        return {factor: signs for factor, signs in self.signs.items() if factor.degrees[x]}

    def without(self, factors: Iterable[Factor]) -> "System":
        gone = set(factors)
        return replace(self, signs={f: s for f, s in self.signs.items() if f not in gone})

    def _by_spans(self, factor: Factor) -> Signs:
        spans = tuple(self.spans.get(x, Span()) for x in factor.variables)
        return self.setting.signs_on(factor, spans)

    def _possible(self, factor: Factor, thoroughly: bool = False) -> Signs:
        signs = self.signs.get(factor, ANY) & self._by_spans(factor)
        if (factor.unknowns and (self.renamed or not thoroughly)) or signs in (
            0,
            NEGATIVE,
            POSITIVE,
        ):
            return signs
        return signs & self.setting.given_signs(factor)

    def possible(self, poly: Poly, thoroughly: bool = False) -> Signs:
        """A set that holds every sign of `poly` on this system."""
        sign, factors = self.ring.factor(poly)
        signs = sign_of(sign)
        for factor, power in factors:
            signs = times(signs, raised(self._possible(factor, thoroughly), power))
        return signs

    def cornered(self, equation: Factor) -> list[Condition]:
        """A linear equation that only a corner of the spans satisfies, as that corner."""
        signs = self._by_spans(equation)
        if not equation.linear or len(equation.variables) < 2 or signs & NONZERO == NONZERO:
            return []
        corner = []
        for x in equation.variables:
            rising = (equation.poly.derivative(x).leading_coefficient() > 0) == bool(
                signs & POSITIVE
            )
            corner.append((self.ring.gens[x] - self.spans[x][0 if rising else 1], ZERO))
        return corner

    def pruned(self) -> "System | None":
        """Without the conditions that the spans imply; None if they contradict one."""
        kept = {}
        for factor, signs in self.signs.items():
            possible = self._by_spans(factor)
            if not possible & signs:
                return None
            alone = factor.linear and len(factor.variables) == 1
            an_end = alone and _root(factor) in self.spans[factor.variables[0]][:2]
            if possible & ~signs or an_end or signs == ZERO:
                kept[factor] = signs & possible if factor.unknowns else signs
        return replace(self, signs=kept)

    def where(self, *conditions: Condition) -> list["System"]:
        """Disjoint systems whose union is the part of this one where the conditions hold."""
        factored = [(*self.ring.factor(poly), signs) for poly, signs in conditions]
        systems = [self]
        for sign, factors, signs in sorted(factored, key=lambda each: len(each[1])):
            checkpoint()
            systems = [
                part for each in systems for part in each._cases(sign_of(sign), factors, signs)
            ]
        return systems

    def split_by(self, poly: Poly) -> list["System"]:
        """Into systems on each of which `poly` has one sign."""
        return [part for sign in EACH for part in self.where((poly, sign))]

    def _cases(
        self, sign: Signs, factors: list[tuple[Factor, int]], wanted: Signs
    ) -> Iterator["System"]:
        unsettled, overall = [], sign
        for factor, power in factors:
            possible = self._possible(factor)
            overall = times(overall, raised(possible, power))
            if raised(possible, power) in EACH:
                sign = times(sign, raised(possible, power))
            else:
                unsettled.append((factor, power, possible))
        if not overall & wanted:
            return
        if not overall & ~wanted:
            yield self
            return
        (factor, power, possible), *others = unsettled
        if others:
            rest = [(other, its_power) for other, its_power, _ in others]
            for case in (case for case in EACH if case & possible):
                signed = times(sign, raised(case, power))
                for part in self._with(factor, case):
                    yield from part._cases(signed, rest, wanted)
            return
        kept = possible & sum(case for case in EACH if times(sign, raised(case, power)) & wanted)
        for case in (NEGATIVE, POSITIVE) if kept == NONZERO else (kept,):
            yield from self._with(factor, case)

    def _with(self, factor: Factor, signs: Signs) -> Iterator["System"]:
        if signs == ZERO and not factor.unknowns:
            self.setting.coincidences.append(factor)
        else:
            yield replace(self, signs={**self.signs, factor: signs})


def _root(factor: Factor) -> fmpq:
    """That of a monic linear polynomial in one variable."""
    return -factor.poly[(0,) * len(factor.degrees)]
