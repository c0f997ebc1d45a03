"""The Jacobian of the observables at a point, and the points that stand for a whole model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from random import Random
from typing import TypeVar

import sympy as sp
from flint import arb, fmpq, fmpz, nmod

from jeffsym.calculus.balls import precision
from jeffsym.calculus.region import Point
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.errors import UndecidedError
from jeffsym.identification import sampling
from jeffsym.identification.jets import BallJets, Gradient, Jets, NotRationalError, Number
from jeffsym.identification.nullspace import BallNullSpace, ImpreciseError, NullSpace
from jeffsym.identification.observables import Observables
from jeffsym.notation.names import listed
from jeffsym.timing import checkpoint

Answer = TypeVar("Answer")

_FIRST_BITS, _MOST_BITS = 384, 1 << 14
_QUADRATURE_TOLERANCE = 1e-7
_MOST_REGIONS = 64


@cache
def _prime(seed: int) -> int:
    start = Random(seed).getrandbits(61) | 1 << 61
    return next(n for n in count(start) if fmpz(n).is_probable_prime())


@dataclass
class Linearized:
    """The flat directions at a point, with the jets that differentiate other functions there."""

    space: NullSpace
    jets: Jets
    bits: int = 0
    """0 for exact arithmetic."""
    integrated: bool = False
    telling: list[sp.Expr] = field(default_factory=list)
    """The observables that raised the rank."""

    def gradient(self, expr: sp.Expr) -> Gradient:
        gradient = self.jets(expr)[1]
        if isinstance(self.jets, BallJets):
            if 2 * self.jets.span + 256 > self.bits and self.bits < _MOST_BITS:
                raise ImpreciseError
            if self.jets.integrated and isinstance(self.space, BallNullSpace):
                self.space.tolerance = arb(_QUADRATURE_TOLERANCE)
        return gradient


class Site:
    """A point of parameters and constants. A random one may be worked on modulo a prime."""

    def __init__(
        self, observables: Observables, point: Point, seed: int | None, most: int | None = None
    ) -> None:
        self.observables, self.point, self.seed = observables, point, seed
        self.most = len(observables.params) if most is None else most
        """A rank that cannot be exceeded, at which the work stops."""
        self._balls: Linearized | None = None

    @property
    def rank(self) -> int:
        return self.main.space.rank

    @property
    def main(self) -> Linearized:
        return self.asked(lambda linearized: linearized)

    def at_rank(self, point: Point) -> "Site":
        """A site that only needs to reach this one's rank, and so tries the same cells first."""
        observables = copy(self.observables)
        if observables.per_row and not observables.per_outcome:
            observables.per_row = tuple(dict.fromkeys([*self.main.telling, *observables.per_row]))
        return Site(observables, point, self.seed, self.rank)

    def is_flat(self, expr: sp.Expr) -> bool:
        """Whether `expr` stands still along every flat direction."""
        return self.asked(lambda at: at.space.annihilates(at.gradient(expr)))

    def pins(self, symbols: Sequence[sp.Symbol]) -> bool:
        """Whether each of these parameters, held known, removes one more flat direction."""

        def ask(at: Linearized) -> bool:
            space = copy(at.space)
            space.vectors = {free: dict(vector) for free, vector in space.vectors.items()}
            return all(space.absorb(at.gradient(symbol)) for symbol in symbols)

        return self.asked(ask)

    def asked(self, ask: Callable[[Linearized], Answer]) -> Answer:
        """Exactly where all is rational, and else in balls."""
        if self._exact:
            with suppress(NotRationalError, ZeroDivisionError):
                return ask(self._exact)
        return self.in_balls(ask)

    @cached_property
    def _exact(self) -> Linearized | None:
        if self.observables.per_outcome:
            return None
        prime = None if self.seed is None else _prime(self.seed % 4)

        def number(value: fmpq) -> Number:
            return value if prime is None else nmod(value.p, prime) / nmod(value.q, prime)

        params = self.observables.params
        whole = Linearized(
            NullSpace(len(params), number(fmpq(1))), Jets(self.point, params, number)
        )
        try:
            return self._filled(whole, lambda point: Jets(point, params, number))
        except (NotRationalError, ZeroDivisionError):
            return None

    def in_balls(self, ask: Callable[[Linearized], Answer]) -> Answer:
        """Ask at the lowest precision that leaves no doubt about what is zero."""
        bits, params = self._balls.bits if self._balls else _FIRST_BITS, self.observables.params
        while True:
            with precision(bits):
                try:
                    if self._balls is None or self._balls.bits < bits:
                        space = BallNullSpace(len(params), arb(2) ** -(bits // 2))
                        whole = Linearized(space, BallJets(self.point, params), bits)
                        self._balls = self._filled(whole, lambda point: BallJets(point, params))
                    return ask(self._balls)
                except ImpreciseError:
                    if bits >= _MOST_BITS or self._is_integrated():
                        raise self._undecided() from None
            bits = min(3 * bits, _MOST_BITS)

    def _is_integrated(self) -> bool:
        return any(isinstance(node, sp.Integral) for node in self.observables.nodes)

    def _undecided(self) -> UndecidedError:
        place = listed(f"{s} = {float(value):.4g}" for s, value in self.point.items())
        return UndecidedError(
            f"The derivatives at {place} do not exist, or are not known well enough to tell the "
            "rank. Choose a point inside the region at which the model is smooth."
        )

    def _filled(self, whole: Linearized, jets_at: Callable[[Point], Jets]) -> Linearized:
        space = whole.space
        for point, exprs in self.observables.looks(
            self.point, Random(f"outcomes {self.seed}"), lambda: space.rank
        ):
            same = len(point) == len(self.point)
            here = whole if same else Linearized(space, jets_at(point), whole.bits)
            for expr in exprs:
                if space.rank >= self.most:
                    return whole
                checkpoint()
                gradient = here.gradient(expr)
                if same or not _is_impossible(expr, here, self.observables):
                    whole.telling += [expr] * space.absorb(gradient)
                whole.integrated |= getattr(here.jets, "integrated", False)
        return whole


def _is_impossible(expr: sp.Expr, here: Linearized, observables: Observables) -> bool:
    """An outcome of probability zero has no score, and says nothing."""
    if expr not in observables.per_outcome[:1] or here.jets(expr)[0].is_finite():
        return False
    return bool(expr.xreplace(dict(here.jets.point)) in (sp.zoo, -sp.oo))


def generic_points(
    observables: Observables, borders: list[sp.Expr], given: Point, seed: int = 0
) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Endless random points. Whole constants, such as a number of trials, are made large."""
    random, likelihood = Random(seed), observables.likelihood
    region = observables.constants + likelihood.params
    for position in count():
        point = dict(observables.rows[0]) | dict(given)
        for symbol, domain in observables.constants.items():
            if domain.integer and not domain.values and symbol not in point:
                point = sampling.draw(region.only(domain.free_symbols), random, point)
                ends = sampling.ends_at(domain, point)
                large = max(ends.low, 0) + 2 * len(likelihood.params) + random.randint(3, 9)
                inside = ends.high - 1 if ends.high - ends.low > 1 else ends.high
                point[symbol] = sp.floor(min(large, inside))
        point = sampling.draw(region, random, point, borders, bool(borders) and position % 4 == 3)
        yield {symbol: point[symbol] for symbol in region}


def survey(
    observables: Observables, extra: list[sp.Expr], given: Point | None = None
) -> dict[sp.Basic, list[Site]]:
    """Sites for each region in which the model and the `extra` switches keep one form."""
    borders = observables.borders(extra)
    points = generic_points(observables, borders, given or {})
    found: dict[tuple[int, ...], list[Point]] = {}
    for _ in range(2 + 60 * min(len(borders), 6)):
        point = next(points)
        pattern = tuple(sampling.sign_at(border, point) for border in borders)
        found.setdefault(pattern, []).append(point)
    if borders and not given:
        _require_complete(observables, borders, list(found))
    changing = [i for i in range(len(borders)) if len({pattern[i] for pattern in found}) > 1]
    relation = {1: sp.Gt, 0: sp.Eq, -1: sp.Lt}
    return {
        sp.And(*(relation[pattern[i]](borders[i], 0) for i in changing)): _sites(
            observables, inside
        )
        for pattern, inside in sorted(found.items())
    }


def _sites(observables: Observables, points: list[Point]) -> list[Site]:
    """Full rank at one point is a proof. A lower rank is confirmed at a second."""
    sites = [Site(observables, points[0], 0)]
    if sites[0].rank < len(observables.params) and len(points) > 1:
        sites.append(Site(observables, points[1], 1))
    highest = max(site.rank for site in sites)
    return [site for site in sites if site.rank == highest]


def _require_complete(
    observables: Observables, borders: list[sp.Expr], patterns: list[tuple[int, ...]]
) -> None:
    if len(patterns) > _MOST_REGIONS:
        raise UndecidedError(
            f"The model has more than {_MOST_REGIONS} branches in its parameters. Narrow their "
            "domains, or ask for the rank at a point."
        )
    for i, border in enumerate(borders):
        seen = {pattern[i] for pattern in patterns}
        if len(seen) == 1 and not is_nonnegative(seen.pop() * border, observables.likelihood.given):
            raise UndecidedError(
                f"The model changes form where {border} = 0, and no point was found beyond that. "
                "Narrow the domains to one side of it."
            )
