"""Two points with one distribution: found in floats from many starts, then confirmed in balls."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, islice, repeat
from random import Random
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, arb_mat

from jeffsym.calculus import balls
from jeffsym.calculus.region import Domain, Point, Region
from jeffsym.errors import UndecidedError
from jeffsym.identification import sampling
from jeffsym.identification.jets import BallJets, FloatJets
from jeffsym.identification.observables import Look, Observables
from jeffsym.identification.sites import Site, generic_points
from jeffsym.timing import checkpoint, timed

Named = dict[str, sp.Expr]
Floats = Any

_ROUNDS, _STARTS, _STEPS = 5, 24, 120
_APART = 1e-2


def find_twins(observables: Observables, rank: int) -> tuple[Named, Named] | None:
    """Twins hold for every value of the constants, except those that bound the parameters."""
    params = observables.likelihood.params
    bounding = {symbol for domain in params.values() for symbol in domain.free_symbols}
    held = observables.constants.needed_for(bounding & observables.constants.keys())
    with suppress(UndecidedError), timed(0.25), np.errstate(all="ignore"):
        for seed in range(_ROUNDS):
            point = _round_point(held + params, Random(seed))
            for near in _Fit(observables, point, seed).solutions():
                if twin := _confirmed(observables, point, near, rank):
                    return _named(point), _named(twin)
    return None


def _named(point: Point) -> Named:
    return {symbol.name: value for symbol, value in point.items()}


def _round_point(region: Region, random: Random) -> dict[sp.Symbol, sp.Expr]:
    """Short values that differ, and are not each other's mirror images, as far as they can be."""
    point: dict[sp.Symbol, sp.Expr] = {}
    steps = 20 if len(region) <= 7 else 100
    unused: list[int] = []
    for symbol, declared in region.items():
        domain = sampling.ends_at(declared, point)
        unused = unused or random.sample(range(steps // 10, steps // 2), steps * 2 // 5)
        share = sp.Rational(random.choice((step := unused.pop(), steps - step)), steps)
        point[symbol] = domain.along(share)
    return point


def _looks(observables: Observables, point: Point, seed: int, draws: int) -> Iterator[Look]:
    """The observables at several values of the constants, and at many outcomes for each."""
    settings = generic_points(observables, [], point, seed)
    for setting in islice(settings, 1 if observables.constants.keys() <= point.keys() else 3):
        # Pretending to progress for `draws` outcomes keeps them coming.
        ticks = chain(range(draws), repeat(draws))
        yield from observables.looks(setting, Random(f"outcomes {seed}"), ticks.__next__)


class _Fit:
    """Levenberg and Marquardt's method from many starts at once, in unconstrained coordinates."""

    def __init__(self, observables: Observables, point: Point, seed: int) -> None:
        self.region, self.random = observables.likelihood.params, np.random.default_rng(seed)
        self.fixed = {symbol: float(value) for symbol, value in point.items()}
        self.size = len(self.region)
        self.origin = np.array([self.fixed[symbol] for symbol in self.region])
        grouped: dict[tuple[sp.Expr, ...], list[Point]] = {}
        for look, exprs in _looks(observables, point, seed, 4 * self.size):
            grouped.setdefault(exprs, []).append(look)
            if len(grouped[exprs]) > 40 * self.size:
                break
        self.batches = [(exprs, self._columns(looks)) for exprs, looks in grouped.items()]
        self.goal, slopes = (each[0] for each in self._observed(self.origin[None]))
        self.weights = np.nan_to_num(1 / (np.linalg.norm(slopes, axis=1) + 1e-6))
        self.used = np.isfinite(self.goal) & (self.weights > 0)

    def _columns(self, looks: list[Point]) -> dict[sp.Symbol, Floats]:
        chosen = [looks[i] for i in self.random.permutation(len(looks))[: 4 * self.size + 12]]
        return {s: np.array([float(look[s]) for look in chosen]) for s in chosen[0]}

    def _observed(self, points: Floats) -> tuple[Floats, Floats]:
        values, slopes = [], []
        moved = {symbol: points[:, [i]] for i, symbol in enumerate(self.region)}
        for exprs, columns in self.batches:
            shape = (len(points), len(next(iter(columns.values()))))
            found = FloatJets(columns | moved, self.region.symbols).stacked(exprs, shape)
            values.append(found[0].reshape(len(points), -1))
            slopes.append(found[1].reshape(len(points), -1, self.size))
        return np.concatenate(values, axis=1), np.concatenate(slopes, axis=1)

    def _placed(self, free: Floats) -> Floats:
        values: dict[sp.Symbol, Floats] = dict(self.fixed)
        for i, (symbol, domain) in enumerate(self.region.items()):
            low, high = _ends(domain, values)
            if low is not None and high is not None:
                values[symbol] = low + (high - low) / (1 + np.exp(-free[..., i]))
            elif low is not None or high is not None:
                reach = np.exp(free[..., i])
                values[symbol] = low + reach if high is None else high - reach
            else:
                values[symbol] = free[..., i]
        return np.stack([values[symbol] for symbol in self.region], axis=-1)

    def _freed(self, values: dict[sp.Symbol, float]) -> list[float]:
        """The inverse of `_placed`. It is not a number outside the region."""
        free = []
        for symbol, domain in self.region.items():
            (low, high), value = _ends(domain, values), values[symbol]
            above = 0 if low is None else np.log(value - low)
            below = 0 if high is None else np.log(high - value)
            bounded = low is not None and high is not None
            free.append(above - below if bounded else value if low is high else above + below)
        return free

    def _starts(self) -> Floats:
        """Random points, and the origin with labels that look like a mixture's exchanged."""
        spreads = self.random.choice((1, 2), (_STARTS, 1))
        exchanged = [
            self._freed(self.fixed | {a: self.fixed[b] for a, b in swap.items()})
            for swap in islice(_relabelings(self.region.symbols), _STARTS // 2)
        ]
        return np.vstack([*exchanged, self.random.normal(size=(_STARTS, self.size)) * spreads])

    def _misfit(self, free: Floats) -> tuple[Floats, Floats, Floats]:
        points, nudge = self._placed(free), 1e-6
        stretch = (
            self._placed(free[:, None] + nudge * np.eye(self.size)) - points[:, None]
        ) / nudge
        values, slopes = self._observed(points)
        errors = ((values - self.goal) * self.weights)[:, self.used]
        slopes = (slopes * self.weights[:, None])[:, self.used] @ stretch.transpose(0, 2, 1)
        cost = np.where(np.isfinite(slopes).all(axis=(1, 2)), (errors**2).sum(axis=1), np.nan)
        return np.nan_to_num(cost, nan=np.inf), np.nan_to_num(errors), np.nan_to_num(slopes)

    def solutions(self) -> Iterator[Floats]:
        """Points away from the origin that seem to have its distribution."""
        free = self._starts()
        damping, (cost, errors, slopes) = np.ones(len(free)), self._misfit(free)
        active = np.isfinite(cost)
        for _ in range(_STEPS):
            checkpoint()
            solved = active & (cost < 1e-22)
            points = self._placed(free[solved])
            yield from points[(abs(points - self.origin) > _APART).any(axis=1)]
            active &= ~solved & (damping < 1e8)
            if not (rows := np.flatnonzero(active)).size:
                return
            trial = free[rows] - _damped_step(slopes[rows], errors[rows], damping[rows])
            found = self._misfit(trial)
            better = found[0] < cost[rows]
            for held, new in zip((free, cost, errors, slopes), (trial, *found), strict=True):
                held[rows[better]] = new[better]
            damping[rows] *= np.where(better, 0.25, 5)


def _ends(domain: Domain, values: dict[sp.Symbol, Floats]) -> list[Floats]:
    """None for an infinite one."""
    return [FloatJets(values, ())(e)[0] if e.is_finite else None for e in (domain.low, domain.high)]


def _relabelings(symbols: tuple[sp.Symbol, ...]) -> Iterator[dict[sp.Symbol, sp.Symbol]]:
    """Exchanges of two last letters among the names, or of two first ones."""
    for place in (-1, 0):
        labeled: dict[str, dict[str, sp.Symbol]] = {}
        for symbol in symbols:
            rest = symbol.name[:-1] if place else symbol.name[1:]
            labeled.setdefault(symbol.name[place], {})[rest] = symbol
        for a, b in combinations(labeled.values(), 2):
            pairs = {a[rest]: b[rest] for rest in a if rest in b}
            if len(pairs) > 1:
                yield pairs | {right: left for left, right in pairs.items()}


def _damped_step(slopes: Floats, errors: Floats, damping: Floats) -> Floats:
    left, sizes, right = np.linalg.svd(np.clip(slopes, -1e100, 1e100), full_matrices=False)
    gains = sizes / (sizes**2 + damping[:, None] * 1e-2 + 1e-24)
    step = np.einsum("skp,sk->sp", right, gains * np.einsum("smk,sm->sk", left, errors))
    return step / np.maximum(1, abs(step).max(axis=1, keepdims=True) / 1.5)


def _confirmed(observables: Observables, point: Point, near: Floats, rank: int) -> Point | None:
    """The twin in exact numbers where it is rational, once Newton's method has closed the gap."""
    params = observables.params
    start = {**point, **{s: sp.Rational(float(v)) for s, v in zip(params, near, strict=True)}}
    site = Site(observables, next(generic_points(observables, [], start)), 0, rank)
    bits, flat = site.in_balls(lambda at: (at.bits, list(at.space.vectors)))
    if rank == len(params) or len(flat) > len(params) - rank:
        flat = []
    start |= {params[i]: sp.Rational(round(100 * near[i]), 100) for i in flat}
    looks = list(_looks(observables, point, _ROUNDS, 2 * len(params)))
    if observables.switches:
        looks += _looks(observables, start, _ROUNDS, len(params))
    with balls.precision(bits):
        twin = _polished(
            looks, point, start, params, [s for i, s in enumerate(params) if i not in flat], bits
        )
    if twin is None or all(abs(twin[s] - point[s]) < _APART / 2 for s in params):
        return None
    region = observables.likelihood.params
    return (
        twin if all(d.subs(twin).condition(twin[s]) is sp.true for s, d in region.items()) else None
    )


def _polished(
    looks: list[Look],
    point: Point,
    start: Point,
    params: tuple[sp.Symbol, ...],
    free: list[sp.Symbol],
    bits: int,
) -> Point | None:
    def jets(values: Point, varied: list[sp.Symbol]) -> list[Any]:
        walks = ((BallJets({**look, **values}, varied), exprs) for look, exprs in looks)
        return [walk(expr) for walk, exprs in walks for expr in exprs]

    goals = [value for value, _ in jets({s: point[s] for s in params}, [])]
    values = {symbol: balls.enclose(start[symbol], {}) for symbol in params}
    previous = arb(1)
    for _ in range(bits.bit_length() + 4):
        checkpoint()
        pairs = [
            (v - g, row)
            for (v, row), g in zip(jets(values, free), goals, strict=True)
            if v.is_finite() or g.is_finite()
        ]
        gap = sum((abs(error) for error, _ in pairs), arb(0))
        if gap < arb(2) ** -(3 * bits // 4):
            return {**point, **{s: _number(values[s]) if s in free else start[s] for s in params}}
        if not gap < previous:
            return None
        previous = gap
        slopes = arb_mat([[row.get(i, 0) for i in range(len(free))] for _, row in pairs])
        errors = arb_mat([[error] for error, _ in pairs])
        try:
            step = (slopes.transpose() * slopes).solve(slopes.transpose() * errors)
        except ZeroDivisionError:
            return None
        values |= {symbol: (values[symbol] - step[i, 0]).mid() for i, symbol in enumerate(free)}
    return None


def _number(value: arb) -> sp.Expr:
    exact = value.mid().fmpq()
    whole = Fraction(int(exact.p), int(exact.q))
    short = whole.limit_denominator(10**18)
    return sp.Rational(short) if abs(short - whole) < 1e-60 else balls.to_number(value, 30)
