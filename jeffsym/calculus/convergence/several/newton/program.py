"""Orders with very many terms, as a regression has, by cutting planes in near-linear time.

The concave terms are replaced by the tangent planes met so far. That linear program proposes a
direction; one pass over the rows then either confirms it or finds a plane that cuts it off.
"""

from collections.abc import Iterable
from typing import Any

from flint import fmpq, fmpq_mat

from jeffsym.calculus.cases import Unknown
from jeffsym.calculus.convergence.several.newton.cones import Cone, Fan, Space, primitive
from jeffsym.calculus.convergence.several.newton.orders import ZERO, Along, Node, Order, Ray
from jeffsym.calculus.linear import maximize, to_fmpq
from jeffsym.timing import checkpoint


class Program:
    """An upper bound on an order: linear + Σ weight · max(0, hinge) + rest, where all walls ≤ 0."""

    def __init__(self, order: Order, space: Space, level: bool = False) -> None:
        """With `level`, an escape is a direction of growth, and not one of mere persistence."""
        self.space = space
        linear = [term for term in order.terms.items() if isinstance(term[0], int)]
        hinges, weights, walls, rest, bases = [], [], list[Order](), [], []
        for key, weight in order.nodes:
            if key.kind == "max" and weight < 0 and len(key.parts) == 2 and _flat(key.parts):
                linear += (key.parts[0] * weight).terms.items()
                hinges.append(key.parts[1] - key.parts[0])
                weights.append(to_fmpq(weight))
            elif key.is_piecewise_linear:
                rest.append((key, weight))
            elif key.kind == "basis" and weight > 0:
                bases.append(key)
            elif (found := _walls(key)) is not None and weight > 0:
                walls += found
            elif not _is_polynomial(key) or (level and not _is_shrinking(key, weight)):
                raise Unknown("The kernel is not a product of log-concave factors.")
        self._linear, self._weights = self._matrix([Order(linear)]), weights
        self._hinges, self._walls = self._matrix(hinges), self._matrix(walls)
        self._rest = Order(rest)
        blocked = {primitive(row) for row in self._walls.tolist() if any(row)} if bases else set()
        if not all(_always_falls(basis, blocked, space) for basis in bases):
            raise Unknown("The weights in a determinant do not all decay.")
        self._falls = level or bool(bases)
        self._tangents: list[fmpq_mat] = []
        self._met: list[fmpq_mat] = []

    @property
    def planes(self) -> int:
        return len(self._tangents) + len(self._met)

    def _matrix(self, orders: list[Order]) -> fmpq_mat:
        axes = range(self.space.dimension)
        entries = [to_fmpq(order.terms.get(axis, 0)) for order in orders for axis in axes]
        return fmpq_mat(len(orders), len(axes), entries)

    def escape(self) -> Ray | None:
        """A direction in which the bound does not decay, if there is one."""
        fan = Fan(self.space).refine(self._rest, linear=True)
        return next(filter(None, (self._escape_in(cone, fan) for cone in fan.cones)), None)

    def _escape_in(self, cone: Cone, fan: Fan) -> Ray | None:
        edges = fmpq_mat([list(ray) for ray in cone]).transpose()
        rest = fmpq_mat([[to_fmpq(fan.along(ray).value(self._rest)[0]) for ray in cone]])
        shares = fmpq_mat([[fmpq(1, len(cone))]] * len(cone))
        while True:
            checkpoint()
            point = edges * shares
            if self._passes_walls(point):
                self._tangents.append(self._tangent(point))
                if not self._decays((self._tangents[-1] * point + rest * shares)[0, 0]):
                    return primitive(point.entries())
            rows = [[*(-(t * edges + rest)).entries(), 1] for t in self._tangents]
            rows += [[*(wall * edges).entries(), int(not self._tangents)] for wall in self._met]
            free = [0] * len(cone)
            best = maximize(
                [*free, 1], rows, [0] * len(rows), [[1] * len(cone) + [0]], [1],
                [True] * len(cone) + [False],
            )  # fmt: skip
            if best.value < 0 or (self._tangents and self._decays(best.value)):
                return None
            shares = fmpq_mat([[to_fmpq(share)] for share in best.point[:-1]])

    def _decays(self, rate: Any) -> bool:
        """A determinant of decaying weights supplies the decay where the rest is level."""
        return bool(rate < 0 or (self._falls and rate == 0))

    def _passes_walls(self, point: fmpq_mat) -> bool:
        heights = (self._walls * point).entries()
        worst = max(range(len(heights)), key=heights.__getitem__, default=None)
        if worst is None or heights[worst] <= 0:
            return True
        self._met.append(fmpq_mat([[self._walls[worst, j] for j in range(point.nrows())]]))
        return False

    def _tangent(self, point: fmpq_mat) -> fmpq_mat:
        heights = zip(self._weights, (self._hinges * point).entries(), strict=True)
        active = [weight if height > 0 else 0 for weight, height in heights]
        return self._linear + fmpq_mat(1, len(active), active) * self._hinges


def _flat(orders: Iterable[Order]) -> bool:
    return not any(order.nodes for order in orders)


def _is_polynomial(key: Node) -> bool:
    """Its size lies between two powers of |t|, which any exponential decay outweighs."""
    if key.kind == "max":
        inside = (inner for part in key.parts for inner in part.terms)
        return all(isinstance(inner, Node) and _is_polynomial(inner) for inner in inside)
    return key.kind == "slack"


def _is_shrinking(key: Node, weight: Any) -> bool:
    """A negative power of something that is at least one."""
    return weight < 0 and (key.kind == "slack" or ZERO in key.parts)


def _walls(key: Node) -> list[Order] | None:
    """Linear forms beyond which this factor vanishes, if it is bounded."""
    if key.kind != "cliff" or key.parts[0] != ZERO:
        return None
    test = key.parts[1]
    if len(test.terms) == 1:
        for inner, weight in test.nodes:
            if inner.kind == "max" and weight > 0:
                return [part for part in inner.parts if not part.nodes]
    return [] if test.nodes else [test]


def _always_falls(basis: Node, blocked: set[Ray], space: Space) -> bool:
    """Each weight is a function of v·t that decays on every side that no wall has closed.

    Then each basis decays in every direction, since no direction is orthogonal to it all.
    """
    for weight, vector in zip(basis.parts, basis.vectors, strict=True):
        checkpoint()
        if not any(vector):
            continue
        if len(vector) != space.dimension:
            return False
        ray = primitive(vector)
        sides = (ray, tuple(-x for x in ray))
        for order in weight.descendants():
            form = [order.terms.get(axis, 0) for axis in range(space.dimension)]
            if any(form) and primitive(form) not in sides:
                return False
        rates = [(Along(side).value(weight, side=1)[0], side in blocked) for side in sides]
        if not all(rate < 0 or (closed and not isinstance(rate, float)) for rate, closed in rates):
            return False
    return True
