"""The simplest identified functions of the parameters.

Candidates come from the model's own subexpressions, and from fitting linear forms, products and
polynomials to the flat directions at many points. Floats only propose; each candidate is checked.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from itertools import chain, combinations_with_replacement, islice, tee
from random import Random
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.errors import OutOfTimeError
from jeffsym.identification import sampling
from jeffsym.identification.jets import FloatJets
from jeffsym.identification.sets.ring import Ring, StuckError
from jeffsym.identification.sites import Linearized, Site, generic_points
from jeffsym.timing import checkpoint, timed

_SHORT = 12
"""Nodes in an expression that is simple enough to end the search."""
_MOST_FUNCTIONS, _MOST_SITES, _MOST_ROWS = 700, 160, 60


def simplest_combinations(
    sites: list[Site], moving: tuple[sp.Symbol, ...]
) -> tuple[sp.Expr, ...] | None:
    rank = max(site.rank for site in sites)
    search = _Search(sites, moving, rank)
    pool: list[sp.Expr] = [symbol for symbol in search.params if symbol not in moving]
    if len(pool) == rank:
        return tuple(pool)
    chosen: list[sp.Expr] = []
    for stage in (search.simple, search.written, search.reduced, *search.polynomial_stages()):
        with suppress(OutOfTimeError), timed(0.15):
            chosen = search.choose([*chosen, *pool, *stage()])
        if len(chosen) == rank and all(search.size(each) <= _SHORT for each in chosen):
            break
    if len(chosen) < rank:
        chosen = search.choose([*chosen, *pool, *search.observed()])
    spanning = all(len(independent(site, chosen)) == rank for site in sites if site.rank == rank)
    return tuple(chosen) if spanning else None


def independent(site: Site, exprs: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Those whose gradients add something to the ones before, up to the site's rank."""
    (remembered,) = tee(exprs, 1)

    def ask(at: Linearized) -> list[sp.Expr]:
        span = at.space.fresh()
        return list(islice((e for e in copy(remembered) if span.absorb(at.gradient(e))), site.rank))

    return site.asked(ask)


class _Search:
    def __init__(self, sites: list[Site], moving: tuple[sp.Symbol, ...], rank: int) -> None:
        self.sites, self.moving, self.rank = sites, moving, rank
        self.observables = observables = sites[0].observables
        self.params = observables.params
        self.best = max(sites, key=lambda site: site.rank)
        self._points = generic_points(observables, observables.borders([]), {}, seed=1)
        self._flat: list[tuple[dict[sp.Symbol, float], Any]] = []
        self._sizes: dict[sp.Basic, int] = {}

    def size(self, expr: sp.Basic) -> int:
        if expr not in self._sizes:
            sign = expr.is_Mul and expr.args[0] == -1 and len(expr.args) == 2
            self._sizes[expr] = sum(map(self.size, expr.args)) + (-1 if sign else 1)
        return self._sizes[expr]

    def choose(self, candidates: list[sp.Expr]) -> list[sp.Expr]:
        order = {symbol: i for i, symbol in enumerate(self.params)}
        ranked = sorted(dict.fromkeys(candidates), key=lambda e: (self.size(e), order.get(e, 0)))
        return independent(self.best, filter(self._is_identified, ranked))

    def _is_identified(self, expr: sp.Expr) -> bool:
        checkpoint()
        if expr.is_Symbol:
            return expr not in self.moving
        return all(site.is_flat(expr) for site in self.sites)

    def simple(self) -> list[sp.Expr]:
        """Linear forms in the parameters, and products of powers of them and of short sums."""
        forms = [_weighted(self.moving, weights) for weights in self._invariants(self.moving)]
        sums = self._short_sums()
        bases = [*self.moving, *sorted(sums, key=self.size)[: len(self.moving) + 8]]
        for powers in self._invariants([sp.log(base, evaluate=False) for base in bases]):
            forms.append(sp.Mul(*(b**k for b, k in zip(bases, powers, strict=True))))
        return forms

    def _short_sums(self) -> list[sp.Expr]:
        """The model's sums of two terms that hold a moving parameter and no data."""
        known = self.best.point.keys()
        return [
            node
            for node in self.observables.nodes
            if node.is_Add and len(node.args) == 2
            if (symbols := node.free_symbols) <= known and not symbols.isdisjoint(self.moving)
        ]

    def written(self) -> list[sp.Expr]:
        """The model's subexpressions, without their data and with each row's constants."""
        data, found = self.observables.data.symbols, []
        for node in self.observables.nodes:
            checkpoint()
            if isinstance(node, sp.Expr) and node.args and node.has(*self.moving):
                part = node.as_independent(*data, as_Add=node.is_Add)[0] if data else node
                found += [part, part.as_independent(*self.moving, as_Add=part.is_Add)[1]]
        return self._for_rows(_bare(e) for e in found if e.has(*self.moving))

    def _for_rows(self, exprs: Iterable[sp.Expr]) -> list[sp.Expr]:
        known, rows = self.observables.likelihood.given.keys(), self.observables.rows[:_MOST_ROWS]
        free = [expr for expr in dict.fromkeys(exprs) if expr.free_symbols <= known]
        return [_bare(expr.xreplace(dict(row))) for expr in free for row in rows]

    def reduced(self) -> list[sp.Expr]:
        """Sums of cells in which the high powers cancel, such as margins and moments."""
        ring = Ring(self.params, self.observables.likelihood.constants.symbols)
        try:
            ratios = [ring.ratio(cell) for cell in self.observables.per_row]
        except StuckError:
            return []
        polys = [top for top, bottom in ratios if bottom.is_constant()]
        return self._for_rows(ring.expr(poly) for poly in ring.row_reduced([*polys, ring.one]))

    def polynomial_stages(self) -> Iterator[Any]:
        everything = (*self.params, *self.observables.constants)
        for degree, symbols in (
            (2, self.moving),
            (3, self.moving),
            (2, everything),
            (3, everything),
        ):
            yield lambda degree=degree, symbols=symbols: self._polynomials(degree, symbols)

    def _polynomials(self, degree: int, symbols: Sequence[sp.Symbol]) -> list[sp.Expr]:
        chosen = chain(*(combinations_with_replacement(symbols, d) for d in range(1, degree + 1)))
        useful = (each for each in chosen if not set(each).isdisjoint(self.moving))
        listed = list(islice(useful, _MOST_FUNCTIONS + 1))
        if len(listed) > min(_MOST_FUNCTIONS, _MOST_SITES * (len(self.params) - self.rank)):
            return []
        monomials = [sp.Mul(*each) for each in listed]
        return [_weighted(monomials, weights) for weights in self._invariants(monomials)]

    def observed(self) -> list[sp.Expr]:
        """The observables themselves, at short values of the data. They always suffice."""
        observables, random, found = self.observables, Random("outcomes"), []
        for row in observables.rows[:_MOST_ROWS]:
            found += [expr.xreplace(dict(row)) for expr in observables.per_row]
            for _ in range(2 * self.rank + 6 if observables.per_outcome else 0):
                point = sampling.draw(observables.data, random, {**self.best.point, **row})
                outcome = {s: _short(point[s]) for s in observables.data} | dict(row)
                found += [expr.xreplace(outcome) for expr in observables.per_outcome]
        return [_bare(expr) for expr in found if not expr.has(sp.zoo, sp.nan, sp.I)]

    def _invariants(self, functions: Sequence[sp.Expr]) -> list[list[int]]:
        """Sparse whole weights for which the sum of the functions seems to be flat."""
        while (
            sum(len(vectors) for _, vectors in self._flat) < len(functions) + 3
            or len(self._flat) < 3
        ):
            point = next(self._points)
            vectors = self.best.at_rank(point).in_balls(_float_vectors)
            self._flat.append(({s: float(value) for s, value in point.items()}, vectors))
        points = {s: np.array([point[s] for point, _ in self._flat]) for s in self._flat[0][0]}
        with np.errstate(all="ignore"):
            slopes = FloatJets(points, self.params).stacked(functions, (len(self._flat),))[1]
        table = np.vstack([v @ s.T for (_, v), s in zip(self._flat, slopes, strict=True)])
        return _sparse_null_vectors(table[np.isfinite(table).all(axis=1)])


def _float_vectors(at: Linearized) -> Any:
    vectors = np.zeros((len(at.space.vectors), at.space.size))
    for row, vector in enumerate(at.space.vectors.values()):
        largest = max((abs(entry.mid()) for entry in vector.values()), default=arb(1))
        for column, entry in vector.items():
            vectors[row, column] = float(entry / largest)
    return vectors


def _sparse_null_vectors(table: Any) -> list[list[int]]:
    """Each column that depends on the ones before it gives one."""
    table = table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-9)
    basis, kept, found = np.zeros((len(table), 0)), [], []
    for j, column in enumerate(table.T):
        checkpoint()
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > 1e-9 * np.linalg.norm(column) + 1e-13:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(j)
            continue
        weights = np.zeros(table.shape[1])
        weights[kept], weights[j] = -np.linalg.lstsq(table[:, kept], column)[0], 1
        fractions = [Fraction(w).limit_denominator(2000) if abs(w) > 1e-7 else 0 for w in weights]
        if np.allclose(np.array(fractions, dtype=float), weights, rtol=0, atol=1e-7):
            found.append(np.array(fractions, dtype=object))
    return [_whole(vector) for vector in _thinned(found)]


def _thinned(vectors: list[Any]) -> list[Any]:
    """Subtract one vector from another wherever that leaves fewer terms."""
    for i, j in zip(*np.tril_indices(len(vectors), -1), strict=True):
        checkpoint()
        a, b = vectors[i], vectors[j]
        if (shared := np.flatnonzero((a != 0) & (b != 0))).size:
            ratios = dict.fromkeys(a[shared] / b[shared])
            vectors[i] = min([a, *(a - k * b for k in ratios)], key=np.count_nonzero)
    return vectors


def _whole(vector: Any) -> list[int]:
    scale = sp.ilcm(1, 1, *(entry.denominator for entry in vector))
    lean = sum(np.sign(entry) for entry in vector) or next(entry for entry in vector if entry)
    return [int(entry * scale) * (1 if lean > 0 else -1) for entry in vector]


def _weighted(functions: Sequence[sp.Expr], weights: list[int]) -> sp.Expr:
    return sp.Add(*(k * f for k, f in zip(weights, functions, strict=True) if k))


def _short(value: sp.Expr) -> sp.Expr:
    return value if value.is_Integer else sp.Rational(2 * sp.floor(4 * value) + 1, 8)


def _bare(expr: sp.Expr) -> sp.Expr:
    """Without a number that is only added to it or multiplies it."""
    expr = expr.as_coeff_Add()[1].as_coeff_Mul()[1]
    if expr.is_Add:
        expr = expr.as_coeff_Add()[1].primitive()[1]
    return -expr if expr.could_extract_minus_sign() else expr
