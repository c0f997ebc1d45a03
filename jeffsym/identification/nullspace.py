"""The directions that all the gradients seen so far leave flat."""

from copy import copy
from typing import Any

from flint import arb

from jeffsym.identification.jets import Gradient, Number


class ImpreciseError(Exception):
    """A ball around zero is too wide to be taken for zero."""


class NullSpace:
    """Gaussian elimination, one row at a time. Each vector is 1 at its own free position."""

    def __init__(self, size: int, one: Number) -> None:
        self.size, self.one = size, one
        self.vectors: dict[int, Gradient] = {i: {i: one} for i in range(size)}

    @property
    def rank(self) -> int:
        return self.size - len(self.vectors)

    def fresh(self) -> "NullSpace":
        """One in the same arithmetic that has seen no row."""
        space = copy(self)
        NullSpace.__init__(space, self.size, self.one)
        return space

    def annihilates(self, row: Gradient) -> bool:
        return self._pivot(self._slopes(row), row) is None

    def is_axis(self, position: int) -> bool:
        """Whether moving this one parameter alone is flat."""
        others = (entry for i, entry in self.vectors.get(position, {}).items() if i != position)
        return position in self.vectors and not any(entry != 0 for entry in others)

    def absorb(self, row: Gradient) -> bool:
        """Keep only what is flat for this row too. Says whether the rank grew."""
        slopes = self._slopes(row)
        pivot = self._pivot(slopes, row)
        if pivot is None:
            return False
        leaving, steepest = self.vectors.pop(pivot), slopes.pop(pivot)
        for free, slope in slopes.items():
            vector, share = self.vectors[free], -slope / steepest
            for i, entry in leaving.items():
                vector[i] = vector[i] + share * entry if i in vector else share * entry
        return True

    def _slopes(self, row: Gradient) -> dict[int, Number]:
        slopes = {}
        for free, vector in self.vectors.items():
            short, long = (vector, row) if len(vector) < len(row) else (row, vector)
            terms = [entry * long[i] for i, entry in short.items() if i in long]
            if terms and not self._is_nothing(slope := sum(terms[1:], terms[0])):
                slopes[free] = slope
        return slopes

    def _is_nothing(self, number: Number) -> bool:
        return not number

    def _pivot(self, slopes: dict[int, Number], row: Gradient) -> int | None:
        return next(iter(slopes), None)


class BallNullSpace(NullSpace):
    """A pivot is proved not to be zero. A ball around zero counts as zero within `tolerance`."""

    def __init__(self, size: int, tolerance: arb) -> None:
        super().__init__(size, arb(1))
        self.tolerance = tolerance

    def _is_nothing(self, number: Number) -> bool:
        return bool(number.is_zero())

    def _pivot(self, slopes: dict[int, Any], row: Gradient) -> int | None:
        sure = [free for free, slope in slopes.items() if slope.rel_accuracy_bits() > 8]
        if sure:
            return max(sure, key=lambda free: slopes[free].abs_lower())
        limit = self.tolerance * max([arb(1), *(entry.abs_lower() for entry in row.values())])
        if not all(slope.contains(0) and slope.rad() < limit for slope in slopes.values()):
            raise ImpreciseError
        return None
