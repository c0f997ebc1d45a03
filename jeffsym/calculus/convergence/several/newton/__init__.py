"""Convergence from the Newton polyhedron, which is also the test for separation in regression.

In logarithmic coordinates the logarithm of the kernel, Jacobian included, is piecewise linear up
to a bounded term. The mass is finite if that function falls in every direction, and it is
enough to check the edges of the cones on which it is convex. It is infinite if the function
fails to fall in some direction, since a whole tube around that ray then keeps its mass.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import inf

import sympy as sp

from jeffsym.calculus.cases import Unknown
from jeffsym.calculus.conditions import simplify_condition
from jeffsym.calculus.convergence.several.newton.charts import Chart, atlases
from jeffsym.calculus.convergence.several.newton.cones import (
    Fan,
    Space,
    is_bounded_above,
    primitive,
)
from jeffsym.calculus.convergence.several.newton.constants import comparable
from jeffsym.calculus.convergence.several.newton.gauge import Gauge
from jeffsym.calculus.convergence.several.newton.level import level_faces
from jeffsym.calculus.convergence.several.newton.orders import Along, Order, Value
from jeffsym.calculus.convergence.several.newton.program import Program
from jeffsym.calculus.convergence.several.newton.wording import Wording
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, all_of

FEW_TERMS = 16


def by_newton_polyhedron(problem: Problem, _: Settle) -> Iterator[Outcome]:
    for atlas in atlases(problem):
        with suppress(Unknown):
            yield all_of(_on_charts(problem, atlas))


def _on_charts(problem: Problem, atlas: list[Chart]) -> Iterator[Outcome]:
    """Charts that a symmetry makes alike are argued once."""
    seen: dict[tuple[Order, ...], Chart] = {}
    for chart in atlas:
        gauge = Gauge(chart.scales, problem.case)
        size = gauge.size(chart.pulled_back(problem.kernel, jacobian=True))
        high, tube = orders = comparable(size.high, size.tube)
        wording, space = Wording(problem, chart, len(atlas) > 1), gauge.space
        if orders in seen and seen[orders].scales == chart.scales:
            yield Outcome.exactly(sp.true, wording.alike(seen[orders]))
        else:
            seen[orders] = chart
            yield _by_program(high, tube, space, wording) or _by_edges(high, tube, space, wording)


def _has_many_terms(order: Order, space: Space) -> bool:
    terms = sum(len(key.vectors) or 1 for key, _ in order.nodes)
    numeric = not any(isinstance(number, sp.Expr) for number in order.numbers())
    return numeric and terms * (space.dimension - 1) > FEW_TERMS


def _by_program(high: Order, tube: Order, space: Space, wording: Wording) -> Outcome | None:
    if _has_many_terms(high, space):
        with suppress(Unknown):
            program = Program(high, space)
            ray = program.escape()
            if ray is None:
                return Outcome.exactly(sp.true, wording.no_escape(program.planes))
            if _diverges(value := Along(ray).value(tube)) == sp.true:
                return Outcome.exactly(sp.false, *wording.escape(ray, value))
    return None


def _by_edges(high: Order, tube: Order, space: Space, wording: Wording) -> Outcome:
    case, fan = wording.problem.case, Fan(space).refine(high)
    rates = {ray: fan.along(ray).value(high) for ray in fan.rays}
    sufficient = sp.And(*map(_decays, rates.values()))
    if sufficient == sp.true:
        return Outcome.exactly(sp.true, wording.edges(rates, sp.true))
    rays = [ray for ray, value in rates.items() if _decays(value) != sp.true]
    if high != tube:
        rays += [
            primitive([sum(column) for column in zip(*cone, strict=True)]) for cone in fan.cones
        ]
    escapes = {ray: _diverges(fan.along(ray).value(tube)) for ray in rays}
    for ray, condition in escapes.items():
        if simplify_condition(condition, case.region) == sp.true:
            return Outcome.exactly(sp.false, *wording.escape(ray, fan.along(ray).value(tube)))
    if faces := level_faces(high, space):
        enough = simplify_condition(sp.And(*(sp.S(e) < 0 for e in faces.values())), case.region)
        if enough == sp.true or (high == tube and _is_linear_on_faces(high)):
            worst = [ray for (ray, _), power in faces.items() if (sp.S(power) >= 0) == sp.true]
            return Outcome.exactly(
                enough, wording.level(faces, enough), *map(wording.place, worst[:1])
            )
    necessary = sp.And(*(sp.Not(condition) for condition in escapes.values()))
    found = Outcome(*(simplify_condition(c, case.region) for c in (sufficient, necessary)))
    if found.is_decided(case):
        return Outcome.exactly(found.sufficient, wording.edges(rates, found.sufficient))
    return found.after(wording.unsettled(rays[0], found.sufficient))


def _is_linear_on_faces(order: Order) -> bool:
    """It is concave, so that it is level on a whole face if it is on the edges."""
    return all(
        key.kind == "slack"
        or (
            key.kind == "max"
            and not any(part.nodes for part in key.parts)
            and sp.S(weight).is_negative
        )
        for key, weight in order.nodes
    )


def _decays(value: Value) -> sp.Basic:
    power = value[0]
    return sp.S(power == -inf) if isinstance(power, float) else sp.expand(power) < 0


def _diverges(value: Value) -> sp.Basic:
    """Along a tube, ∫ exp(pλ)·λ^q dλ is infinite."""
    power, degree = value
    if isinstance(power, float):
        return sp.S(power == inf)
    power, level = sp.expand(power), sp.S(degree) >= -1
    return power >= 0 if level == sp.true else sp.Or(power > 0, sp.And(sp.Eq(power, 0), level))


def is_bounded(problem: Problem) -> bool:
    """The kernel is proved to be bounded above on the region."""
    problem = problem.with_kernel(
        problem.kernel, problem.over.needed_for(problem.kernel.free_symbols & problem.variables)
    )
    for atlas in atlases(problem):
        with suppress(Unknown):
            if all(_is_bounded_on(problem, chart) for chart in atlas):
                return True
    return False


def _is_bounded_on(problem: Problem, chart: Chart) -> bool:
    gauge = Gauge(chart.scales, problem.case)
    (high,) = comparable(gauge.size(chart.pulled_back(problem.kernel, jacobian=False)).high)
    if _has_many_terms(high, gauge.space):
        return Program(high, gauge.space, level=True).escape() is None
    return is_bounded_above(high, gauge.space)
