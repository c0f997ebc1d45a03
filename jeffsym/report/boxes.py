"""A formula as a run of measured pieces, and its breaking into lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from math import inf
from typing import NamedTuple


class Binding(IntEnum):
    """How tightly a formula holds together. A looser one needs brackets inside a tighter one."""

    LIST = 0
    LOGIC = 1
    RELATION = 2
    SUM = 3
    OPEN = 4
    """Would swallow what follows it: a/b, log p, a sum sign."""
    PRODUCT = 5
    POWER = 6
    ATOM = 7


class Piece(NamedTuple):
    code: str
    width: float
    cost: float = inf
    """What a line break just before this piece costs."""
    resumed: str = ""
    """What replaces `code` at the start of a line."""


@dataclass(frozen=True)
class Box:
    pieces: tuple[Piece, ...]
    binding: Binding = Binding.ATOM
    height: int = 0
    """0 for plain letters, 1 with big brackets, 2 for a built-up fraction, and so on."""

    @property
    def code(self) -> str:
        return "".join(piece.code for piece in self.pieces)

    @property
    def width(self) -> float:
        return sum(piece.width for piece in self.pieces)

    def bound(self, binding: Binding) -> "Box":
        return Box(self.pieces, binding, self.height)

    def nested(self) -> "Box":
        """The same formula inside brackets, where a break reads worse."""
        pieces = tuple(piece._replace(cost=piece.cost + 14) for piece in self.pieces)
        return Box(pieces, self.binding, self.height)


def solid(code: str, width: float, binding: Binding = Binding.ATOM, height: int = 0) -> Box:
    return Box((Piece(code, width),), binding, height)


def run(boxes: Iterable[Box], binding: Binding = Binding.ATOM) -> Box:
    boxes = list(boxes)
    pieces = tuple(piece for box in boxes for piece in box.pieces)
    return Box(pieces, binding, max((box.height for box in boxes), default=0))


def joined(boxes: Iterable[Box], separator: Box, binding: Binding) -> Box:
    return run([part for box in boxes for part in (separator, box)][1:], binding)


def broken(box: Box, limit: float) -> list[str]:
    """The cheapest lines of at most `limit`. A stretch that cannot be broken gets its own line."""
    if box.width <= limit:
        return [box.code]
    pieces = box.pieces
    starts = [0, *(k for k, piece in enumerate(pieces) if k and piece.cost < inf), len(pieces)]
    offsets = [0.0]
    for piece in pieces:
        offsets.append(offsets[-1] + piece.width)
    best = [(0.0, 0)]
    for end in range(1, len(starts)):
        choices: list[tuple[float, int]] = []
        for begin in reversed(range(end)):
            width = offsets[starts[end]] - offsets[starts[begin]]
            if choices and width > limit:
                break
            cost = pieces[starts[begin]].cost if begin else 0
            choices.append((best[begin][0] + cost + 2 + (1 - width / limit) ** 2, begin))
        best.append(min(choices))
    lines, end = [], len(starts) - 1
    while end:
        begin = best[end][1]
        first, *rest = pieces[starts[begin] : starts[end]]
        lines.append((first.resumed if begin else first.code) + "".join(p.code for p in rest))
        end = begin
    return lines[::-1]
