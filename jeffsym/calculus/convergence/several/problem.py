"""An integral under study, and what an argument has established about it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import sympy as sp

from jeffsym.calculus.balls import enclose
from jeffsym.calculus.cases import ANY, Case, Signs
from jeffsym.calculus.conditions import simplify_condition
from jeffsym.calculus.convergence.several.data import whole_batch
from jeffsym.calculus.convergence.several.forms import NOT_SMOOTH
from jeffsym.calculus.convergence.several.product import Product, gathered, varies
from jeffsym.calculus.region import Domain, Point, Region, declare
from jeffsym.calculus.rows import ROW, Gram, is_row_sum
from jeffsym.calculus.signs import possible_signs
from jeffsym.steps import Step, equation, step


@dataclass(frozen=True)
class Outcome:
    """The integral is finite where `sufficient` holds, and only where `necessary` does."""

    sufficient: sp.Basic = sp.false
    necessary: sp.Basic = sp.true
    steps: tuple[Step, ...] = ()

    @classmethod
    def exactly(cls, condition: sp.Basic, *steps: Step) -> "Outcome":
        return cls(condition, condition, steps)

    @property
    def is_open(self) -> bool:
        return bool(self.sufficient == sp.false and self.necessary == sp.true)

    def is_decided(self, case: Case) -> bool:
        if self.sufficient == self.necessary or self.is_open:
            return not self.is_open
        gap = sp.And(case.condition(), self.necessary, sp.Not(self.sufficient))
        return bool(simplify_condition(gap, case.region) == sp.false)

    def after(self, *steps: Step) -> "Outcome":
        return replace(self, steps=steps + self.steps)

    def of_a_larger_kernel(self) -> "Outcome":
        return replace(self, necessary=sp.true)

    def of_a_smaller_kernel(self) -> "Outcome":
        return replace(self, sufficient=sp.false)


def all_of(outcomes: Iterable[Outcome]) -> Outcome:
    """Finite when each of these is. It stops at one that is infinite, which is argument enough."""
    found = []
    for outcome in outcomes:
        if outcome.necessary == sp.false:
            return outcome
        found.append(outcome)
    return Outcome(
        sp.And(*(outcome.sufficient for outcome in found)),
        sp.And(*(outcome.necessary for outcome in found)),
        tuple(own for outcome in found for own in outcome.steps),
    )


@dataclass(frozen=True)
class Problem:
    """∫ |kernel| over `over`, for the constants of `case`."""

    kernel: sp.Expr
    over: Region
    case: Case

    @cached_property
    def variables(self) -> frozenset[sp.Symbol]:
        return frozenset(self.over)

    @cached_property
    def region(self) -> Region:
        return self.case.region + self.over

    @cached_property
    def product(self) -> Product:
        return Product(self.variables, self.kernel)

    @property
    def leaves(self) -> list[sp.Symbol]:
        """The variables on which no other's range depends."""
        bounding = set().union(*(domain.free_symbols for domain in self.over.values()))
        return [x for x in self.over if x not in bounding]

    def varies(self, expr: sp.Basic) -> bool:
        return varies(expr, self.variables)

    def with_kernel(self, kernel: sp.Expr, over: Region | None = None) -> "Problem":
        return Problem(kernel, self.over if over is None else over, self.case)

    def fresh(self, domain: Domain, *taken: sp.Symbol) -> sp.Symbol:
        used = {symbol.name for symbol in (*self.region, *self.kernel.atoms(sp.Symbol), *taken)}
        names = (f"{letter}{k or ''}" for k in count() for letter in "uvwz")
        return declare(next(name for name in names if name not in used), domain)

    def substituted(self, x: sp.Symbol, value: sp.Expr, u: sp.Symbol, domain: Domain) -> "Problem":
        """The same integral in u, where x = `value`."""
        over = Region(
            (u, domain) if s == x else (s, d.subs({x: value})) for s, d in self.over.items()
        )
        slope = sp.factor_terms(sp.together(value.diff(u)))
        changed = self.with_kernel(self.kernel.xreplace({x: value}), over)
        return changed.with_kernel(changed.kernel * changed.magnitude(slope))

    def signs(self, expr: sp.Expr) -> Signs:
        """The signs that `expr` may take."""
        if not self.varies(expr):
            return self.case.signs(expr)
        if expr.is_Mul:
            signs = frozenset({1})
            for factor in expr.args:
                signs = frozenset(a * b for a in signs for b in self.signs(factor))
            return signs
        if is_row_sum(expr):
            batch = whole_batch(expr, self.case)
            signs = Problem(expr, self.over, batch.case).signs(batch.summand)
            return ANY if signs >= {-1, 1} else signs
        if expr.is_Add:
            terms = [self.signs(term) for term in expr.args]
            if not (signs := frozenset().union(*terms)) >= {-1, 1}:
                return signs if all(0 in own for own in terms) else signs - {0}
        if isinstance(expr, Gram):
            return frozenset({0, 1})
        if isinstance(expr, sp.log):
            return self.signs(expr.args[0] - 1)
        if expr.is_Pow and expr.exp.is_Integer:
            return frozenset(
                s ** abs(expr.exp.p) for s in self.signs(expr.base) if s or expr.exp > 0
            )
        return possible_signs(expr, self.region)

    def weak_sign(self, expr: sp.Expr) -> int:
        """1 if never negative, -1 if never positive, else 0."""
        signs = self.signs(expr)
        return 1 if -1 not in signs else -1 if 1 not in signs else 0

    def magnitude(self, expr: sp.Expr) -> sp.Expr:
        if expr.is_positive:
            return expr
        sign = 0 if ROW in expr.free_symbols else self.weak_sign(expr)
        return sign * expr if sign else sp.Abs(expr, evaluate=False)

    def rebuilt(
        self, powers: Mapping[sp.Expr, sp.Expr], terms: Mapping[sp.Expr, sp.Expr]
    ) -> sp.Expr:
        """The kernel with these parts of a `Product`."""
        exponent = sp.Add(*(coefficient * part for part, coefficient in terms.items()))
        factors = (self.magnitude(base) ** power for base, power in powers.items())
        return sp.Mul(sp.exp(exponent), *factors)

    def test_points(self) -> list[dict[sp.Symbol, sp.Expr]]:
        return self.region.test_points(2) + self.region.test_points(10, wide=True)

    def fixed_points(self) -> list[dict[sp.Symbol, sp.Expr]]:
        """Test points that lie in the region whatever the constants are."""
        moving = any(domain.free_symbols - self.variables for domain in self.over.values())
        return [] if moving else self.test_points()

    def is_somewhere_nonzero(self) -> bool:
        """Proved, on an open set and for all constants. Named integrals count as nonzero."""
        return not self._doubtful or any(map(self.is_nonzero_at, self.test_points()))

    def is_nonzero_at(self, point: Point) -> bool:
        return all(
            self._survives_constants(base) and abs(enclose(base, point)) > 0
            for base in self._doubtful
        )

    @property
    def may_vanish(self) -> bool:
        """The kernel may be zero on some open set, which an analytic one cannot be."""
        return any(map(self.may_be_flat, self._doubtful))

    def may_be_flat(self, expr: sp.Expr) -> bool:
        if expr.is_Mul or isinstance(expr, sp.Abs):
            return any(map(self.may_be_flat, expr.args))
        if expr.is_Pow or (is_row_sum(expr) and self.weak_sign(expr)):
            return self.may_be_flat(expr.args[0])
        if (
            expr.has(*NOT_SMOOTH)
            and expr.is_Add
            and {*map(self.weak_sign, expr.args)} in ({1}, {-1})
        ):
            return all(map(self.may_be_flat, expr.args))
        return bool(expr.has(*NOT_SMOOTH))

    @cached_property
    def _doubtful(self) -> list[sp.Expr]:
        return [b for b in self.product.powers if not b.has(sp.Integral) and 0 in self.signs(b)]

    def _survives_constants(self, base: sp.Expr) -> bool:
        if base.free_symbols <= self.variables:
            return True
        terms = gathered(sp.Add.make_args(base), self.variables)
        plain = all(part.free_symbols <= self.variables for part in terms)
        return (
            plain
            and not base.has(*NOT_SMOOTH)
            and any(0 not in self.signs(c) for c in terms.values())
        )


Settle = Callable[[Problem], Outcome]
Move = Callable[[Problem, Settle], Iterator[Outcome]]
"""A way of arguing. It yields an outcome for each way in which it applies."""


def shown(problem: Problem, rule: str, text: str, *values: Any) -> Step:
    """A step whose sentence leads into the kernel of `problem`."""
    return step(rule, text, *values, show=[equation(problem.kernel)])
