"""The mode, with no more claimed for it than is shown."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus import arrays, balls
from jeffsym.calculus.maps.regions import opened
from jeffsym.calculus.maximum import END, Landscape, Summit
from jeffsym.calculus.quadrature.landmarks import switches, zeros
from jeffsym.calculus.region import Point
from jeffsym.calculus.roots import sign_pattern
from jeffsym.calculus.rows import Entry
from jeffsym.calculus.tidy import is_zero, tidy
from jeffsym.densities.blocks import CLOSED_FORM_SHARE, Block
from jeffsym.densities.headline import assumptions
from jeffsym.densities.measure import Measure
from jeffsym.densities.numbers import MOST_VARIABLES, accepted, presented, require_numbers
from jeffsym.densities.summaries.closed import simple_fraction
from jeffsym.densities.summaries.part import Part
from jeffsym.errors import OutOfTimeError, UndecidedError
from jeffsym.notation.names import listed, look_up
from jeffsym.report.result import Result
from jeffsym.steps import Step, step
from jeffsym.timing import timed

Kind = Literal["global", "highest found", "local"]

_MOST_CLIMBS = 6
_MANY_ROWS = 1000
_ON_BOUNDARY = step("boundary-mode", "That is on the boundary of the region.")
_TITLES = {
    "global": "The mode is at {0}.",
    "highest found": "The highest local mode found is at {0}; it is not proved to be global.",
    "local": "A local mode is at {0}. It is not global.",
}


@dataclass(frozen=True, eq=False)
class Mode(Result, Mapping[str, sp.Expr]):
    """Values by parameter name. A parameter along which the top is flat has none."""

    point: Mapping[str, sp.Expr]
    kind: Kind
    steps: tuple[Step, ...]
    flat: tuple[str, ...] = ()

    def __getitem__(self, name: object) -> sp.Expr:
        if str(name) in self.flat:
            raise UndecidedError(
                f"The density is as high for a whole range of {name}, so {name} has no one mode. "
                "Use .mean(...) or .quantile(...)."
            )
        return look_up(name, self.point, "parameters")

    def __contains__(self, name: object) -> bool:
        return name in self.point

    def get(self, name: str, default: Any = None) -> Any:
        return self.point.get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self.point)

    def __len__(self) -> int:
        return len(self.point)

    def headline(self) -> tuple[Step, ...]:
        return self.steps


def mode_of_states(points: Sequence[Point], measure: Measure) -> Mode:
    ties = [step("tied-mode", "The state {0} is as likely.", dict(point)) for point in points[1:]]
    return _mode(dict(points[0]), "global", ties, measure)


def _mode(point: Point, kind: Kind, remarks: Sequence[Step], measure: Measure) -> Mode:
    ordered = {x: point[x] for x in measure.params if x in point}
    flat = tuple(x for x in measure.params if x not in point)
    steps = [step("mode", _TITLES[kind], ordered)] if ordered else []
    if flat:
        steps.append(step("flat-top", "The top is flat: there is no one mode of {0}.", flat))
    named = {x.name: value for x, value in ordered.items()}
    return Mode(named, kind, (*steps, *remarks, *assumptions(measure)), tuple(x.name for x in flat))


def find_mode(parts: Sequence[Part], measure: Measure) -> Mode:
    """Each independent part has its own."""
    point: dict[sp.Symbol, sp.Expr] = {}
    kinds, remarks = [], []
    for part in parts:
        with np.errstate(all="ignore"):
            found, kind, told = _of_part(part)
        point |= found
        kinds.append(kind)
        remarks += told
    return _mode(point, max(kinds, key=list(_TITLES).index), remarks, measure)


def _of_part(part: Part) -> tuple[Point, Kind, list[Step]]:
    block = part.block
    if block.kernel.is_number and block.over.is_box:
        return {}, "global", []
    if (only := _only_turning_point(block)) is not None:
        ends = any(only[x] in (d.low, d.high) for x, d in block.over.items())
        return only, "global", [_ON_BOUNDARY] * ends
    require_numbers(block.unknowns, "mode")
    if any(domain.discrete for domain in block.over.values()):
        return _of_whole_numbers(part), "highest found", []
    landscape = Landscape(block.kernel, block.over)
    summits = sorted(_summits(landscape, part), key=lambda s: (s.unbounded, -s.height))
    best, remarks = summits[0], []
    point = _point(landscape, best, block)
    for other in summits[1:]:
        if other.unbounded:
            text = "The density grows without bound toward {0}."
        elif other.height > best.height - 1e-7 and not best.flat.any():
            text = "Another mode, near {0}, is as high."
        else:
            continue
        remarks.append(step("other-mode", text, _nearby(landscape, other, block)))
    if best.unbounded:
        return (
            point,
            "global",
            [step("unbounded-mode", "The density grows without bound there."), *remarks],
        )
    if np.any(best.pinned & (np.abs(best.z) == END)):
        remarks.insert(0, _ON_BOUNDARY)
    return point, "local" if summits[-1].unbounded else "highest found", remarks


def _logarithm(kernel: sp.Expr) -> sp.Expr:
    """Factor by factor, so that no number is ever raised to a huge count."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(kernel))
    return sp.Add(*(exponent * sp.log(base) for base, exponent in powers))


def _is_plain(kernel: sp.Expr) -> bool:
    return not (kernel.has(Entry, sp.Integral, sp.Sum) or switches(kernel))


def _only_turning_point(block: Block) -> Point | None:
    """The global mode, exactly, if variable after variable rises to one point and then falls."""
    whole = any(domain.discrete for domain in block.over.values())
    if whole or block.is_tangled or not (_is_plain(block.kernel) and block.over.is_box):
        return None
    short, values = block.abbreviated
    with suppress(OutOfTimeError), timed(CLOSED_FORM_SHARE):
        top = _profiled(_logarithm(short.kernel), short)
        return top and {x: presented(value.xreplace(values)) for x, value in top.items()}
    return None


def _profiled(height: sp.Expr, block: Block) -> dict[sp.Symbol, sp.Expr] | None:
    if not block.over:
        return {}
    region = opened(block.region, block.over)
    for x in sorted(block.over, key=lambda x: block.over[x].low != -sp.oo):
        slope = tidy(height.diff(x), region)
        if zeros(slope, x) is None:
            continue
        pattern = sign_pattern(slope, x, region[x], region.without([x]))
        if pattern and (place := _highest_place(pattern)) is not None:
            top = {x: place}
            if not _is_finite_real(height.xreplace(top)):
                return None
            rest = _profiled(height.xreplace(top), replace(block, over=block.over.without([x])))
            return None if rest is None else {**rest, x: tidy(top[x].xreplace(rest), block.given)}
    return None


def _highest_place(pattern: Sequence[tuple[sp.Expr, sp.Expr, int]]) -> sp.Expr | None:
    """From the signs of a slope: the one turn, or the end toward which it rises throughout."""
    places = {(1, -1): pattern[0][1], (1,): pattern[0][1], (-1,): pattern[0][0]}
    place = places.get(tuple(sign for _, _, sign in pattern))
    return None if place is None or place.is_Float or place.is_infinite else place


def _is_finite_real(height: sp.Expr) -> bool:
    return not height.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I)


def _of_whole_numbers(part: Part) -> Point:
    block = part.block
    if len(block.over) > 1:
        raise UndecidedError(
            f"{listed(block.over)} include a whole-number parameter, and the joint mode of such "
            "is not searched for. Use .marginal(name).mode() for each."
        )
    (x,) = block.over
    values = np.unique(part.sources.law(x, "mode").sample([x])[0])
    for _ in range(100):
        best = int(arrays.log_evaluate(block.kernel, {x: values}, 1e-14).argmax())
        low, high = values[max(best - 1, 0)], values[min(best + 1, len(values) - 1)]
        if high - low <= 2 or block.over[x].values:
            break
        values = np.unique(np.linspace(low, high, 50).round())
    return {
        x: min(
            block.over[x].values or [sp.Integer(int(values[best]))],
            key=lambda v: abs(v - values[best]),
        )
    }


def _summits(landscape: Landscape, part: Part) -> list[Summit]:
    """Climbs from the middle of the mass, and from each high point that no summit explains."""
    size = len(landscape.axes)
    if size <= MOST_VARIABLES:
        distribution = part.sources.law(sp.Tuple(*part.block.over), "mode")
        values, weights = distribution.sample(part.block.over.symbols)
        starts = landscape.coordinates(values)
        known = np.isfinite(starts).all(1)
        starts, weights = starts[known], weights[known]
    else:
        others = 2 if landscape.term.rows < _MANY_ROWS else 0
        starts = np.vstack([np.zeros(size), np.random.default_rng(0).normal(size=(others, size))])
        weights = np.append(1.0, np.zeros(others))
    heights = landscape.heights(starts) + landscape.term.shift
    summits: list[Summit] = []
    start = int(weights.argmax())
    for _ in range(_MOST_CLIMBS):
        summit = landscape.climb(starts[start])
        near = 3 * np.minimum(summit.spread, 1e300)
        if not any(
            np.all(np.abs(s.z - summit.z) <= near / 30)
            or (s.flat.any() and abs(s.height - summit.height) < 1e-7)
            for s in summits
        ):
            summits.append(summit)
        heights[start] = -np.inf
        heights[
            np.all(
                (np.abs(starts - summit.z) < near)
                | summit.flat
                | (summit.pinned & (starts * summit.z > 0)),
                1,
            )
        ] = -np.inf
        start = int(heights.argmax())
        bounded = [s.height for s in summits if not s.unbounded]
        if heights[start] == -np.inf or (
            size <= MOST_VARIABLES and heights[start] < max(bounded, default=-np.inf) - 1
        ):
            break
    return summits


def _values(landscape: Landscape, summit: Summit, block: Block) -> dict[sp.Symbol, Any]:
    """Each variable as a ball, or exactly if it is at an end."""
    chart, exact, loose = landscape.chart, {}, {}
    for axis, z, error, pinned in zip(
        landscape.axes, summit.z, summit.error, summit.pinned, strict=True
    ):
        if axis.ends and abs(z) == END:
            exact[axis.x] = axis.low if z < 0 else axis.high
        loose[axis.z] = arb(z, 3e-14 * max(abs(z), 1) if pinned else error + 1e-15 * abs(z))
    values = {x: chart.boxed(x).xreplace(exact) for x in block.over}
    with balls.precision(80):
        return {
            x: v if v.is_number else balls.enclose(v, {**chart.definitions, **loose})
            for x, v in values.items()
        }


def _nearby(landscape: Landscape, summit: Summit, block: Block) -> Point:
    values = _values(landscape, summit, block)
    return {
        x: v if isinstance(v, sp.Basic) else sp.Float(float(v.mid()), 3) for x, v in values.items()
    }


def _point(landscape: Landscape, summit: Summit, block: Block) -> Point:
    chart = landscape.chart
    flat = {axis.x for axis, is_flat in zip(landscape.axes, summit.flat, strict=True) if is_flat}
    values = {
        x: v
        for x, v in _values(landscape, summit, block).items()
        if flat.isdisjoint(chart.boxed(x).free_symbols)
    }
    scale = float(summit.spread.min())
    if _is_plain(block.kernel) and not (summit.pinned.any() or flat):
        guess = {x: simple_fraction(value, scale) for x, value in values.items()}
        if None not in guess.values() and all(
            is_zero(_logarithm(block.kernel).diff(x).xreplace(guess), block.given) for x in guess
        ):
            return guess
    scales = {
        axis.x: spread * (not axis.low.is_nonnegative)
        for axis, spread in zip(landscape.axes, summit.spread, strict=True)
    }
    return {
        x: v if isinstance(v, sp.Basic) else accepted(v, f"mode of {x}", 10 * scales.get(x, 0))
        for x, v in values.items()
    }
