"""Every point of an interval at which an expression vanishes, or may be singular.

Both searches are complete, or raise `Unknown`; they may also list harmless points. A root with no
closed form is a hidden symbol, which the finder's case brackets and knows to be a root.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cmp_to_key
from itertools import combinations, islice, pairwise
from typing import Any

import sympy as sp

from jeffsym.calculus.asymptotics.elementary import DEFINITIONS
from jeffsym.calculus.asymptotics.local import Approach, Local, zeta_derivative
from jeffsym.calculus.asymptotics.row_sums import Group
from jeffsym.calculus.cases import ANY, POSITIVE, ZERO, Case, Hidden, Split, Unknown, oriented
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.inequalities import multiplied_out
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.roots import isolation
from jeffsym.calculus.rows import Gram, each_row, is_row_sum
from jeffsym.calculus.same_sign import range_bounds, same_sign_factors
from jeffsym.timing import checkpoint

Points = list[sp.Expr]

KINKS = (sp.Piecewise, sp.Abs, sp.Min, sp.Max, sp.sign, sp.Heaviside)
_CONTINUOUS = (
    *(sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.atan, sp.asin, sp.acos, sp.Abs, sp.Min, sp.Max),
    *(sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.acosh, sp.erf, sp.erfc, Phi),
)
_SINGULAR_AT_ZERO = (sp.log, sp.Ei, sp.besseli, sp.besselk, sp.expint, sp.uppergamma)
_MOST_DERIVATIVES = 6
_MOST_LEVELS = 200


class Finder:
    def __init__(self, x: sp.Symbol, case: Case) -> None:
        self.x, self.case = x, case
        self._roots: dict[sp.Expr, Points] = {}
        self._found: dict[tuple[sp.Expr, sp.Expr, sp.Expr], Points] = {}
        self._asked: list[tuple[sp.Expr, sp.Expr, sp.Expr]] = []
        self._derivatives = 0

    def inside(self, low: sp.Expr, high: sp.Expr) -> Case:
        return self.case.including(self.x, Domain(low, high))

    def local(self, point: sp.Expr, side: int) -> Local:
        return Local(Approach(self.x, point, side), self.case)

    def pieces(
        self, cuts: Points, low: sp.Expr, high: sp.Expr
    ) -> Iterator[tuple[sp.Expr, sp.Expr]]:
        return pairwise([low, *self.ordered(cuts), high])

    def ordered(self, points: Iterable[sp.Expr]) -> Points:
        found: Points = []
        for point in sorted(dict.fromkeys(points), key=_by(self.case.sign)):
            if not found or self.case.sign(point - found[-1]):
                found.append(point)
        return found

    def shown(self, point: sp.Expr) -> sp.Expr:
        """A point for people to read: a hidden root becomes a decimal, if it is a number."""
        if not point.has(Hidden):
            return point
        low, high = range_bounds(point, self.case.region)
        return sp.Float((low + high) / 2, 15) if (high - low) * 10**15 < abs(low) else point

    def singular(self, expr: sp.Expr, low: sp.Expr, high: sp.Expr) -> Points:
        """Points apart from which `expr` is continuous."""
        checkpoint()
        if expr == self.x or not expr.has(self.x):
            return []
        if type(expr) in DEFINITIONS:
            return self.singular(DEFINITIONS[type(expr)](*expr.args), low, high)
        if isinstance(expr, sp.Piecewise | sp.sign | sp.Heaviside):
            cuts, branches = self._branches(expr, low, high)
            return cuts + [p for branch, ends in branches for p in self.singular(branch, *ends)]
        if isinstance(expr, Gram):
            return [p for entry in expr.as_matrix() for p in self.singular(entry, low, high)]
        if is_row_sum(expr):
            return self._singular_in_rows(Group.of(expr), low, high)
        if derivative := zeta_derivative(expr):
            return self.singular(sp.zeta(derivative[0]), low, high)
        points = [
            p for part in self._critical(expr, low, high) for p in self.zeros(part, low, high)
        ]
        points += [p for part in expr.args for p in self.singular(part, low, high)]
        return list(dict.fromkeys(points))

    def _critical(self, expr: sp.Expr, low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
        """Expressions at whose zeros alone the outermost function of `expr` is not continuous."""
        if isinstance(expr, _CONTINUOUS):
            return []
        if expr.is_Pow:
            rising = not expr.exp.has(self.x) and -1 not in self.case.signs(expr.exp)
            return [] if rising else [expr.base]
        if isinstance(expr, _SINGULAR_AT_ZERO):
            return [expr.args[-1]]
        if isinstance(expr, sp.atanh):
            return [1 - expr.args[0], 1 + expr.args[0]]
        if isinstance(expr, sp.polylog) or (isinstance(expr, sp.zeta) and len(expr.args) == 1):
            return [expr.args[-1] - 1]
        if isinstance(expr, sp.lowergamma):
            return [expr.args[1], *self._poles(expr.args[0], low, high)]
        if isinstance(expr, sp.zeta):
            return [expr.args[0] - 1, *self._poles(expr.args[1], low, high)]
        if isinstance(expr, sp.gamma | sp.loggamma | sp.polygamma):
            return self._poles(expr.args[-1], low, high)
        raise Unknown("It is not known where {0} is continuous.", expr)

    def _poles(self, z: sp.Expr, low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
        """z, z + 1, ..., for as long as they may be zero."""
        for count in range(_MOST_LEVELS):
            shifted = z + count
            if self.inside(low, high).signs(shifted) == POSITIVE:
                break
            crossings = self.zeros(shifted, low, high) + self.singular(z, low, high)
            if not crossings and self.local(low, 1).sign(shifted) > 0:
                break
            if count > 1 and z.free_symbols != {self.x}:
                raise Unknown("A gamma function of {0} has poles that were not located.", z)
        else:
            raise Unknown("A gamma function of {0} has too many poles.", z)
        return [z + k for k in range(count)]

    def _singular_in_rows(self, group: Group, low: sp.Expr, high: sp.Expr) -> Points:
        summand, case, varying = group.generic(self.case)
        if not varying:
            return self.singular(summand, low, high)
        try:
            if not Finder(self.x, case).singular(summand, low, high):
                return []
        except (Split, Unknown):
            pass
        halves = group.halves(list(varying.values()))
        return [p for half in halves for p in self._singular_in_rows(half, low, high)]

    def _branches(
        self, kink: sp.Expr, low: sp.Expr, high: sp.Expr
    ) -> tuple[Points, list[tuple[sp.Expr, tuple[sp.Expr, sp.Expr]]]]:
        """Where a kinked function switches, and what it is on each piece in between."""
        cuts = [
            point
            for switch in _switches(kink)
            for point in self.zeros(switch, low, high) + self.singular(switch, low, high)
        ]
        pieces = self.pieces(cuts, low, high)
        return cuts, [(_branch(kink, self.local(ends[0], 1)), ends) for ends in pieces]

    def zeros(self, f: sp.Expr, low: sp.Expr, high: sp.Expr) -> Points:
        """The isolated zeros of f, apart from its singular points."""
        checkpoint()
        if (f, low, high) not in self._found:
            self._asked.append((f, low, high))
            try:
                self._found[f, low, high] = list(dict.fromkeys(self._zeros(f, low, high)))
            finally:
                self._asked.pop()
        return self._found[f, low, high]

    def _zeros(self, f: sp.Expr, low: sp.Expr, high: sp.Expr) -> Points:
        if not f.has(self.x) or (f.is_Pow and f.exp.is_negative):
            return []
        if f.is_Mul or f.is_Pow:
            return [
                p
                for part in (f.args if f.is_Mul else [f.base])
                for p in self.zeros(part, low, high)
            ]
        inside = self.inside(low, high)
        if 0 not in inside.signs(f) or inside.signs(f) == ZERO:
            return []
        if type(f) in DEFINITIONS:
            return self.zeros(DEFINITIONS[type(f)](*f.args), low, high)
        if isinstance(f, sp.gamma):
            return []
        # Taking logarithms and undoing them can lead back to a question that is still open.
        again = self._asked.count((f, low, high)) > 1
        if not again and (factors := same_sign_factors(f, inside.signs)) is not None:
            return [point for factor, _ in factors for point in self.zeros(factor, low, high)]
        if (shared := self._shared_zeros(f, low, high)) is not None:
            return shared
        if f.has(sp.Sum, sp.Integral, Gram):
            raise Unknown("The zeros of {0} were not located.", f)
        for kink in sp.preorder_traversal(f):
            if isinstance(kink, KINKS) and kink.has(self.x):
                cuts, branches = self._branches(kink, low, high)
                return cuts + [
                    p for e, ends in branches for p in self.zeros(f.xreplace({kink: e}), *ends)
                ]
        solved = self._solved(f, low, high)
        return self._by_monotony(f, low, high) if solved is None else solved

    def _shared_zeros(self, f: sp.Expr, low: sp.Expr, high: sp.Expr) -> Points | None:
        """A sum of terms of one sign is zero only where each term is."""
        inside = self.inside(low, high)
        if isinstance(f, Gram):
            steady = not any(vector.has(self.x) for _, vector in f.args[0])
            if steady and all(inside.signs(weight) == POSITIVE for weight, _ in f.args[0]):
                return []
            return self.zeros(f.as_matrix()[0], low, high) if f.order == 1 else None
        if is_row_sum(f):
            terms, parts = [f], list(islice(each_row(f.function, f.limits[0]), _MOST_LEVELS))
        else:
            terms = parts = sorted(f.args, key=sp.count_ops) if f.is_Add else []
        if {sign for term in terms for sign in inside.signs(term)} >= {-1, 1}:
            return None
        for part in parts:
            with suppress(Unknown):
                points = self.zeros(part, low, high) + self.singular(part, low, high)
                if all(self.local(left, 1).sign(part) for left in (low, *points)):
                    return points
        return None

    def _solved(self, f: sp.Expr, low: sp.Expr, high: sp.Expr) -> Points | None:
        """The zeros of a polynomial in x, or in one function of x that can be inverted."""
        polynomial = _as_polynomial(f, self.x)
        if polynomial is None:
            return None
        inner, coefficients = polynomial
        if inner != self.x and not (_invertible(inner, self.x) and len(coefficients) <= 3):
            return None
        levels = self._polynomial_roots(oriented(f, ANY)[0], coefficients)
        if levels is None:
            return None
        if inner == self.x:
            return [p for p in levels if self._lies_between(p, low, high)]
        equations = [e for level in levels for e in self._inverted(inner, level, low, high)]
        return [point for equation in equations for point in self.zeros(equation, low, high)]

    def _lies_between(self, point: sp.Expr, low: sp.Expr, high: sp.Expr) -> bool:
        gaps = (
            point - low if low != -sp.oo else sp.S.One,
            high - point if high != sp.oo else sp.S.One,
        )
        return all(self.case.has_sign(gap, POSITIVE) for gap in gaps)

    def _polynomial_roots(self, f: sp.Expr, coefficients: list[sp.Expr]) -> Points | None:
        while coefficients and self.case.is_zero(coefficients[-1]):
            coefficients = coefficients[:-1]
        if len(coefficients) <= 2:
            return [-coefficients[0] / coefficients[1]] if len(coefficients) == 2 else []
        if len(coefficients) == 3:
            c, b, a = coefficients
            discriminant = multiplied_out(b**2 - 4 * a * c)
            sides = ((0,), (-1, 1), ())[self.case.sign(discriminant)]
            return [multiplied_out((side * sp.sqrt(discriminant) - b) / (2 * a)) for side in sides]
        if not all(coefficient.is_Rational for coefficient in coefficients):
            return None
        if f not in self._roots:
            self._roots[f] = [
                self._root(f, *ends) for ends in isolation.polynomial_brackets(coefficients)
            ]
        return self._roots[f]

    def _inverted(
        self, inner: sp.Expr, level: sp.Expr, low: sp.Expr, high: sp.Expr
    ) -> list[sp.Expr]:
        """Simpler expressions, one of which is zero wherever `inner` equals `level`."""
        if isinstance(inner, sp.log):
            return [inner.args[0] - sp.exp(level)]
        if isinstance(inner, sp.exp):
            return [inner.exp - sp.log(level)] if self.case.has_sign(level, POSITIVE) else []
        if inner.is_Pow:
            if self.case.sign(level) <= 0 or self.case.is_zero(inner.exp):
                return [inner.base]
            return [inner.base - level ** (1 / inner.exp)]
        if self.case.has_sign(level**2 - 1, POSITIVE):
            return []
        angle = inner.args[0] + (sp.pi / 2 if isinstance(inner, sp.cos) else 0)
        first, last = range_bounds(angle / (2 * sp.pi), self.inside(low, high).region)
        if not last - first < _MOST_LEVELS:
            raise Unknown("{0} oscillates too often for its zeros to be listed.", inner)
        turns = range(int(first) - 2, int(last) + 2)
        starts = dict.fromkeys((sp.asin(level), sp.pi - sp.asin(level)))
        return [angle - start - 2 * sp.pi * turn for turn in turns for start in starts]

    def _by_monotony(self, f: sp.Expr, low: sp.Expr, high: sp.Expr) -> Points:
        """Cut into pieces on which f is monotone; each has a root if its ends differ in sign."""
        numeric = f.free_symbols == {self.x} and not low.free_symbols | high.free_symbols
        pieces = None
        if numeric and Domain(low, high).bounded:
            pieces = isolation.monotone_pieces(f, self.x, low, high)
        if pieces is None:
            pieces = list(self.pieces(self._turning_points(f, low, high), low, high))
        found = []
        for left, right in pieces:
            after, before = self.local(left, 1), self.local(right, -1)
            if left != low and self.case.is_zero(after.limit(f)):
                found.append(left)
            if after.sign(f) * before.sign(f) < 0:
                ends = self._past(left, 1, f), self._past(right, -1, f)
                if numeric and not sp.Tuple(*ends).free_symbols:
                    left, right = isolation.narrowed(f, self.x, *ends, before.sign(f))
                found.append(self._root(f, left, right))
        return found

    def _past(self, point: sp.Expr, side: int, f: sp.Expr) -> sp.Expr:
        """A rational just to one side of a hidden root, if f keeps its sign up to there."""
        if point.has(Hidden):
            bracket = range_bounds(point, self.case.region)
            least, most = range_bounds(f, Region({self.x: Domain(*bracket)}))
            if least > 0 or most < 0:
                return bracket[side > 0]
        return point

    def _turning_points(self, f: sp.Expr, low: sp.Expr, high: sp.Expr) -> Points:
        """Rolle: the zeros of f are separated by those of (f/g)', for any smooth g > 0."""
        if self._derivatives >= _MOST_DERIVATIVES:
            raise Unknown("The zeros of an expression were not located.")
        terms = sp.Add.make_args(multiplied_out(f))
        growths = [
            sp.Mul(*(e for e in sp.Mul.make_args(t) if isinstance(e, sp.exp))) for t in terms
        ]
        divisor = min(growths, key=sp.count_ops)
        slope = multiplied_out(sp.Add(*(term / divisor for term in terms)).diff(self.x))
        self._derivatives += 1
        try:
            cuts = self.zeros(slope, low, high) + self.singular(slope, low, high)
        except Unknown:
            raise Unknown("The zeros of {0} were not located.", f) from None
        finally:
            self._derivatives -= 1
        return cuts + self.singular(f, low, high)

    def _root(self, f: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        """The one root of f in this bracket."""
        if low == high:
            return low
        for guess in isolation.simple_numbers(low, high):
            if self.case.signs(f.xreplace({self.x: guess})) == ZERO:
                return guess
        root = Hidden(f"{self.x.name}_0", real=True)
        self.case = self.case.including(root, Domain(low, high), f.xreplace({self.x: root}))
        return root


def _by(sign: Callable[[sp.Expr], int]) -> Callable[[sp.Expr], Any]:
    """A sort key, from the sign of differences."""

    def compare(left: sp.Expr, right: sp.Expr) -> int:
        return sign(left - right)

    return cmp_to_key(compare)


def _switches(kink: sp.Expr) -> list[sp.Expr]:
    if isinstance(kink, sp.Piecewise):
        relations = {r for _, condition in kink.args for r in condition.atoms(sp.Rel)}
        return [r.lhs - r.rhs for r in sorted(relations, key=sp.default_sort_key)]
    if isinstance(kink, sp.Min | sp.Max):
        return [a - b for a, b in combinations(kink.args, 2)]
    return [kink.args[0]]


def _branch(kink: sp.Expr, local: Local) -> sp.Expr:
    if isinstance(kink, sp.Piecewise):
        return local.branch(kink)
    if isinstance(kink, sp.Min | sp.Max):
        side = 1 if isinstance(kink, sp.Max) else -1
        return max(kink.args, key=_by(lambda gap: side * local.sign(gap)))
    sign = local.sign(kink.args[0])
    return sign * kink.args[0] if isinstance(kink, sp.Abs) else kink.func(sign, *kink.args[1:])


def _as_polynomial(f: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, list[sp.Expr]] | None:
    """g and the coefficients, constant first, if f is a polynomial in one function g of x."""
    inner, coefficients = None, dict[int, sp.Expr]()
    for term in sp.Add.make_args(multiplied_out(f)):
        coefficient, part = term.as_independent(x, as_Add=False)
        base, power = part, int(part != 1)
        if part.is_Pow and part.exp.is_Integer and part.exp > 0:
            base, power = part.base, int(part.exp)
        if power and inner not in (None, base):
            return None
        inner = base if power else inner
        coefficients[power] = coefficients.get(power, sp.S.Zero) + coefficient
    degree = max(coefficients)
    if inner is None or degree > _MOST_LEVELS:
        return None
    return inner, [coefficients.get(k, sp.S.Zero) for k in range(degree + 1)]


def _invertible(inner: sp.Expr, x: sp.Symbol) -> bool:
    if inner.is_Pow:
        return not inner.exp.has(x) and (
            inner.exp.is_integer is False or bool(inner.base.is_positive)
        )
    return isinstance(inner, sp.exp | sp.log | sp.sin | sp.cos)
