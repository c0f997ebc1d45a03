"""Where a condition starts and stops holding along each line of a nested integral."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature import landmarks
from jeffsym.calculus.quadrature import panels as pn
from jeffsym.calculus.quadrature.chart import Chart
from jeffsym.calculus.quadrature.lines import Lines
from jeffsym.calculus.quadrature.panels import Index, Panels
from jeffsym.calculus.quadrature.terms import Places, Points, picked
from jeffsym.timing import checkpoint

_SLIVER = 1e-13
_SCAN = np.concatenate(
    [[-40, -25, -15, -10, -7, -5], np.linspace(-4, 4, 21), [5, 7, 10, 15, 25, 40]]
)


class Event:
    """A condition on the variables of a chart, for one order of integration."""

    def __init__(self, condition: sp.Basic, chart: Chart, order: Sequence[sp.Symbol]) -> None:
        self.chart = chart
        self.condition = condition.replace(
            lambda part: part.is_Relational,
            lambda part: part.func(chart.precise(part.lhs - part.rhs), 0, evaluate=False),
        )
        variables = chart.variables(condition)
        self.continuous = bool(variables)
        self.depth = max((k for k, x in enumerate(order) if x in variables), default=0)
        borders = [*landmarks.switches(condition), *landmarks.divisors(condition)]
        self.places: list[Places] = []
        for x in reversed(order[: self.depth + 1]):
            axis = chart.axes[x]
            along = [border for border in borders if border.has(x)]
            self.places.insert(0, Places(along, axis, chart.definitions))
            # The inner integral has a kink where a border leaves through an end of its range.
            corners = [border.xreplace({x: end}) for border, end in product(along, axis.ends)]
            finite = [c for c in corners if not c.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I)]
            borders = list(dict.fromkeys([b for b in borders if b not in along] + finite))

    def cut(
        self, depth: int, level: Lines, lines: Index, points: Points, floor: Array
    ) -> tuple[Panels, Array]:
        """The lines' panels, cut at the borders, and the log mass too far out to be looked at.

        At the innermost depth, only those inside the event are left.
        """
        places, count = self.places[depth], len(lines)
        cuts = [level.to_t(lines, places(points, count))]
        cuts += [self._crossings(border, level, lines, points) for border in places.unsolved]
        panels, lost = level.panels(lines), np.full(count, -np.inf)
        for at in np.hstack(cuts).T:
            panels = _cut(_reaching(panels, at, floor, lost), at, bend=depth < self.depth)
        if depth < self.depth:
            return pn.forgotten(panels, _most(panels)), lost
        owner = panels["owner"]
        middle = level.to_z(lines[owner], (panels["low"] + panels["high"])[:, None] / 2)[:, 0]
        values = {**self.chart.definitions, **picked(points, owner), level.z: middle}
        inside, doubtful = arrays.decided(self.condition, values)
        if self.continuous and doubtful.any():
            unsure = pn.log_sums(owner[doubtful], _most(panels[doubtful]), count)[1]
            lost = np.logaddexp(lost, unsure)
        return panels[inside], lost

    def _crossings(self, border: sp.Expr, level: Lines, lines: Index, points: Points) -> Array:
        """Zeros without a formula. Between its turning points, a function has at most one."""
        t = np.tile(_SCAN, (len(lines), 1))
        for expr in (border.diff(level.axis.x), border):

            def height(rows: Index, at: Array, expr: sp.Expr = expr) -> Array:
                values = {symbol: value[rows, None] for symbol, value in points.items()}
                values[level.z] = level.to_z(lines[rows], at)
                found = arrays.estimate(expr, {**self.chart.definitions, **values})
                return np.asarray(np.sign(found.mantissa) * np.exp(np.clip(found.log, -600, 600)))

            if expr.has(sp.Derivative, sp.DiracDelta, sp.Subs):
                continue
            roots = _sign_changes(height, t)
            t = np.sort(np.hstack([t, roots]), 1)
        return roots


def _sign_changes(height: Callable[[Index, Array], Array], t: Array) -> Array:
    """A row of zeros for each row of t, by false position with bisection as its guard."""
    signs = np.sign(height(np.arange(len(t)), t))
    row, column = np.nonzero((signs[:, :-1] * signs[:, 1:] < 0) | (signs[:, :-1] == 0))
    a, b = t[row, column], t[row, column + 1]
    fa, fb = (height(row, end[:, None])[:, 0] for end in (a, b))
    b = np.where(fa == 0, a, b)
    for count in range(120):
        checkpoint()
        busy = np.flatnonzero((np.abs(b - a) > 1e-12) & (fb != 0))
        if not len(busy):
            break
        x, y, fx, fy = a[busy], b[busy], fa[busy], fb[busy]
        share = np.clip(np.nan_to_num(fy / (fy - fx), nan=0.5), 1e-13 / np.abs(y - x), 0.999)
        trial = y + (x - y) * (0.5 if count % 4 == 3 else share)
        value = height(row[busy], trial[:, None])[:, 0]
        same = np.sign(value) == np.sign(fy)
        damping = np.where(value / fy < 1, 1 - value / fy, 0.5)
        a[busy], fa[busy] = np.where(same, x, y), np.where(same, fx * damping, fy)
        b[busy], fb[busy] = trial, value
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    roots = np.full((len(t), rank.max(initial=-1) + 1), np.nan)
    roots[row, rank] = b
    return roots


def _most(panels: Panels) -> Array:
    """The most that the mass of each panel could be."""
    return np.asarray(
        np.maximum.reduce([panels[name] for name in ("mass", "error", "noise", "tail")]) + 0.1
    )


def _reaching(panels: Panels, at: Array, floor: Array, lost: Array) -> Panels:
    """Panels that reach past each cut. Where the tail is below the floor, it goes to `lost`."""
    owner, side = panels["owner"], panels["open"]
    distance = side * (at[owner] - np.where(side < 0, panels["low"], panels["high"]))
    outside = distance > 0
    tail = np.where(panels["floor"] < np.inf, panels["tail"], panels["noise"])
    far = outside & (tail > floor[owner])
    np.maximum.at(lost, owner[outside & ~far], tail[outside & ~far])
    if not far.any():
        return panels
    more = pn.beyond(panels[far], distance[far] + 0.5)
    more["noise"] = tail[far]
    panels["open"][far], panels["tail"][far] = 0, -np.inf
    return pn.joined(panels, more)


def _cut(panels: Panels, at: Array, bend: bool) -> Panels:
    at = at[panels["owner"]]
    crossed = (panels["low"] + _SLIVER < at) & (at < panels["high"] - _SLIVER)
    if not crossed.any():
        return panels
    left, right = pn.halves(panels[crossed], at[crossed], bend)
    whole = panels[crossed]
    resolved = (whole["error"] < whole["mass"] - 5) & (whole["noise"] < whole["mass"] - 5)
    for part in (left, right):
        # A positive polynomial is nowhere higher than its mean times its order squared.
        share = pn.ORDER**2 * (part["high"] - part["low"]) / (whole["high"] - whole["low"])
        part["noise"] = _most(whole) + np.where(
            resolved & (whole["bend"] == 0), np.log(np.minimum(share, 1)), 0
        )
    return pn.joined(panels[~crossed], left, right)
