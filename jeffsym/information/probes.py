"""A quick search for a point at which a declaration breaks a condition.

Floating point only proposes points, many of them close to the corners of the region. Each is
confirmed in ball arithmetic, so a valid declaration is never refused.
"""

from collections.abc import Callable
from functools import cached_property
from random import Random

import numpy as np
import sympy as sp
from flint import arb
from numpy.typing import NDArray

from jeffsym.calculus import arrays, balls
from jeffsym.calculus.region import Domain, Region
from jeffsym.notation.names import listed

_CENTRAL, _COUNT, _CONFIRMATIONS = 16, 256, 3
_EXTREMES = (1, 10**3, 10**6 - 10**3, 10**6 - 1)
_ROUNDING = 1e-13
Floats = NDArray[np.float64]


class Probes:
    def __init__(self, region: Region) -> None:
        self.region = region

    @cached_property
    def _shares(self) -> dict[sp.Symbol, NDArray[np.int64]]:
        """How far along its domain each symbol is at each point, in millionths."""
        noise = Random(0).randbytes(len(self.region) * _COUNT * 2)
        where, how_extreme = np.frombuffer(noise, np.uint8).astype(int).reshape(2, -1, _COUNT)
        central, extreme = 2 * 10**5 + where * 2000, np.take(_EXTREMES, where % len(_EXTREMES))
        shares = np.where(
            how_extreme < np.linspace(-100, 330, _COUNT), extreme, 1000 + where * 3900
        )
        shares[:, :_CENTRAL] = central[:, :_CENTRAL]
        return dict(zip(self.region, shares, strict=True))

    @cached_property
    def _floats(self) -> dict[sp.Symbol, Floats]:
        values: dict[sp.Symbol, Floats] = {}
        for symbol, domain in self.region.items():
            share = self._shares[symbol] / 10**6
            if domain.values:
                choices = np.array(domain.values, dtype=float)
                values[symbol] = choices[(share * len(choices)).astype(int)]
                continue
            low, high = (arrays.evaluate(end, values, np.inf) for end in (domain.low, domain.high))
            value = _along(domain, low, high, share)
            values[symbol] = np.rint(value) if domain.integer else value
        return values

    def _exact(self, position: int, expr: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
        point: dict[sp.Symbol, sp.Expr] = {}
        for symbol, domain in self.region.needed_for(expr.free_symbols).items():
            share, ends = (
                sp.Rational(int(self._shares[symbol][position]), 10**6),
                domain.subs(point),
            )
            if domain.values:
                point[symbol] = domain.values[int(share * len(domain.values))]
                continue
            value = _along(domain, ends.low, ends.high, share)
            point[symbol] = sp.floor(value + sp.S.Half) if domain.integer else value
        return point

    def _values(self, expr: sp.Expr) -> Floats:
        with np.errstate(all="ignore"):
            return np.broadcast_to(arrays.evaluate(expr, self._floats, tolerance=np.inf), _COUNT)

    def _confirmed(
        self, expr: sp.Expr, suspects: NDArray[np.bool_], broken: Callable[[arb], bool]
    ) -> str | None:
        for position in np.flatnonzero(suspects)[:_CONFIRMATIONS]:
            point = self._exact(int(position), expr)
            with balls.precision(200):
                value = balls.enclose(expr, {s: balls.enclose(v, {}) for s, v in point.items()})
                if broken(value) or (not value.is_finite() and _is_complex(expr, point)):
                    place = listed(f"{s} = {float(v):.6g}" for s, v in point.items())
                    return f"at {place}" if point else "anywhere"
        return None

    def where_negative(self, expr: sp.Expr) -> str | None:
        """Words for a place where `expr` is negative or not real, if one is found."""
        if expr.is_Atom and expr.is_nonnegative:
            return None
        return self._confirmed(expr, ~(self._values(expr) > -_ROUNDING), lambda ball: ball < 0)

    def where_nonzero(self, expr: sp.Expr) -> str | None:
        if expr == 0:
            return None
        suspects = abs(self._values(expr)) > _ROUNDING
        suspects[0] |= not suspects.any()  # a difference may be too small for floats
        return self._confirmed(expr, suspects, lambda ball: ball != 0)


def _along(domain: Domain, low: sp.Expr, high: sp.Expr, share: sp.Expr) -> sp.Expr:
    """The value at this share of the way between the ends, for arrays and exact numbers alike."""
    if domain.bounded:
        return low + (high - low) * share
    if domain.low != -sp.oo:
        return low + share / (1 - share)
    if domain.high != sp.oo:
        return high - share / (1 - share)
    return (share - (1 - share)) / (4 * share * (1 - share))


def _is_complex(expr: sp.Expr, point: dict[sp.Symbol, sp.Expr]) -> bool:
    return bool(expr.xreplace({s: sp.Float(v.n()) for s, v in point.items()}).n().has(sp.I))
