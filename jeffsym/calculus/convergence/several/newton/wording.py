"""The Newton polyhedron's argument in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

import sympy as sp

from jeffsym.calculus.convergence.several.newton.charts import Chart
from jeffsym.calculus.convergence.several.newton.orders import Number, Ray, Value
from jeffsym.calculus.convergence.several.problem import Problem
from jeffsym.calculus.region import POSITIVE, declare
from jeffsym.steps import Equation, Step, Table, equation, step

LONGEST_TABLE = 12
LONGEST_SHOWN = 10**9
_PIECEWISE = (
    "in the logarithms of {1}, the logarithm of the mass is piecewise linear up to lower terms"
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
        labels = tuple(axis.label for axis in self.chart.axes)
        return step(rule, text, self.chart.region, labels, self._s, *values, show=show)

    def _path(self, ray: Ray) -> tuple[Equation, ...]:
        longest = max(map(abs, ray))
        rates = [
            sp.Float(sp.Rational(r, longest), 6) if longest > LONGEST_SHOWN and r else r
            for r in ray
        ]
        return tuple(
            equation(axis.label, self._s**rate, relation="∝")
            if axis.scale == "log"
            else equation(axis.variable, rate * sp.log(self._s), relation="≈")
            for axis, rate in zip(self.chart.axes, rates, strict=True)
        )

    def _size(self, value: Value) -> object:
        power, degree = value
        if isinstance(power, float):
            return {-inf: "below every power", inf: "above every power"}.get(power, "not bounded")
        if sp.S(power).is_Rational and sp.S(power).q > LONGEST_SHOWN:
            power = sp.Float(sp.S(power), 6)
        return self._s ** sp.expand(power) * sp.log(self._s) ** degree

    def edges(self, rates: Mapping[Ray, Value], condition: sp.Basic) -> Step:
        verdict = "So the mass is finite" + (
            "." if condition == sp.true else " if and only if {4}."
        )
        text = (
            f"{_PIECEWISE}. It falls in every direction if it does along the {{3}} edges of its "
            f"Newton fan, as {{2}} → ∞. {verdict}"
        )
        rows = tuple((self._path(ray), self._size(value)) for ray, value in rates.items())
        table = Table(("direction", "mass per unit of log scale"), rows)
        shown = (table,) if len(rows) <= LONGEST_TABLE else ()
        return self._step("newton-polyhedron", text, sp.S(len(rows)), condition, show=shown)

    def level(self, faces: Mapping[tuple[Ray, int], Number], condition: sp.Basic) -> Step:
        verdicts = {sp.true: "finite.", sp.false: "infinite."}
        text = (
            f"{_PIECEWISE}. It rises nowhere, but is level on some cones. There the mass is finite "
            "if and only if each of these powers of log {2} is negative. So the mass is "
        ) + verdicts.get(condition, "finite if and only if {3}.")
        rows = tuple((self._path(ray), sp.S(size), sp.S(e)) for (ray, size), e in faces.items())
        table = Table(("direction", "dimension of the cone", "power"), rows)
        return self._step("power-counting", text, condition, show=(table,))

    def no_escape(self, planes: int) -> Step:
        text = (
            f"{_PIECEWISE}. An exact linear program, with {{3}} supporting planes from the rows, "
            "shows that it falls in every direction. So the mass is finite."
        )
        return self._step("linear-program", text, sp.S(planes))

    def escape(self, ray: Ray, value: Value) -> Step:
        size = (
            "grows faster than every power" if value[0] == inf else "is at least a multiple of {4}"
        )
        text = (
            "follow the tube of paths {3} as {2} → ∞. "
            f"The mass per unit of log scale {size} there, so its total is infinite."
        )
        return self._step("divergent-ray", text, self._path(ray), self._size(value))

    def alike(self, other: Chart) -> Step:
        return self._step("symmetry", "the orders of magnitude are as where {3}.", other.region)

    def unsettled(self, ray: Ray, sufficient: sp.Basic) -> Step:
        text = "the orders of magnitude leave open what happens along {3} as {2} → ∞."
        text += "" if sufficient == sp.false else " They show the mass finite when {4}."
        return self._step("newton-polyhedron", text, self._path(ray), sufficient)
