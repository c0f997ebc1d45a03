"""The Fisher information of a sample."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from threading import RLock
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.algebra import Algebra
from jeffsym.calculus.algebra.matrices import Matrix, determinant, inverse
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.region import Region
from jeffsym.errors import NonRegularError, NotIdentifiedError, UndecidedError
from jeffsym.information.description import describe
from jeffsym.information.design import design_determinant, summed
from jeffsym.information.expected import Narration, row_information
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.narration import is_sample, stated
from jeffsym.information.score import gradient, hessian, only_entry, over_sample
from jeffsym.information.verification import values_at
from jeffsym.notation.names import listed
from jeffsym.notation.values import parse_point
from jeffsym.report.result import Result
from jeffsym.report.text import plain
from jeffsym.steps import Step, step
from jeffsym.timing import timed

# Narrating adds atoms to the derivation's algebra, which threads must not do at once.
_narrating = RLock()


class Information(Result):
    """The expected information, with rows and columns in the order of `params`."""

    def __init__(self, declared: Likelihood) -> None:
        found = row_information(declared)
        self._declared, self._likelihood = declared, found.likelihood
        self._row = (
            found.matrix
            if declared.size == 1
            else found.matrix.applyfunc(lambda entry: declared.size * entry)
        )
        self._narrate: Narration | tuple[Step, ...] = found.narrate

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_narrate": self._row_steps()}

    @property
    def params(self) -> Region:
        """The parameters, on the part of their region where the information is finite."""
        return self._likelihood.params

    @property
    def constants(self) -> Region:
        design = self._likelihood.design
        return self._likelihood.constants.without(design.symbols if design else ())

    @property
    def given(self) -> Region:
        return self.constants + self.params

    def _exact(self, matrix: sp.ImmutableMatrix) -> Matrix:
        algebra = Algebra(self._likelihood.given)
        return [[algebra.convert(entry) for entry in row] for row in matrix.tolist()]

    @cached_property
    def matrix(self) -> sp.ImmutableMatrix:
        design = self._likelihood.design
        if design is None:
            return self._row
        return sp.ImmutableMatrix(
            [[summed(e, design) for e in row] for row in self._exact(self._row)]
        )

    @property
    def scalar(self) -> sp.Expr:
        return only_entry(self.matrix, self.params, "matrix")

    @timed()
    def minor(self, symbols: Iterable[sp.Symbol]) -> sp.Expr:
        """The determinant of the block of these parameters."""
        positions = sorted(self.params.symbols.index(symbol) for symbol in symbols)
        if not positions:
            return sp.S.One
        block, design = (
            self._exact(self._row.extract(positions, positions)),
            self._likelihood.design,
        )
        if design is not None:
            return design_determinant(block, design, self.given)
        return block[0][0].algebra.express(determinant(block))

    @cached_property
    def det(self) -> sp.Expr:
        return self.minor(self.params)

    def require_nonsingular(self) -> None:
        """A determinant that the algebra leaves standing may still be zero: evaluate it."""
        values = []
        for point in self.given.opposite_points() if self.det != 0 else ():
            values.append(balls.evaluate(self.det, point, 3))
            if values[-1] > 0:
                return
        if not all(balls.to_float(value) == 0 for value in values):
            raise UndecidedError(
                "Could not tell the information's determinant from zero. Ask model.identify() "
                "which parameters the data can tell."
            )
        raise NotIdentifiedError(
            f"The information in {listed(self.params)} is singular everywhere. Ask "
            "model.identify() which combinations the data can tell."
        )

    @cached_property
    @timed()
    def inverse(self) -> sp.ImmutableMatrix:
        self.require_nonsingular()
        rows = inverse(self._exact(self.matrix))
        return sp.ImmutableMatrix([[entry.algebra.express(entry) for entry in row] for row in rows])

    @cached_property
    @timed()
    def observed(self) -> sp.ImmutableMatrix:
        """Minus the Hessian of the log-likelihood, in the data."""
        likelihood, size = self._declared, len(self.params)
        upper = {
            key: over_sample(likelihood, -e)
            for key, e in hessian(likelihood, gradient(likelihood)).items()
        }
        return sp.ImmutableMatrix(size, size, lambda j, k: upper[min(j, k), max(j, k)])

    @timed()
    def at(self, point: Mapping[Any, Any]) -> Array:
        """The matrix in floats."""
        declared = self._declared.given.only(self.given)
        unused = declared.without(declared.needed_for(self.matrix.free_symbols))
        values = parse_point(point, declared, partial=True)
        parse_point(
            {s.name: v for s, v in values.items() if s not in unused}, declared.without(unused)
        )
        for symbol in self._narrowed:
            if (
                symbol in values
                and self.given[symbol].subs(values).condition(values[symbol]) == sp.false
            ):
                raise NonRegularError(
                    f"The information is finite only where {plain(self._narrowed)}, and "
                    f"{symbol} = {plain(values[symbol])}."
                )
        matrix = values_at(self.matrix, values, 1e-11)
        if np.isnan(matrix).any():
            raise UndecidedError("The information has no value that could be computed there.")
        return matrix

    @property
    def _narrowed(self) -> Region:
        return Region((s, d) for s, d in self.given.items() if d != self._declared.given[s])

    def restrictions(self) -> tuple[Step, ...]:
        text = "The information is finite only where {0}, so only that part of the region is used."
        return (step("finite-part", text, self._narrowed),) if self._narrowed else ()

    def _row_steps(self) -> tuple[Step, ...]:
        with _narrating:
            if not isinstance(self._narrate, tuple):
                self._narrate = self._narrate()
            return self._narrate

    @cached_property
    @timed()
    def derivation(self) -> tuple[Step, ...]:
        """The steps that follow the model's description."""
        steps = (*self._row_steps(), *self.restrictions())
        if not is_sample(self._declared):
            return steps
        text = "Independent rows add their information, so the sample has"
        return (
            *steps,
            step("sample-information", text, show=[stated(self._declared, self.matrix)]),
        )

    @property
    def steps(self) -> tuple[Step, ...]:
        return (*self._declared.steps, *describe(self._declared), *self.derivation)

    def headline(self) -> tuple[Step, ...]:
        known = [each for each in describe(self._declared) if each.rule == "known"]
        text = "The Fisher information in {0} is"
        answer = step(
            "fisher", text, self.params.symbols, show=[stated(self._declared, self.matrix)]
        )
        return (answer, *known, *self.restrictions())


@lru_cache(maxsize=32)
def fisher(likelihood: Likelihood) -> Information:
    return Information(likelihood)
