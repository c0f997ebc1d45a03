"""The total mass of a declared density, and whether it is free of the parameters."""

from dataclasses import replace
from random import Random

import numpy as np

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.elementary import log
from jeffsym.calculus.integration.check import nodes_of, number
from jeffsym.calculus.integration.iterated import Method, integrate_out
from jeffsym.calculus.integration.problem import Value, added
from jeffsym.calculus.region import Point
from jeffsym.information.blocks import Block, Blocks, Part
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.probes import Probes

_CLOSED_TOLERANCE, _NUMERICAL_TOLERANCE = 1e-9, 1e-6
_WIDE_PAIRS = 3


def holds_throughout(value: Value) -> bool:
    """No probe of the region finds a point at which the value's conditions fail."""
    algebra = value.factor.algebra
    for condition in value.conditions:
        probes = Probes(algebra.region.needed_for(condition.symbols))
        if probes.where_negative(algebra.express(condition)):
            return False
    return True


def log_mass_of(block: Block, method: Method) -> Ratio | None:
    values = []
    for part in block.parts:
        own = replace(method, checked=method.checked or len(part.symbols) > 1)
        found = integrate_out(part.weight, [[part.weight.algebra.one]], part.symbols, own)
        if found is None or not found[0].factor or not holds_throughout(found[0]):
            return None
        values += found
    total = added(values)
    return total.scale + log(total.factor)


def with_masses(model: Blocks, checked: bool) -> Blocks:
    blocks = (replace(b, log_mass=log_mass_of(b, Method(checked=checked))) for b in model.blocks)
    return replace(model, blocks=tuple(blocks))


def log_mass_at(block: Block, point: Point, patient: bool = True) -> float:
    """nan where it cannot be had, as when the mass is infinite."""
    algebra = block.parts[0].weight.algebra
    known = block.log_mass
    if known is None and any(len(part.symbols) > 1 for part in block.parts):
        known = log_mass_of(block, Method(named=True))
    if known is not None:
        return number(algebra.express_sum(known), point, 1e-11)
    with np.errstate(invalid="ignore"):
        return float(np.logaddexp.reduce([_by_quadrature(p, point, patient) for p in block.parts]))


def _by_quadrature(part: Part, point: Point, patient: bool) -> float:
    if not part.symbols:
        return number(part.written, point)
    if len(part.symbols) > 1:
        return np.nan
    found = nodes_of(part.problem, part.written, point)
    if found is None and patient:
        # The factored form may be free of a cancellation.
        found = nodes_of(part.problem, part.weight.algebra.express_sum(part.weight), point)
    return np.nan if found is None else found[2]


def central_pair(likelihood: Likelihood, side: int = 0) -> list[Point]:
    """Two values of the parameters that share their constants."""
    constants = likelihood.constants.opposite_points()[side]
    return likelihood.params.opposite_points(side + 1, constants)


def is_proved_constant(model: Blocks) -> bool:
    masses = [block.log_mass for block in model.blocks]
    known = [mass for mass in masses if mass is not None]
    total, algebra = model.algebra.total(known), model.algebra
    params = total.symbols & set(model.likelihood.params)
    return len(known) == len(masses) and not any(
        algebra.reduced(algebra.diff(total, p)) for p in params
    )


def is_constant(model: Blocks) -> bool | None:
    """By the closed form, else by agreement at central and far-out points. None without numbers."""
    if is_proved_constant(model):
        return True
    likelihood, random = model.likelihood, Random(0)
    closed = all(block.log_mass is not None for block in model.blocks)
    tolerance = _CLOSED_TOLERANCE if closed else _NUMERICAL_TOLERANCE

    def gap(pair: list[Point]) -> float:
        first, second = (sum(log_mass_at(b, point) for b in model.blocks) for point in pair)
        return abs(first - second)

    for side in (0, 1):
        if not (central := gap(central_pair(likelihood, side))) <= tolerance:
            return None if np.isnan(central) else False
    for _ in range(10 * _WIDE_PAIRS if closed else _WIDE_PAIRS):
        constants = likelihood.constants.sample(random)
        pair: list[Point] = [
            likelihood.params.sample(random, constants, wide) for wide in (False, True)
        ]
        if gap(pair) > 100 * tolerance:
            return False
    return True
