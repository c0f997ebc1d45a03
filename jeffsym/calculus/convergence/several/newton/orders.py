"""Orders of magnitude: the logarithm of a size, up to a bounded term, as a function of direction.

In logarithmic coordinates t, a product becomes a sum and a positive sum a maximum, so an order
is piecewise linear and homogeneous. Along the ray t = λ·r it takes a `Value` (p, q), which stands
for the size exp(pλ)·λ^q. An infinite p is faster than any exponential; nan is "not known".
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import inf, isnan, nan
from typing import Any, Literal

import sympy as sp
from flint import fmpq_mat

from jeffsym.calculus.cases import Unknown
from jeffsym.calculus.linear import to_fmpq

Number = Any
"""An int, a Fraction, a SymPy expression that is neither, or a float that is not finite."""
Ray = tuple[int, ...]
Value = tuple[Number, Number]
Kind = Literal["void", "max", "slack", "cliff", "when", "unless", "surge", "basis"]


def as_number(value: Number) -> Number:
    if isinstance(value, sp.Rational):
        return value.p if value.q == 1 else Fraction(value.p, value.q)
    return value


@dataclass(frozen=True)
class Node:
    """A part of an order that is not linear. With parts T, U, ... its value is

    void: -∞.                              max: the largest part.
    slack: that of the size 1 + |T|.       cliff: -∞ if U > 0, else +∞ if T > 0, else 0.
    when: U if T > 0, else -∞.             unless: -∞ if T > 0, else 0.
    surge: +∞ if T > 0, else -∞.           basis: the largest sum over independent `vectors`.
    """

    kind: Kind
    parts: tuple["Order", ...] = ()
    vectors: tuple[tuple[Number, ...], ...] = ()

    @cached_property
    def _hash(self) -> int:
        return hash((self.kind, self.parts, self.vectors))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def is_finite(self) -> bool:
        return self.kind in ("max", "slack") and all(p.has_only("max", "slack") for p in self.parts)

    @cached_property
    def is_piecewise_linear(self) -> bool:
        return self.kind == "max" and all(part.has_only("max") for part in self.parts)


class Order:
    """A linear combination of axes (by number) and nodes."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: Iterable[tuple[int | Node, Number]] = ()) -> None:
        summed: dict[int | Node, Number] = {}
        for key, weight in terms:
            if weight == 0:
                continue
            if key not in summed:
                summed[key] = weight
            elif isinstance(key, int) or key.is_finite or _sign(weight) == _sign(summed[key]):
                summed[key] += weight
            else:  # -∞ and +∞ must not cancel.
                summed[Node("max", (Order([(key, weight)]), Order([(key, weight)])))] = 1
        self.terms = {key: as_number(weight) for key, weight in summed.items() if weight != 0}
        self._hash: int | None = None

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Order) and self.terms == other.terms

    def __add__(self, other: "Order") -> "Order":
        return total((self, other))

    def __mul__(self, factor: Number) -> "Order":
        factor = as_number(factor)
        return self if factor == 1 else Order((k, w * factor) for k, w in self.terms.items())

    def __neg__(self) -> "Order":
        return self * -1

    def __sub__(self, other: "Order") -> "Order":
        return self + -other

    @property
    def nodes(self) -> list[tuple[Node, Number]]:
        return [(key, weight) for key, weight in self.terms.items() if isinstance(key, Node)]

    def descendants(self) -> Iterator["Order"]:
        """This order and all those inside it."""
        yield self
        for inner, _ in self.nodes:
            for part in inner.parts:
                yield from part.descendants()

    def has_only(self, *kinds: Kind) -> bool:
        return all(inner.kind in kinds for order in self.descendants() for inner, _ in order.nodes)

    def numbers(self) -> Iterator[Number]:
        for order in self.descendants():
            yield from order.terms.values()
            yield from (x for inner, _ in order.nodes for vector in inner.vectors for x in vector)

    def mapped(self, change: Callable[[Number], Number]) -> "Order":
        """With every number changed."""

        def rebuilt(key: Node) -> Node:
            vectors = tuple(tuple(map(change, vector)) for vector in key.vectors)
            return Node(key.kind, tuple(part.mapped(change) for part in key.parts), vectors)

        return Order(
            (key if isinstance(key, int) else rebuilt(key), change(weight))
            for key, weight in self.terms.items()
        )


def total(orders: Iterable[Order]) -> Order:
    return Order(term for order in orders for term in order.terms.items())


def node(kind: Kind, *parts: Order) -> Order:
    return Order([(Node(kind, parts), 1)])


_VOID = Node("void")
ZERO, VOID = Order(), node("void")


def largest(orders: Iterable[Order]) -> Order:
    kept = [order for order in dict.fromkeys(orders) if not _is_void(order)]
    if ZERO in kept and any(map(_is_at_least_one, kept)):
        kept.remove(ZERO)
    return node("max", *kept) if len(kept) > 1 else kept[0] if kept else VOID


def _is_at_least_one(order: Order) -> bool:
    """A product of positive powers of slacks."""
    return bool(order.terms) and all(
        isinstance(key, Node) and key.kind == "slack" and _sign(weight) > 0
        for key, weight in order.terms.items()
    )


def smallest(orders: Iterable[Order]) -> Order:
    kept = list(orders)
    return VOID if any(map(_is_void, kept)) else -largest(-order for order in kept)


def _is_void(order: Order) -> bool:
    weight = order.terms.get(_VOID, 0)
    rest = Order((key, w) for key, w in order.terms.items() if key != _VOID) if weight else order
    return bool(weight and sp.S(weight).is_positive and rest.has_only("max", "slack"))


def slack(order: Order) -> Order:
    return node("slack", order) if order.terms else ZERO


class Along:
    """The values of orders along one ray.

    With `side` 1, q is an upper bound that also holds near the ray; with -1, a lower one.
    """

    def __init__(self, ray: Ray) -> None:
        self.ray = ray
        self._known: dict[tuple[Node, int], Value] = {}

    def value(self, order: Order, side: int = 0) -> Value:
        power, degree, endless = 0, 0, 0.0
        for key, weight in order.terms.items():
            if isinstance(key, int):
                power += weight * self.ray[key]
                continue
            sign = _sign(weight)
            if side and isnan(sign) and not key.is_piecewise_linear:
                return nan, 0
            p, q = self._node(key, 0 if isnan(sign) else side * int(sign))
            if isinstance(p, float):
                endless += sign * p
            else:
                power, degree = power + weight * p, degree + weight * q
        return (endless, 0) if endless else (as_number(power), as_number(degree))

    def number(self, order: Order, side: int = 0) -> Value:
        """A value that can be compared."""
        value = self.value(order, side)
        if any(isinstance(part, sp.Expr) for part in value):
            raise Unknown("The exponents {0} inside a sum are not plain numbers.", sp.Tuple(*value))
        return value

    def _node(self, key: Node, side: int) -> Value:
        if (key, side) not in self._known:
            self._known[key, side] = self._evaluated(key, side)
        return self._known[key, side]

    def _evaluated(self, key: Node, side: int) -> Value:
        values = [self.number(part, 1 if key.kind == "cliff" else side) for part in key.parts]
        if key.kind == "cliff" and values[1][0] > 0:
            return -inf, 0
        if any(isinstance(p, float) and isnan(p) for p, _ in values):
            return (-inf if key.kind in ("when", "surge") else nan), 0
        match key.kind:
            case "max":
                return max(values) if side >= 0 else _surely_reached(key.parts, values)
            case "slack":
                return 0, int(values[0][0] != 0 and side >= 0)
            case "cliff":
                # Beside this ray, a wall that is weaker by a power of |t| lets a gain run far.
                power, degree = self.number(key.parts[1], -1)
                if key.parts[0] != ZERO and power == 0 and degree < 0:
                    return nan, 0
                return (inf if values[0] > (0, 0) else 0), 0
            case "when":
                return values[1] if values[0] > (0, 0) else (-inf, 0)
            case "unless":
                return (-inf if values[0] > (0, 0) else 0), 0
            case "surge":
                return (inf if values[0][0] > 0 else -inf), 0
            case "basis":
                return _heaviest_basis(values, key.vectors)
        return -inf, 0


def _sign(weight: Number) -> float:
    if isinstance(weight, sp.Expr):
        return 1.0 if weight.is_positive else -1.0 if weight.is_negative else nan
    return 1.0 if weight > 0 else -1.0


def _surely_reached(parts: tuple[Order, ...], values: list[Value]) -> Value:
    """A lower bound for a maximum. Of the parts that tie on a ray, any may lead beside it."""
    power, degrees = max(values)[0], dict[Order, Number]()
    for part, (p, q) in zip(parts, values, strict=True):
        if p == power:
            rate = Order(
                t for t in part.terms.items() if isinstance(t[0], int) or t[0].kind != "slack"
            )
            degrees[rate] = max(q, degrees[rate]) if rate in degrees else q
    return power, min(degrees.values())


def _heaviest_basis(values: list[Value], vectors: tuple[tuple[Number, ...], ...]) -> Value:
    """Taking the heaviest independent vector first is optimal, as in any matroid."""
    chosen: list[list[Any]] = []
    power, degree = 0, 0
    for position in sorted(range(len(values)), key=values.__getitem__, reverse=True):
        trial = [*chosen, [to_fmpq(x) for x in vectors[position]]]
        if fmpq_mat(trial).rank() == len(trial):
            chosen, power, degree = trial, power + values[position][0], degree + values[position][1]
            if len(chosen) == len(vectors[0]):
                return power, degree
    return -inf, 0
