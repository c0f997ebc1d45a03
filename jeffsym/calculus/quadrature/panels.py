"""Adaptive Gauss-Lobatto quadrature of many integrals at once, in logarithms.

Each panel belongs to one integral, its owner. The ends of a panel are among its nodes, so that
no cliff or spike can hide between one panel's last node and the next one's first.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from flint import arb
from numpy.polynomial import legendre

from jeffsym.calculus.arrays import Array
from jeffsym.calculus.balls import precision
from jeffsym.timing import checkpoint

Panels = Any
Index = Any

PANEL = np.dtype(
    [
        ("owner", np.int64),
        ("low", float),
        ("high", float),
        ("open", float),  # -1 or 1 where the integral goes on past that end
        ("bend", float),  # -1 or 1 where nodes crowd toward a root singularity at that end
        ("sign", float),
        ("mass", float),
        ("error", float),  # of the rule
        ("noise", float),  # of the integrand's values
        ("tail", float),  # what lies past an open end
        ("floor", float),  # the error that was allowed in the values; inf before evaluation
    ]
)
"""All sizes are logarithms."""

ORDER = 17
_ROUNDS = 70
_MOST_PANELS = 3000
_FARTHEST = 690.0

_X = np.concatenate([[-1], legendre.Legendre.basis(ORDER - 1).deriv().roots().real, [1]])
# The ends move in a little, so that a jump there is seen from the right side.
_S = np.clip((1 + _X) / 2, 1e-11, 1 - 1e-11)
_BENT = np.clip(_S, 3e-6, 1 - 3e-6)
_TO_SERIES, _BENT_TO_SERIES = (
    np.linalg.inv(legendre.legvander(2 * s - 1, ORDER - 1)).T for s in (_S, _BENT)
)
_WEIGHTS = _TO_SERIES[:, 0]
_PLACES = np.array([_BENT**2, _S, 1 - (1 - _BENT) ** 2])
_SLOPES = np.log([2 * _BENT, np.ones(ORDER), 2 * (1 - _BENT)])


class Estimate(NamedTuple):
    """sign · exp(log), off by at most exp(error)."""

    sign: Array
    log: Array
    error: Array


def to_ball(found: Estimate, shift: float = 0.0) -> arb:
    if not found.error[0] < np.inf or np.isnan(found.log[0]):
        return arb.nan()
    with precision(128):
        size, error = (arb(0) if x[0] == -np.inf else (arb(x[0]) + shift).exp() for x in found[1:])
    return int(found.sign[0]) * size + arb(0, error.upper())


Integrand = Callable[[Index, Array, Array], Estimate]
"""(owners, nodes in rows, the log error that does not matter in each row) to values."""


def blank(owner: Index, low: Array, high: Array, noise: Any = np.inf) -> Panels:
    """Panels yet to be evaluated, whose mass is at most exp(noise)."""
    panels = np.zeros(len(owner), PANEL)
    panels["owner"], panels["low"], panels["high"] = owner, low, high
    return forgotten(panels, noise)


def forgotten(panels: Panels, noise: Any = np.inf) -> Panels:
    panels = panels.copy()
    panels["noise"], panels["floor"] = noise, np.inf
    panels["mass"] = panels["error"] = panels["tail"] = -np.inf
    return panels


def joined(*parts: Panels) -> Panels:
    """As plain words, which NumPy copies far faster than records."""
    return np.concatenate([part.view(np.int64) for part in parts]).view(PANEL)


def nodes(panels: Panels) -> Array:
    places = _PLACES[panels["bend"].astype(int) + 1]
    return np.asarray(panels["low"][:, None] + (panels["high"] - panels["low"])[:, None] * places)


def log_weights(panels: Panels) -> Array:
    """Of the nodes of panels that are not bent."""
    return np.asarray(np.log((panels["high"] - panels["low"])[:, None] * _WEIGHTS))


def halves(panels: Panels, at: Array, bend: Any) -> tuple[Panels, Panels]:
    left, right = forgotten(panels), forgotten(panels)
    left["high"] = right["low"] = at
    for mark in ("open", "bend"):
        left[mark], right[mark] = np.minimum(left[mark], 0), np.maximum(right[mark], 0)
    left["bend"], right["bend"] = np.where(bend, 1, left["bend"]), np.where(bend, -1, right["bend"])
    return left, right


def beyond(panels: Panels, length: Any) -> Panels:
    """The next panel past each open end."""
    side = panels["open"]
    edge = np.where(side < 0, panels["low"], panels["high"])
    far = np.clip(edge + side * length, -_FARTHEST, _FARTHEST)
    more = blank(panels["owner"], np.minimum(edge, far), np.maximum(edge, far))
    more["open"] = side
    return more


def log_sums(owner: Index, logs: Array, count: int, signs: Any = 1.0) -> tuple[Array, Array]:
    """The sign and logarithm of Σ sign · exp(log), for each owner."""
    top = np.full(count, -1e308)
    np.maximum.at(top, owner, logs)
    sums = np.bincount(owner, signs * np.exp(logs - top[owner]), count)
    return np.sign(sums), np.where(top == np.inf, np.inf, np.log(np.abs(sums)) + top)


def totals(panels: Panels, count: int) -> Estimate:
    doubt = np.logaddexp(np.logaddexp(panels["error"], panels["noise"]), panels["tail"])
    sign, log = log_sums(panels["owner"], panels["mass"], count, panels["sign"])
    return Estimate(sign, log, log_sums(panels["owner"], doubt, count)[1])


def refined(
    panels: Panels,
    integrand: Integrand,
    floor: Array,
    tolerance: float,
    middle: Callable[[Panels], tuple[Array, Any]],
    guess: Any,
    regrowth: float,
) -> Panels:
    """Panels that are each within `tolerance` of their owner's absolute total, or its `floor`.

    `middle` says where to cut a panel, and whether to bend. `guess` stands for the totals until
    they are evaluated. `regrowth` is the most that a tail which is not yet falling can gain.
    """
    count = len(floor)
    for _ in range(_ROUNDS):
        checkpoint()
        owner = panels["owner"]
        total = np.maximum(log_sums(owner, panels["mass"], count)[1], guess)
        limit = np.maximum(total + np.log(tolerance), floor)
        allowed, guess = limit[owner], -np.inf
        stale = (panels["noise"] > allowed) & (panels["floor"] > allowed + 2)
        room = ~stale & (np.bincount(owner, minlength=count)[owner] < _MOST_PANELS)
        reach = np.maximum(-panels["low"], panels["high"])
        length = panels["high"] - panels["low"]
        split = room & (panels["error"] > np.maximum(allowed, panels["noise"] + 0.5))
        split &= length > 1e-13 * reach
        extend = room & ~split & (panels["tail"] > allowed) & (reach < _FARTHEST)
        if not (stale.any() or split.any() or extend.any()):
            break
        fresh = [panels[stale]]
        if split.any():
            fresh += halves(panels[split], *middle(panels[split]))
        if extend.any():
            fresh.append(beyond(panels[extend], np.maximum(1.5 * length, 0.4 * reach)[extend]))
            panels = panels.copy()
            panels["open"][extend], panels["tail"][extend] = 0, -np.inf
        new = joined(*fresh)
        _evaluate(new, integrand, limit[new["owner"]], regrowth)
        panels = joined(panels[~(stale | split)], new)
    return panels


def _evaluate(panels: Panels, integrand: Integrand, allowed: Array, regrowth: float) -> None:
    places, length = nodes(panels), np.log(panels["high"] - panels["low"])
    found = integrand(panels["owner"], places, allowed - length - 2)
    slopes = _SLOPES[panels["bend"].astype(int) + 1]
    logs = found.log + slopes
    top = np.maximum(logs.max(1), -1e308)
    values = found.sign * np.exp(logs - top[:, None])
    series, bent = values @ _TO_SERIES, panels["bend"] != 0
    if bent.any():
        series[bent] = values[bent] @ _BENT_TO_SERIES
    last, earlier = np.abs(series[:, -3:]).max(1), np.abs(series[:, -8:-5]).max(1)
    # The rule is exact to twice the degree of the series, which counts only if that decays fast.
    error = last * np.clip(np.nan_to_num(10 * (last / earlier) ** 2, nan=1), 0.005, 1)
    doubts = found.error + slopes
    worst = np.clip(doubts.max(1), -1e308, 1e308)
    noise = worst + np.log(np.exp(doubts - worst[:, None]) @ _WEIGHTS)
    panels["sign"], panels["floor"] = np.sign(series[:, 0]), allowed
    panels["mass"] = np.log(np.abs(series[:, 0])) + top + length
    panels["error"], panels["noise"] = np.log(error) + top + length, noise + length
    panels["tail"] = _tail(panels["open"], places, np.logaddexp(found.log, found.error), regrowth)


def _tail(side: Array, places: Array, logs: Array, regrowth: float) -> Array:
    """The mass past an open end, if the decay seen there goes on."""
    left = side < 0
    edge, inner = np.where(left, logs[:, 0], logs[:, -1]), np.where(left, logs[:, 2], logs[:, -3])
    gap = np.where(left, places[:, 2] - places[:, 0], places[:, -1] - places[:, -3])
    rate = np.fmin(np.fmax((inner - edge) / gap, 0), 10)
    # What is not yet falling must be followed, unless it is too small ever to come back.
    return np.where(side == 0, -np.inf, edge + np.where(rate > 0, -np.log(rate), regrowth))
