"""Ordered domains: the one source of signs, test points, validation and constraints."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from random import Random

import sympy as sp

Point = Mapping[sp.Symbol, sp.Expr]

# A prime denominator keeps test points off special values such as 1/2 and off each other.
_GRID = 1009


@dataclass(frozen=True)
class Domain:
    """An interval of reals or integers, or the listed `values`. Ends may hold earlier symbols."""

    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo
    integer: bool = False
    closed: tuple[bool, bool] = (False, False)
    values: tuple[sp.Expr, ...] = ()

    @classmethod
    def integers(cls, low: sp.Expr, high: sp.Expr) -> "Domain":
        low, high = sp.S(low), sp.S(high)
        return cls(low, high, integer=True, closed=(low != -sp.oo, high != sp.oo))

    @classmethod
    def listing(cls, values: Iterable[sp.Expr]) -> "Domain":
        ordered = tuple(sorted(set(values)))
        whole = all(value.is_Integer for value in ordered)
        if whole and ordered[-1] - ordered[0] == len(ordered) - 1:
            return cls.integers(ordered[0], ordered[-1])
        return cls(ordered[0], ordered[-1], whole, (True, True), ordered)

    @property
    def discrete(self) -> bool:
        return self.integer or bool(self.values)

    @property
    def bounded(self) -> bool:
        return bool(self.low != -sp.oo and self.high != sp.oo)

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return {*self.low.free_symbols, *self.high.free_symbols}

    def subs(self, point: Point) -> "Domain":
        if self.low.is_Number and self.high.is_Number:
            return self
        return replace(self, low=self.low.xreplace(point), high=self.high.xreplace(point))

    def condition(self, value: sp.Expr) -> sp.Basic:
        """That `value` lies between the ends, or is listed. Being whole is not part of it."""
        if self.values:
            return sp.Or(*(sp.Eq(value, listed) for listed in self.values))
        above = self.low == -sp.oo or (sp.Ge if self.closed[0] else sp.Gt)(value, self.low)
        below = self.high == sp.oo or (sp.Le if self.closed[1] else sp.Lt)(value, self.high)
        return sp.And(above, below)

    def sample(self, random: Random, wide: bool = False) -> sp.Expr:
        """A random interior value, given numeric ends. A wide one comes close to the ends."""
        if self.values:
            return random.choice(self.values)
        low, high = self.low, self.high
        if self.integer:
            low = low if low != -sp.oo else sp.Min(high, 3) - 6
            width = int(min(high - low, 60 if wide else 7))
            return low + random.randint(0 if wide else max(0, min(2, width - 1)), max(width, 0))
        share = sp.Rational(random.randint(150, 850), _GRID)
        if wide:
            share = share ** random.randint(1, 4)
            share = random.choice((share, 1 - share))
        if self.bounded:
            return low + (high - low) * share
        reach = share / (1 - share) if wide else 4 * share
        if low != -sp.oo or high != sp.oo:
            return low + reach if high == sp.oo else high - reach
        return random.choice((-1, 1)) * (reach if wide else reach / 2)

    def along(self, share: sp.Rational) -> sp.Expr:
        """A moderate interior value that grows with `share` in (0, 1), given numeric ends."""
        if self.values:
            return self.values[int(share * len(self.values))]
        reach = (8 if self.integer else 4) * share
        if self.bounded:
            value = self.low + (self.high - self.low) * share
        elif self.low != -sp.oo:
            value = self.low + reach
        else:
            value = self.high - reach if self.high != sp.oo else reach - 2
        return sp.Integer(int(value + sp.S.Half)) if self.integer else value


REAL = Domain()
POSITIVE = Domain(sp.S.Zero, sp.oo)
UNIT = Domain(sp.S.Zero, sp.S.One)


def declare(name: str, domain: Domain) -> sp.Symbol:
    """The symbol of this name that carries what SymPy can know of its domain."""
    facts = {"integer" if domain.integer else "real": True}
    if domain.low.is_nonnegative:
        facts["positive" if domain.low.is_positive or not domain.closed[0] else "nonnegative"] = (
            True
        )
    elif domain.high.is_nonpositive:
        strict = domain.high.is_negative or not domain.closed[1]
        facts["negative" if strict else "nonpositive"] = True
    return sp.Symbol(name, **facts)


class Region(Mapping[sp.Symbol, Domain]):
    """An immutable, ordered map from symbols to domains. `a + b` is a, then b."""

    def __init__(
        self, domains: Mapping[sp.Symbol, Domain] | Iterable[tuple[sp.Symbol, Domain]] = ()
    ) -> None:
        self._domains: dict[sp.Symbol, Domain] = dict(domains)

    def __getitem__(self, symbol: sp.Symbol) -> Domain:
        return self._domains[symbol]

    def __iter__(self) -> Iterator[sp.Symbol]:
        return iter(self._domains)

    def __len__(self) -> int:
        return len(self._domains)

    def __contains__(self, symbol: object) -> bool:
        return symbol in self._domains

    def __hash__(self) -> int:
        return hash(frozenset(self._domains.items()))

    def __repr__(self) -> str:
        return f"Region({self._domains})"

    def __add__(self, later: Mapping[sp.Symbol, Domain]) -> "Region":
        return Region({**self._domains, **later})

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return tuple(self._domains)

    @property
    def by_name(self) -> dict[str, sp.Symbol]:
        return {symbol.name: symbol for symbol in self}

    @property
    def is_box(self) -> bool:
        """No end depends on another symbol of this region."""
        return not any(other in self for domain in self.values() for other in domain.free_symbols)

    def only(self, symbols: Iterable[sp.Symbol]) -> "Region":
        kept = set(symbols)
        return Region((symbol, domain) for symbol, domain in self.items() if symbol in kept)

    def without(self, symbols: Iterable[sp.Symbol]) -> "Region":
        return self.only(set(self) - set(symbols))

    def needed_for(self, symbols: Iterable[sp.Symbol]) -> "Region":
        """These symbols, and every symbol on which their ends depend."""
        needed = set(symbols)
        for symbol in reversed(self.symbols):
            if symbol in needed:
                needed |= self[symbol].free_symbols
        return self.only(needed)

    def subs(self, point: Point) -> "Region":
        """The rest of the region, once the symbols of `point` have those values."""
        return Region((s, domain.subs(point)) for s, domain in self.items() if s not in point)

    def condition(self) -> sp.Basic:
        return sp.And(*(domain.condition(symbol) for symbol, domain in self.items()))

    def sample(
        self, random: Random, given: Point | None = None, wide: bool = False
    ) -> dict[sp.Symbol, sp.Expr]:
        """`given`, extended by an exact random interior value for each other symbol."""
        point = dict(given or {})
        for symbol, domain in self.items():
            if symbol not in point:
                point[symbol] = domain.subs(point).sample(random, wide)
        return point

    def test_points(
        self, count: int, given: Point | None = None, wide: bool = False
    ) -> list[dict[sp.Symbol, sp.Expr]]:
        """Random interior points that are the same on every run."""
        random = Random(_GRID)
        return [self.sample(random, given, wide) for _ in range(count)]

    def opposite_points(self, seed: int = 0, given: Point | None = None) -> list[Point]:
        """Two moderate points, with each symbol in the lower half of its domain at one of them."""
        random = Random(seed)
        points = [dict(given or {}), dict(given or {})]
        needed = Counter(other for domain in self.values() for other in domain.free_symbols)
        for symbol, domain in self.items():
            side = random.choice((-1, 1))
            # On a simplex, the first of many parts must leave room for the others.
            parts = max(1, needed[symbol] // 2) if domain.bounded and not domain.discrete else 1
            for point, sign in zip(points, (side, -side), strict=True):
                share = sp.Rational(_GRID // 2 + sign * random.randint(60, 320), _GRID)
                point.setdefault(symbol, domain.subs(point).along(share / parts))
        return list(points)
