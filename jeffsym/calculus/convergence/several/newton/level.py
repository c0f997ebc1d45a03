"""Directions in which the mass neither falls nor grows exponentially, so that powers decide.

On a cone whose edges r are level, t = Σ λ·r turns each factor 1 + |T| into a sum of some of the
λ. Such a product of powers is integrable exactly when, for every set of edges, its degree in
their λ is below minus their number. This is how a Cauchy prior meets separated data.
"""

from itertools import combinations

import sympy as sp
from flint import fmpq_mat

from jeffsym.calculus.convergence.several.newton.cones import Fan, Space, primitive
from jeffsym.calculus.convergence.several.newton.orders import ZERO, Number, Order, Ray


def level_faces(high: Order, space: Space) -> dict[tuple[Ray, int], Number] | None:
    """For each level face, by a ray inside it and its dimension: what must be negative.

    None if the order rises somewhere, or if its powers of |t| are not plain factors.
    """
    factors = [key for key, _ in high.nodes if key.kind == "slack"]
    others = Order((key, weight) for key, weight in high.nodes if key.kind != "slack")
    if not factors or not others.has_only("max", "cliff", "basis"):
        return None
    fan = Fan(space).refine(high)
    for factor in factors:
        fan.rank((*factor.parts, ZERO))
    rates = {ray: fan.along(ray).value(high)[0] for ray in fan.rays}
    if not all(not isinstance(rate, sp.Expr) and rate <= 0 for rate in rates.values()):
        return None
    found = {}
    for cone in fan.cones:
        level = [ray for ray in cone if rates[ray] == 0]
        for size in range(1, min(len(level), space.dimension) + 1):
            for edges in combinations(level, size):
                if fmpq_mat([list(edge) for edge in edges]).rank() == size:
                    ray = primitive([sum(column) for column in zip(*edges, strict=True)])
                    degree = fan.along(ray).value(Order((key, high.terms[key]) for key in factors))[
                        1
                    ]
                    found[ray, size] = degree + size
    return found
