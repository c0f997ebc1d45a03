"""A prior on finitely many points."""

from collections.abc import Iterable, Mapping
from typing import Any

import sympy as sp

from jeffsym.errors import ModelError
from jeffsym.notation.names import listed, parse_name, shown
from jeffsym.notation.values import parse_value
from jeffsym.report.result import Result
from jeffsym.steps import Step, Table, step

_FORM = 'as in States([({"q": 0.2}, "1/2"), ({"q": 0.4}, "1/2")])'


class States(Result):
    """Points, each with its weight. The weights are scaled to add to one."""

    points: tuple[dict[str, sp.Expr], ...]
    weights: tuple[sp.Expr, ...]

    def __init__(self, states: Iterable[tuple[Mapping[Any, Any], Any]]) -> None:
        pairs = [_parse(state) for state in (states if isinstance(states, Iterable) else [states])]
        total = sp.Add(*(weight for _, weight in pairs))
        if total == 0:
            raise ModelError(f"No state has a positive weight. Give some, {_FORM}.")
        self.points = tuple(point for point, _ in pairs)
        self.weights = tuple(weight / total for _, weight in pairs)
        for point in self.points:
            if point.keys() != self.points[0].keys():
                raise ModelError(
                    f"One state names {listed(self.points[0])}, and another {listed(point)}. "
                    "Give every state a value for the same parameters."
                )

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.headline()

    def headline(self) -> tuple[Step, ...]:
        names = list(self.points[0])
        rows = [
            (*(point[name] for name in names), weight)
            for point, weight in zip(self.points, self.weights, strict=True)
        ]
        table = Table((*map(sp.Symbol, names), "probability"), tuple(rows))
        return (step("states", "A prior on {0} states:", len(rows), show=[table]),)


def _parse(state: object) -> tuple[dict[str, sp.Expr], sp.Expr]:
    if not (isinstance(state, tuple | list) and len(state) == 2 and isinstance(state[0], Mapping)):
        raise ModelError(f"{shown(state)} is no state. Give a point and its weight, {_FORM}.")
    weight = parse_value(state[1])
    if weight < 0:
        raise ModelError(f"The weight {shown(state[1])} is negative. Give zero or more.")
    return {parse_name(name): parse_value(value) for name, value in state[0].items()}, weight
