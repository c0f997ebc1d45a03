"""Sums of statistics over observed rows: exact where that stays short, else to 15 digits."""

from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import product
from math import fsum, lcm, prod
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from jeffsym.calculus import arrays, balls
from jeffsym.calculus.region import Point
from jeffsym.calculus.rows import Column, Rows, chunks
from jeffsym.errors import DataError
from jeffsym.notation.growth import digits
from jeffsym.report.text import plain
from jeffsym.timing import checkpoint

HANDFUL = 8
"""A term that does not reduce is written out for at most this many distinct rows."""
_MOST_EXACT_ROWS = 30
_LARGEST_EXACT_FACTORIAL = 300
_LONGEST_PRODUCT = 40
_GLANCE = 1000
_MOST_CENTERED_FACTORS = 4
_SLOW_INTEGERS_UP_TO = 50_000
_COUNT = sp.Symbol("count", integer=True, positive=True, row=True)
Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]


class Group(NamedTuple):
    """Rows, each standing for `counts` equal ones if that is given."""

    columns: dict[sp.Symbol, Column]
    counts: NDArray[np.int64] | None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).floats)

    @property
    def floats(self) -> dict[sp.Symbol, Floats]:
        return {symbol: column.floats for symbol, column in self.columns.items()}

    def only(self, kept: NDArray[np.bool_]) -> "Group":
        positions = np.flatnonzero(kept)
        columns = {symbol: column.take(positions) for symbol, column in self.columns.items()}
        return Group(columns, None if self.counts is None else self.counts[positions])

    def exact(self) -> Iterable[tuple[int, dict[sp.Symbol, sp.Expr]]]:
        for at in range(len(self)):
            checkpoint()
            count = 1 if self.counts is None else int(self.counts[at])
            yield count, {symbol: column.value(at) for symbol, column in self.columns.items()}


def decimal(value: float, places: int = 15) -> sp.Rational:
    return sp.Rational(f"{value:.{places}g}")


class Totals:
    """`shared` holds the names that have one value in all rows."""

    def __init__(self, columns: Mapping[sp.Symbol, Column], length: int, shared: Point) -> None:
        self.columns, self.length, self.shared = dict(columns), length, dict(shared)
        self.rounded = False
        self.found: dict[sp.Expr, sp.Expr] = {}
        self._groups: dict[tuple[sp.Symbol, ...], Group] = {}
        self._scaled: dict[sp.Symbol, tuple[Integers, int, int] | None] = {}
        self._centered: dict[tuple[Any, ...], tuple[sp.Expr, Floats]] = {}

    def total(self, statistic: sp.Expr) -> sp.Expr:
        number, rest = statistic.as_coeff_Mul()
        if rest not in self.found:
            self.found[rest] = self._total(rest)
        return number * self.found[rest]

    def _total(self, statistic: sp.Expr) -> sp.Expr:
        if statistic.is_number:
            return self.length * statistic
        if statistic.is_polynomial():
            terms = sp.Add.make_args(sp.expand(statistic.xreplace(self.shared)))
            sums = [self._monomial(term) for term in terms]
            if None not in sums:
                return sp.Add(*sums)
        if statistic.is_Add:
            return sp.Add(*map(self.total, statistic.args))
        group = self._nonzero(statistic, statistic)
        if len(group) <= _MOST_EXACT_ROWS:
            return self._exactly(statistic, group)
        return self._in_floats(statistic, group)

    def row_sum(self, statistic: sp.Expr, mixed: sp.Expr) -> sp.Expr:
        """The sum of statistic · mixed over the rows, where `mixed` holds parameters too."""
        summand = statistic * mixed
        group = self._nonzero(statistic, summand)
        if len(group) <= HANDFUL:
            return sp.Add(*(count * summand.xreplace(row) for count, row in group.exact()))
        columns = group.columns
        constant = {s: c.value(0) for s, c in columns.items() if np.ptp(c.floats) == 0}
        summand = summand.xreplace(constant)
        if group.counts is not None:
            columns, summand = columns | {_COUNT: Column("count", group.counts)}, _COUNT * summand
        return Rows(tuple(columns.items())).total(summand)

    def group(self, expr: sp.Basic) -> Group:
        """The rows of the columns in `expr`, with equal rows merged where many are equal."""
        symbols = tuple(symbol for symbol in self.columns if expr.has(symbol))
        if not symbols:
            return Group({_COUNT: Column("count", [1])}, np.array([self.length]))
        if symbols not in self._groups:
            self._groups[symbols] = _merged({symbol: self.columns[symbol] for symbol in symbols})
        return self._groups[symbols]

    def _nonzero(self, statistic: sp.Expr, summand: sp.Expr) -> Group:
        """The rows in which no simple factor is zero, so that 0 · log(0) counts as zero."""
        group = self.group(summand)
        switches = [
            factor
            for factor in sp.Mul.make_args(statistic)
            if factor != 1 and (factor.is_polynomial() or isinstance(factor, sp.Piecewise))
        ]
        if not switches or (len(group) > HANDFUL and summand.is_polynomial()):
            return group
        values = arrays.evaluate(sp.Mul(*switches), group.floats | self.shared)
        kept = np.broadcast_to(values != 0, len(group))
        return group if kept.all() else group.only(kept)

    def _monomial(self, term: sp.Expr) -> sp.Expr | None:
        """The exact sum of a product of columns, in scaled integers."""
        number, rest = term.as_independent(*self.columns, as_Add=False)
        if rest.is_number:
            return self.length * term
        powers = rest.as_powers_dict()
        if len(powers) == 1 and (tally := self.columns[next(iter(powers))].tally):
            (degree,), (values, counts) = powers.values(), tally
            exact = values.floats.astype(int).astype(object) ** int(degree)
            return number * int((exact * counts.astype(object)).sum())
        for symbol in powers.keys() - self._scaled.keys():
            self._scaled[symbol] = _scaled(self.columns[symbol])
        factors = [self._scaled[symbol] for symbol, power in powers.items() for _ in range(power)]
        scaled = [factor for factor in factors if factor is not None]
        bound = prod(largest for *_, largest in scaled)
        if len(scaled) < len(factors) or (bound >= 2**63 and self.length > _SLOW_INTEGERS_UP_TO):
            return None
        kind = np.int64 if bound < 2**63 else object
        total = 0
        for part in chunks(self.length):
            values = reduce(np.multiply, (w[part].astype(kind, copy=False) for w, *_ in scaled))
            if bound * len(values) < 2**63 or kind is object:
                total += int(values.sum())
            else:
                total += (int((values >> 32).sum()) << 32) + int((values & (2**32 - 1)).sum())
        return number * sp.Rational(total, prod(scale for _, scale, _ in scaled))

    def _exactly(self, statistic: sp.Expr, group: Group) -> sp.Expr:
        rows = [(count, row | self.shared) for count, row in group.exact()]
        values = [(count, self._at(statistic, row)) for count, row in rows]
        total = sp.Add(*(count * value for count, value in values))
        if total.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise _not_finite(
                statistic, next(row for _, row in rows if not _is_finite(self._at(statistic, row)))
            )
        return _one_logarithm(total)

    def _at(self, statistic: sp.Expr, row: Point) -> sp.Expr:
        factorials = statistic.atoms(sp.factorial, sp.gamma, sp.loggamma, sp.binomial, sp.beta)
        sizes = [abs(argument.xreplace(row)) for f in factorials for argument in f.args]
        if not sizes or (max(sizes) <= _LARGEST_EXACT_FACTORIAL and self.length <= _GLANCE):
            return statistic.xreplace(row)
        self.rounded = True
        value = balls.evaluate(statistic, row, digits=25)
        return sp.Rational(value.str(25, radius=False)) if value.is_finite() else sp.nan

    def _in_floats(self, statistic: sp.Expr, group: Group) -> sp.Expr:
        """Each factor is an exact center plus a deviation, so sums of squares do not cancel."""
        self.rounded = True
        factors = [
            part
            for factor in sp.Mul.make_args(statistic)
            for part in ([factor.base] * 2 if factor.is_Pow and factor.exp == 2 else [factor])
        ]
        factors = factors if len(factors) <= _MOST_CENTERED_FACTORS else [statistic]
        total = sp.S.Zero
        for chosen in product(*(self._center(factor, group) for factor in factors)):
            vectors = [part for part in (*chosen, group.counts) if isinstance(part, np.ndarray)]
            summed = decimal(_sum_of_products(vectors)) if vectors else len(group)
            total += sp.Mul(summed, *(part for part in chosen if isinstance(part, sp.Expr)))
        return total

    def _center(self, factor: sp.Expr, group: Group) -> tuple[sp.Expr, Floats]:
        key = (factor, tuple(group.columns), len(group), id(group.columns))
        if key not in self._centered:
            if factor in group.columns:
                values = group.columns[factor].floats
            else:
                values = arrays.evaluate(factor, group.floats | self.shared, tolerance=1e-12)
                values = np.broadcast_to(values, len(group))
                for _, row in group.only(~np.isfinite(values)).exact():
                    raise _not_finite(factor, row)
            typical = float(np.median(values[:_GLANCE]))
            self._centered[key] = sp.Rational(repr(typical)), values - typical
            self._groups[key] = group  # alive, so that its id stays its own
        return self._centered[key]


def _sum_of_products(vectors: list[NDArray[Any]]) -> float:
    parts = chunks(len(vectors[0]))
    return fsum(reduce(np.multiply, (vector[part] for vector in vectors)).sum() for part in parts)


def _is_finite(value: sp.Expr) -> bool:
    return not value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I)


def _not_finite(statistic: sp.Expr, row: Point) -> DataError:
    place = {symbol: value for symbol, value in row.items() if statistic.has(symbol)}
    return DataError(
        f"The log-likelihood holds {plain(statistic)}, which is not finite in the row with "
        f"{plain(place)}. Correct that row, or the model."
    )


def _one_logarithm(total: sp.Expr) -> sp.Expr:
    """A sum of logarithms as the logarithm of one product, if that is short."""
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(total)]
    if len(terms) < 2 or not all(n.is_Integer and isinstance(log, sp.log) for n, log in terms):
        return total
    if sum(abs(n) * digits(log.args[0]) for n, log in terms) > _LONGEST_PRODUCT:
        return total
    return sp.log(sp.Mul(*(log.args[0] ** n for n, log in terms)))


def _scaled(column: Column) -> tuple[Integers, int, int] | None:
    """The column as integers over one denominator, with a bound on their size."""
    floats = column.floats
    if column.exact:
        if not all(value.is_Rational for value in column.exact):
            return None
        scale = lcm(*{value.q for value in column.exact})
        numerators = [value.p * (scale // value.q) for value in column.exact]
        largest = max(map(abs, numerators))
        return (np.array(numerators), scale, largest) if largest < 2**63 else None
    glance = floats[:_GLANCE]
    for scale in (10**places for places in range(23)):
        if np.abs(glance).max() * scale >= 1e15:
            break
        if np.array_equal(np.rint(glance * scale) / scale, glance):
            largest = max(floats.max(), -floats.min()) * scale
            if largest < 1e15 and (whole := _whole(floats, scale, largest)) is not None:
                return whole, scale, round(largest)
    return None


def _whole(floats: Floats, scale: int, largest: float) -> Integers | None:
    """The floats times `scale`, if that makes each a whole number."""
    kind: type[np.signedinteger[Any]] = np.int32 if largest < 2**30 else np.int64
    whole = np.empty(len(floats), kind)
    for part in chunks(len(floats)):
        whole[part] = rounded = np.rint(floats[part] * float(scale))
        if not (rounded / float(scale) == floats[part]).all():
            return None
    return whole


def _merged(columns: dict[sp.Symbol, Column]) -> Group:
    if len(columns) == 1 and (tally := next(iter(columns.values())).tally):
        return Group(dict.fromkeys(columns, tally[0]), tally[1])
    unmerged = Group(columns, None)
    length = len(unmerged)
    glance = np.column_stack([column.floats[:_GLANCE] for column in columns.values()])
    if length > _GLANCE and len(set(map(bytes, glance))) > 0.9 * _GLANCE:
        return unmerged
    codes, size = _codes(next(iter(columns.values())))
    for column in list(columns.values())[1:]:
        more, kinds = _codes(column)
        codes, size = codes * kinds + more, size * kinds
        if size > length:
            distinct, codes = np.unique(codes, return_inverse=True)
            size = len(distinct)
    counts = np.bincount(codes, minlength=size)
    present = np.flatnonzero(counts)
    if len(present) > max(HANDFUL, length // 2):
        return unmerged
    example = np.empty(size, dtype=np.int64)
    example[codes] = np.arange(length)
    merged = {symbol: column.take(example[present]) for symbol, column in columns.items()}
    return Group(merged, counts[present])


def _codes(column: Column) -> tuple[NDArray[np.int64], int]:
    """A small whole number for each entry, equal for equal entries, and a bound on them."""
    floats = column.floats
    if column.exact:
        numbers: dict[sp.Expr, int] = {}
        return np.array([numbers.setdefault(v, len(numbers)) for v in column.exact]), len(numbers)
    low, high = floats.min(), floats.max()
    if low >= 0 and high <= len(floats) and np.array_equal(whole := floats.astype(int), floats):
        return whole, int(high) + 1
    distinct, codes = np.unique(floats, return_inverse=True)
    return codes, len(distinct)
