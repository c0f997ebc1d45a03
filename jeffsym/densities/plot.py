"""What to draw of a density, and over which range."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.densities.density import Density
from jeffsym.densities.measure import Measure
from jeffsym.errors import JeffsymError, ModelError, UndecidedError
from jeffsym.notation.names import listed, look_up, shown
from jeffsym.notation.values import parse_point, parse_value
from jeffsym.report import plots
from jeffsym.report.plots import Array, Contours, Curve, Curves
from jeffsym.report.text import pretty

if TYPE_CHECKING:
    from jeffsym.report.figure import Figure

Limits = Mapping[str, tuple[float, float]]

_CURVE_POINTS = 500
_CONTOUR_POINTS = 120
_MOST_PANELS = 9
_MOST_BARS = 200
_TAIL = sp.Rational(1, 1000)


def plot(
    measure: Measure, *names: object, also: object = None, at: object = None, limits: object = None
) -> "Figure":
    """The density of the named parameters: a curve for one, contours for two, else marginals.

    `also` adds a panel on another scale, such as "eta = logit(p)". `at` gives values to constants,
    or to parameters to slice at. `limits` maps names to the ends of their axes.
    """
    point = parse_point(at or {}, measure.region, partial=True)
    views = [Density.of(_sliced(measure, point))]
    views += [views[0].transform(also)] if also is not None else []
    ends = _limits(limits or {}, {n: s for view in views for n, s in view.symbols.items()})
    chosen = [
        look_up(name, views[0].measure.params.by_name, "parameters to plot") for name in names
    ]
    note = f", at {pretty(point)}" if point else ""
    panels: list[Curves | Contours] = []
    for view in views:
        params = view.measure.params.symbols
        moved = dict(zip(views[0].measure.params, params, strict=True))
        wanted = [s if s in params else moved[s] for s in dict.fromkeys(chosen)] or list(params)
        if len(wanted) > _MOST_PANELS:
            raise ModelError(f"A figure holds {_MOST_PANELS} parameters at most. Name some.")
        joint = len(wanted) == 2 and not any(_is_discrete(view.measure, s) for s in wanted)
        for group in [wanted] if joint else [[symbol] for symbol in wanted]:
            panels += _View(view, tuple(group), ends, note).panels()
    return plots.panels(panels)


def _is_discrete(measure: Measure, symbol: sp.Symbol) -> bool:
    return bool(measure.states) or measure.params[symbol].discrete


def _limits(limits: object, symbols: Mapping[str, sp.Symbol]) -> Limits:
    found = {}
    for name, ends in limits.items() if isinstance(limits, Mapping) else [("", None)]:
        pair = [float(parse_value(end)) for end in ends] if isinstance(ends, list | tuple) else []
        if len(pair) != 2 or pair[0] >= pair[1]:
            raise ModelError(f'{shown(limits)} gives no ranges. Write limits={{"p": (0, 0.5)}}.')
        found[look_up(name, symbols, "parameters to plot").name] = pair[0], pair[1]
    return found


def _sliced(measure: Measure, point: Mapping[sp.Symbol, sp.Expr]) -> Measure:
    params = measure.params.subs(point)
    needed = measure.region.needed_for({*measure.kernel.free_symbols, *params}).without(params)
    if missing := [symbol for symbol in needed if symbol not in point]:
        raise ModelError(f'A plot needs a value of {listed(missing)}: at={{"{missing[0]}": 1}}.')
    if not params or (measure.states and len(params) < len(measure.params)):
        raise ModelError(f"Nothing is left to plot at {pretty(point)}. Give fewer values.")
    return replace(
        measure,
        kernel=measure.kernel.xreplace(point),
        constant=sp.S.One,
        params=params,
        constants=measure.constants.only(()),
        known=(),
        replaced=(),
        prior=measure.prior and _sliced(measure.prior, point),
    )


@dataclass(frozen=True)
class _View:
    """One or two parameters of a density."""

    whole: Density
    symbols: tuple[sp.Symbol, ...]
    limits: Limits
    note: str

    @cached_property
    def density(self) -> Density:
        if len(self.symbols) == len(self.whole.params):
            return self.whole
        try:
            return self.whole.marginal(*self.symbols)
        except JeffsymError as error:
            remedy = "Or plot a slice: give the other parameters values with `at`."
            raise type(error)(f"{error} {remedy}") from error

    @cached_property
    def prior(self) -> "_View | None":
        prior = self.whole.measure.prior
        if prior is None or (self.density is not self.whole and not self._factors(prior)):
            return None
        return replace(self, whole=Density.of(prior))

    def _factors(self, prior: Measure) -> bool:
        """A marginal of the prior can stand beside that of the posterior only if it exists."""
        return bool(prior.states) or Density.of(prior).propriety().verdict == "proper"

    @cached_property
    def log_mass(self) -> float | None:
        try:
            mass = self.density.mass() / self.density.constant
        except UndecidedError:
            return None
        return None if mass is sp.oo else float(arrays.log_evaluate(mass, {}))

    @property
    def name(self) -> str:
        measure = self.whole.measure
        name = "Jeffreys prior" if measure.is_jeffreys else measure.role
        if self.log_mass is not None:
            return name
        improper = self.density.propriety().verdict == "improper"
        return f"{name} ({'improper, ' * improper}unnormalized)"

    @property
    def title(self) -> str:
        family = self.density.family if self.log_mass is not None else None
        return _capital(self.name) + (f": {pretty(family)}" if family else "") + self.note

    def panels(self) -> list[Curves] | list[Contours]:
        return [self._curves()] if len(self.symbols) == 1 else self._contours()

    def _log(self, values: Mapping[sp.Symbol, Array]) -> Array:
        """The log density, normalized if it can be; nan outside the region."""
        measure = self.density.measure
        if measure.states:
            (x,) = values.values()
            total = sp.Add(*(weight for _, weight in measure.states))
            shares = [sum(w / total for (s,), w in measure.states if float(s) == at) for at in x]
            with np.errstate(divide="ignore"):
                return np.asarray(np.log(np.array(shares, dtype=float)))
        inside = arrays.holds(measure.params.condition(), values)
        log: Array = np.full(np.broadcast_shapes(*map(np.shape, values.values())), np.nan)
        inside = np.broadcast_to(inside, log.shape)
        within = {s: np.broadcast_to(array, log.shape)[inside] for s, array in values.items()}
        log[inside] = arrays.log_evaluate(measure.kernel, within, 1e-4) - (self.log_mass or 0)
        return log

    def _curves(self) -> Curves:
        (symbol,) = self.symbols
        discrete = _is_discrete(self.density.measure, symbol)
        x = self._axis(symbol, _CURVE_POINTS)
        log = self._log({symbol: x})
        curves = [Curve(self.name, np.exp(log) if self.log_mass is not None else _scaled(log, 1))]
        if self.prior:
            before, peak = self.prior._log({symbol: x}), float(np.nanquantile(curves[0].y, 0.98))
            proper = self.prior.log_mass is not None and self.log_mass is not None
            y = np.exp(before) if proper else _scaled(before, peak / 2)
            curves.insert(0, Curve(self.prior.name, y, "prior"))
            if not discrete:
                curves.insert(
                    1, Curve("likelihood (scaled)", _scaled(log - before, peak), "likelihood")
                )
        ylabel = "probability" if discrete else "density"
        ylabel = ylabel if self.log_mass is not None else f"unnormalized {ylabel}"
        return Curves(x, curves, pretty(symbol), ylabel, self.title, discrete)

    def _contours(self) -> list[Contours]:
        x, y = (self._axis(symbol, _CONTOUR_POINTS) for symbol in self.symbols)
        grid = self._fitted(dict(zip(self.symbols, np.meshgrid(x, y), strict=True)))
        log = self._log(grid)
        surfaces = [(self.title, log)]
        if self.prior:
            before = self.prior._log(grid)
            surfaces[:0] = [(_capital(self.prior.name), before), ("Likelihood", log - before)]
        xlabel, ylabel = map(pretty, self.symbols)
        x, y = grid.values()
        return [Contours(x, y, surface, xlabel, ylabel, title) for title, surface in surfaces]

    def _fitted(self, grid: dict[sp.Symbol, Array]) -> dict[sp.Symbol, Array]:
        """The grid, squeezed between ends that move, so that a slanted edge is not jagged."""
        inner, domain = list(self.density.measure.params.items())[-1]
        if not domain.free_symbols:
            return grid
        first, last = grid[inner].min(), grid[inner].max()
        low, high = (
            np.clip(float(end) if end.is_number else arrays.evaluate(end, grid), first, last)
            for end in (domain.low, domain.high)
        )
        share = np.clip((grid[inner] - first) / (last - first), 1e-6, 1 - 1e-6)
        return grid | {inner: low + (high - low) * share}

    def _axis(self, symbol: sp.Symbol, count: int) -> Array:
        domain = self.density.measure.params[symbol]
        if states := self.density.measure.states:
            return np.array(sorted({float(value) for (value,), _ in states}))
        if domain.values:
            return np.array(domain.values, dtype=float)
        low, high = self.limits.get(symbol.name) or self._window(symbol)
        if domain.integer:
            return np.arange(ceil(low), min(high, low + _MOST_BARS) + 1, dtype=float)
        # The ends themselves may be poles.
        shares = np.clip(np.linspace(0, 1, count), 1e-6, 1 - 1e-6)
        return np.asarray(low + (high - low) * shares)

    def _window(self, symbol: sp.Symbol) -> tuple[float, float]:
        """Where the mass is, short of a heavy tail, and up to an end of the domain that is near."""
        floor, ceiling = _extent(self.density.measure, symbol)
        if self.log_mass is None:
            low = floor if floor > -np.inf else min(ceiling, 5) - (10 if ceiling == np.inf else 5)
            return low, ceiling if ceiling < np.inf else low + (5 if floor > -np.inf else 10)
        levels = _TAIL, sp.Rational(1, 4), sp.Rational(3, 4), 1 - _TAIL
        low, lower, upper, high = (float(self.whole.quantile(symbol, level)) for level in levels)
        low, high = max(low, lower - 4 * (upper - lower)), min(high, upper + 4 * (upper - lower))
        span = high - low or 1
        return (
            floor if low - floor < span / 2 else low - span / 10,
            ceiling if ceiling - high < span / 2 else high + span / 10,
        )


def _extent(measure: Measure, symbol: sp.Symbol) -> tuple[float, float]:
    """The widest that a domain gets, when its ends depend on the other parameter."""
    domain = measure.params[symbol]
    ends = [domain.low, domain.high]
    for other in domain.free_symbols:
        ends = [end.subs(other, at) for end in ends for at in _extent(measure, other)]
    values = [float(end) for end in ends if end.is_extended_real]
    return min(values), max(values)


def _scaled(log: Array, height: float) -> Any:
    """A curve of no natural scale, with most of it below `height`."""
    finite = log[np.isfinite(log)]
    top = np.quantile(finite, 0.98) if finite.size else 0
    return height * np.exp(np.minimum(log - top, 50))


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
