"""Plots of numbers and labels. Labels are text, never Matplotlib's math."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jeffsym.errors import ExportError

if TYPE_CHECKING:
    from jeffsym.report.figure import Figure

Array = NDArray[np.float64]

_BLUE, _ORANGE, _GRAY = "#0072b2", "#d55e00", "#666666"
_STYLES = {"prior": (_ORANGE, "--"), "likelihood": (_GRAY, ":"), "main": (_BLUE, "-")}
_LEVELS = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9, 1.0)


class Curve(NamedTuple):
    label: str
    y: Array
    style: str = "main"


@dataclass(frozen=True)
class Curves:
    """A panel of curves over `x`; of bars if `x` is discrete. The last curve sets the height."""

    x: Array
    curves: Sequence[Curve]
    xlabel: str
    ylabel: str
    title: str = ""
    discrete: bool = False

    def draw(self, axes: Any) -> None:
        top = 1.12 * max(min(_height(c.y), 2 * _height(self.curves[-1].y)) for c in self.curves)
        for number, (label, y, style) in enumerate(self.curves):
            color, dashes = _STYLES[style]
            if self.discrete:
                step = np.diff(self.x).min(initial=np.ptp(self.x) or 1) / (len(self.curves) + 3)
                shift = (number - (len(self.curves) - 1) / 2) * step
                axes.bar(self.x + shift, y, width=step, color=color, label=_text(label))
                continue
            axes.plot(self.x, np.minimum(y, 2 * top), dashes, color=color, label=_text(label))
            if style == "main":
                axes.fill_between(self.x, np.minimum(y, 2 * top), color=color, alpha=0.12, lw=0)
                _mark_cuts(axes, self.x, y, top, color)
        if not self.discrete:
            axes.set(xlim=_span(self.x), ylim=(0, top))
        elif len(self.x) <= 12:
            axes.set_xticks(self.x)
        if len(self.curves) > 1:
            axes.legend(frameon=False, fontsize="small")
        _label(axes, self.title, self.xlabel, self.ylabel)


def _span(x: Array) -> tuple[float, float]:
    """The points stop just short of the ends, whose ticks should show."""
    margin = 1e-5 * np.ptp(x)
    return x.min() - margin, x.max() + margin


def _height(y: Array) -> float:
    """The top of a curve, short of its poles."""
    shown = y[np.isfinite(y) & (y > 0)]
    return float(min(shown.max(), 2 * np.quantile(shown, 0.96))) if shown.size else 1.0


def _mark_cuts(axes: Any, x: Array, y: Array, top: float, color: str) -> None:
    """An arrowhead wherever the curve leaves the panel at the top."""
    above = np.flatnonzero(y > top)
    for stretch in np.split(above, np.flatnonzero(np.diff(above) > 1) + 1) if above.size else ():
        axes.plot(x[stretch[y[stretch].argmax()]], top, "^", color=color, clip_on=False)


@dataclass(frozen=True)
class Contours:
    """A panel of contours. `x`, `y` and `log` are meshes; `log` is nan outside the region."""

    x: Array
    y: Array
    log: Array
    xlabel: str
    ylabel: str
    title: str = ""

    def draw(self, axes: Any) -> None:
        finite = self.log[np.isfinite(self.log)]
        top = _summit(self.log) if finite.size else 0.0
        height = np.ma.masked_invalid(np.exp(np.minimum(self.log - top, 0)))
        filled = axes.contourf(self.x, self.y, height, _LEVELS, cmap="Blues", vmax=1.15)
        if finite.size and np.ptp(finite) > 1e-9:
            axes.contour(self.x, self.y, height, _LEVELS[:-1], colors=_BLUE, linewidths=0.4)
        else:
            axes.text(0.5, 0.5, "flat", ha="center", color="white", transform=axes.transAxes)
        if axes.get_subplotspec().is_last_col():
            label = "relative height" + ", cut off at 1" * bool(np.any(finite > top))
            axes.figure.colorbar(filled, ax=axes, label=label, format="%g")
        axes.set(xlim=_span(self.x), ylim=_span(self.y))
        _label(axes, self.title, self.xlabel, self.ylabel)


def _summit(log: Array) -> float:
    """The top of a surface, short of a pole on its rim, which would flatten all the rest."""
    finite = log[np.isfinite(log)]
    row, column = np.unravel_index(np.nanargmax(log), log.shape)
    around = np.pad(log, 1, constant_values=np.nan)[row : row + 3, column : column + 3]
    is_pole = np.isnan(around).any() and finite.max() > np.quantile(finite, 0.97) + 1
    return float(np.quantile(finite, 0.88) if is_pole else finite.max())


def panels(shown: Sequence[Curves | Contours]) -> "Figure":
    columns = min(len(shown), 3)
    rows = -(-len(shown) // columns)
    figure = _figure(1.6 + 3.6 * columns, 3.6 * rows)
    for number, panel in enumerate(shown, 1):
        panel.draw(figure.add_subplot(rows, columns, number))
    return figure


class Interval(NamedTuple):
    label: str
    low: float
    center: float
    high: float
    limit: tuple[float, float] | None = None
    """What is left of the interval as the sample grows."""


def intervals(
    rows: Sequence[Interval], bounds: tuple[float, float] | None, xlabel: str, level: float = 0.95
) -> "Figure":
    """The posterior under each prior, against the bounds that hold whatever the prior."""
    figure = _figure(7, 1.9 + 0.5 * len(rows))
    axes = figure.add_subplot()
    for place, row in enumerate(rows):
        hidden = "_" * (place > 0)
        label = f"{hidden}{100 * level:g}% interval"
        axes.plot([row.low, row.high], [place] * 2, color=_BLUE, lw=2.5, label=label)
        axes.plot(row.center, place, "o", color=_BLUE, label=f"{hidden}mean")
        if row.limit:
            label = f"{hidden}large-sample limit"
            axes.plot(row.limit, [place + 0.22] * 2, "|-", color=_ORANGE, lw=1.2, label=label)
    if bounds:
        span = np.where(np.isfinite(bounds), bounds, axes.get_xlim())
        axes.axvspan(*span, color=_GRAY, alpha=0.15, lw=1, label="bounds", zorder=0)
    axes.set_yticks(range(len(rows)), [_text(row.label) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    _label(axes, "Sensitivity to the prior", xlabel, "")
    return figure


def _figure(width: float, height: float) -> "Figure":
    try:
        from jeffsym.report.figure import Figure
    except ImportError as error:
        raise ExportError("Plots need Matplotlib. Run: pip install matplotlib") from error
    return Figure(figsize=(width, height), layout="constrained")


def _text(label: str) -> str:
    return label.replace("$", r"\$")


def _label(axes: Any, title: str, xlabel: str, ylabel: str) -> None:
    axes.set(xlabel=_text(xlabel), ylabel=_text(ylabel))
    axes.set_title(_text(title), fontsize="medium", loc="left", pad=10)
    axes.spines[["top", "right"]].set_visible(False)
