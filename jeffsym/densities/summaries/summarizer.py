"""Each summary, from the user's words to a number: checks, then closed forms, then quadrature."""

from collections.abc import Callable
from functools import cached_property, wraps
from threading import RLock
from typing import Any, TypeVar

import sympy as sp

from jeffsym.calculus.maps.monotone import guards
from jeffsym.calculus.maps.regions import opened
from jeffsym.calculus.quadrature.whole import listed_points
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.densities.blocks import Block, product
from jeffsym.densities.measure import Measure
from jeffsym.densities.numbers import require_proper
from jeffsym.densities.propriety import Propriety
from jeffsym.densities.summaries.mode import Mode, find_mode, mode_of_states
from jeffsym.densities.summaries.part import Part
from jeffsym.densities.summaries.states import Finite
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.notation.expressions import parse_condition, parse_expression
from jeffsym.notation.names import listed, shown
from jeffsym.notation.values import parse_value
from jeffsym.report.text import plain

Method = TypeVar("Method", bound=Callable[..., Any])

_MOST_STATES = 200
_KINDS = ("equal-tailed", "highest-density")


def _summary(method: Method) -> Method:
    """No summary of a density that may not exist; and one thread at a time in the caches."""

    @wraps(method)
    def guarded(self: "Summarizer", *args: Any) -> Any:
        require_proper(
            self.measure, self.propriety(), method.__name__.replace("prob", "probabilities")
        )
        with self.lock:
            return method(self, *args)

    return guarded  # type: ignore[return-value]


class Summarizer:
    def __init__(self, measure: Measure, propriety: Callable[[], Propriety]) -> None:
        self.measure, self.propriety = measure, propriety
        self.whole = Block(measure.kernel, measure.params, measure.constants)
        self.lock = RLock()
        self._parts: dict[tuple[Block, ...], Part] = {}

    @cached_property
    def finite(self) -> Finite | None:
        measure = self.measure
        states = [(dict(zip(measure.params, point, strict=True)), w) for point, w in measure.states]
        if not states and all(domain.discrete for domain in measure.params.values()):
            points = listed_points(measure.params, _MOST_STATES) or ()
            states = [(point, measure.kernel.xreplace(point)) for point in points]
        return Finite(states, measure.constants) if states else None

    @cached_property
    def blocks(self) -> list[Block]:
        return self.whole.independent()

    def part(self, expr: sp.Basic) -> Part:
        """The product of the independent blocks that `expr` involves."""
        blocks = tuple(
            block for block in self.blocks if not expr.free_symbols.isdisjoint(block.over)
        )
        if blocks not in self._parts:
            singles = (
                [self.part(block.over.symbols[0]) for block in blocks] if len(blocks) > 1 else []
            )
            self._parts[blocks] = Part(product(blocks, self.whole), self.measure, singles)
        return self._parts[blocks]

    def function(self, expr: object) -> sp.Expr:
        if expr is None and len(self.measure.params) > 1:
            raise ModelError(
                f"Say which function to summarize, such as one of {listed(self.measure.params)}."
            )
        g = (
            self.measure.params.symbols[0]
            if expr is None
            else parse_expression(expr, self.measure.names)
        )
        self._require_real(g)
        return g

    def _require_real(self, expr: sp.Basic) -> None:
        if expr.has(sp.nan, sp.zoo, sp.I):
            raise ModelError(f"{plain(expr)} is not a real number. Choose a function that is.")
        if self.finite or expr.has(sp.Piecewise):
            return
        region = opened(self.measure.region, self.measure.params)
        for inner, positive in guards(expr):
            if positive and self._varies(inner) and not is_nonnegative(inner, region):
                share = self.part(inner).prob(inner < 0)
                if share != 0 and not share.is_zero:
                    raise ModelError(
                        f"{plain(expr)} is not real where {plain(inner < 0)}, which has "
                        f"probability {plain(share.evalf(3))}. Choose a function that is real "
                        "throughout."
                    )

    def _varies(self, expr: sp.Basic) -> bool:
        return not expr.free_symbols.isdisjoint(self.measure.params)

    @_summary
    def mean(self, expr: object) -> sp.Expr:
        g = self.function(expr)
        return (self.finite or self.part(g)).mean(g) if self._varies(g) else g

    @_summary
    def sd(self, expr: object) -> sp.Expr:
        g = self.function(expr)
        return (self.finite or self.part(g)).sd(g) if self._varies(g) else sp.S.Zero

    @_summary
    def quantile(self, expr: object, level: object) -> sp.Expr:
        g, share = self.function(expr), parse_level(level)
        return (self.finite or self.part(g)).quantile(g, share) if self._varies(g) else g

    @_summary
    def interval(self, expr: object, level: object, kind: object) -> tuple[sp.Expr, sp.Expr]:
        g, share = self.function(expr), parse_level(level)
        if kind not in _KINDS:
            raise ModelError(
                f'{shown(kind)} is no kind of interval. Use "{_KINDS[0]}" or "{_KINDS[1]}".'
            )
        if kind == "equal-tailed" or not self._varies(g):
            return self.quantile(g, (1 - share) / 2), self.quantile(g, (1 + share) / 2)
        ends = (self.finite or self.part(g)).highest(g, share)
        if ends is None:
            raise UndecidedError(
                f"The values of {plain(g)} of highest density do not form one interval: it has "
                "several modes, or a flat top. Use an equal-tailed interval, or .plot()."
            )
        return ends

    @_summary
    def prob(self, text: object) -> sp.Expr:
        condition = parse_condition(text, self.measure.names)
        self._require_real(condition)
        if not self._varies(condition):
            return sp.Piecewise((1, condition), (0, True))
        return (self.finite or self.part(condition)).prob(condition)

    @_summary
    def mode(self) -> Mode:
        return self._mode

    @cached_property
    def _mode(self) -> Mode:
        if self.finite:
            return mode_of_states(self.finite.modes(), self.measure)
        return find_mode([self.part(block.over.symbols[0]) for block in self.blocks], self.measure)


def parse_level(level: object) -> sp.Expr:
    share = parse_value(level)
    if not 0 < share < 1:
        raise ModelError(
            f"The level {shown(level)} is not between 0 and 1. Give a share, such as 0.95."
        )
    return share
