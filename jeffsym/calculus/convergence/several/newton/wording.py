"""The Newton polyhedron's argument in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

import sympy as sp

from jeffsym.calculus.convergence.outcome import diverges
from jeffsym.calculus.convergence.several.newton.charts import Axis, Chart
from jeffsym.calculus.convergence.several.newton.orders import Number, Ray, Value
from jeffsym.calculus.convergence.several.problem import Problem
from jeffsym.calculus.region import POSITIVE, declare
from jeffsym.steps import Equation, Step, Table, equation, step

LONGEST_TABLE = 12
LONGEST_SHOWN = 10**9
_PIECEWISE = (
    "take {1} as coordinates. In them the logarithm of kernel × Jacobian is "
    "piecewise linear, up to lower terms"
)


@dataclass(frozen=True)
class Wording:
    problem: Problem
    chart: Chart
    is_part: bool

    @cached_property
    def _s(self) -> sp.Symbol:
        taken = "s" in self.problem.region.by_name
        return self.problem.fresh(POSITIVE) if taken else declare("s", POSITIVE)

    def _step(self, rule: str, text: str, *values: object, show: tuple[Table, ...] = ()) -> Step:
        """In `text`, {0} is the chart's region, {1} its coordinates and {2} the scale s."""
        text = f"Where {{0}}, {text}" if self.is_part else text[0].upper() + text[1:]
        labels = tuple(
            sp.log(axis.label, evaluate=False) if axis.scale == "log" else axis.label
            for axis in self.chart.axes
        )
        return step(rule, text, self.chart.region, labels, self._s, *values, show=show)

    def _path(self, ray: Ray) -> tuple[Equation, ...]:
        """In a box, the variables that stay put are left out."""
        longest = max(map(abs, ray))
        rates = [
            sp.Float(sp.Rational(r, longest), 6) if longest > LONGEST_SHOWN and r else r
            for r in ray
        ]
        pairs = zip(self.chart.axes, rates, strict=True)
        nested = not self.chart.region.is_box
        return tuple(self._moving(axis, rate) for axis, rate in pairs if rate or nested)

    def _moving(self, axis: Axis, rate: Number) -> Equation:
        x, domain = axis.variable, axis.domain
        if axis.scale != "log":
            return equation(x, rate * sp.log(self._s), relation="≈")
        if rate and domain.bounded and not self.problem.varies(domain.high - domain.low):
            gap = x - domain.low if rate < 0 else domain.high - x
            return equation(gap, self._s ** -abs(rate), relation="∝")
        return equation(axis.label, self._s**rate, relation="∝")

    def _size(self, value: Value) -> object:
        power, degree = value
        if isinstance(power, float):
            return {-inf: "below every power", inf: "above every power"}.get(power, "not bounded")
        if sp.S(power).is_Rational and sp.S(power).q > LONGEST_SHOWN:
            power = sp.Float(sp.S(power), 6)
        return self._s ** sp.expand(power) * sp.log(self._s) ** degree

    def edges(self, rates: Mapping[Ray, Value], condition: sp.Basic) -> Step:
        verdict = f"So the mass{' there' * self.is_part} is finite" + (
            "." if condition == sp.true else " exactly when {4}."
        )
        text = (
            f"{_PIECEWISE}. It is convex on each cone of its Newton fan, so it falls in every "
            f"direction if it does along their {{3}} edges, as {{2}} → ∞. {verdict}"
        )
        rows = tuple((self._path(ray), self._size(value)) for ray, value in rates.items())
        table = Table(("direction", "kernel × Jacobian"), rows)
        shown = (table,) if len(rows) <= LONGEST_TABLE else ()
        return self._step("newton-polyhedron", text, sp.S(len(rows)), condition, show=shown)

    def level(self, faces: Mapping[tuple[Ray, int], Number], condition: sp.Basic) -> Step:
        verdicts = {sp.true: "finite.", sp.false: "infinite."}
        text = (
            f"{_PIECEWISE}. It rises nowhere, but is level on some cones. There the mass is finite "
            "if and only if each of these powers of log {2} is negative. So the mass is "
        ) + verdicts.get(condition, "finite exactly when {3}.")
        rows = tuple((self._path(ray), sp.S(size), sp.S(e)) for (ray, size), e in faces.items())
        table = Table(("direction", "dimension of the cone", "power"), rows)
        return self._step("power-counting", text, condition, show=(table,))

    def no_escape(self, planes: int) -> Step:
        text = (
            f"{_PIECEWISE}. An exact linear program, with {{3}} supporting planes from the rows, "
            "shows that it falls in every direction. So the mass is finite."
        )
        return self._step("linear-program", text, sp.S(planes))

    def escape(self, ray: Ray, value: Value) -> tuple[Step, Step]:
        sizes = {(inf, 0): "grows faster than every power", (0, 0): "stays above a constant"}
        size = sizes.get(value, "is at least a multiple of {4}")
        text = (
            "take {1} as coordinates, and in them a tube of fixed width around "
            f"the ray {{3}}. As {{2}} → ∞, kernel × Jacobian {size} there, "
            "so the tube has infinite mass."
        )
        return self._step("divergent-ray", text, self._path(ray), self._size(value)), self.place(
            ray
        )

    def place(self, ray: Ray) -> Step:
        return diverges("along {0} as {1} → ∞", self._path(ray), self._s)

    def alike(self, other: Chart) -> Step:
        return self._step("symmetry", "the orders of magnitude are as where {3}.", other.region)

    def unsettled(self, ray: Ray, sufficient: sp.Basic) -> Step:
        text = "the orders of magnitude leave open what happens along {3} as {2} → ∞."
        text += "" if sufficient == sp.false else " They show the mass finite when {4}."
        return self._step("newton-polyhedron", text, self._path(ray), sufficient)
