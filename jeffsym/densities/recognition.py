"""Recognizes a kernel as a named family, by matching it with the family's own density.

Both logarithms are written as Σ coefficient · feature(x), where a feature is the logarithm of a
monic polynomial or another function of x. Equal features must have equal coefficients.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from jeffsym.calculus.region import Domain, Region, declare
from jeffsym.calculus.restriction import membership
from jeffsym.calculus.signs import sign
from jeffsym.calculus.tidy import is_zero, tidy
from jeffsym.densities.measure import Measure
from jeffsym.errors import ModelError
from jeffsym.families import FAMILIES
from jeffsym.report.result import Result
from jeffsym.report.text import plain
from jeffsym.steps import Step, step

# The first that fits is the name given, so special cases come before what generalizes them.
_BY_FINITE_ENDS = {
    (True, True): ("Uniform", "Beta"),
    (False, False): ("Normal", "Cauchy", "StudentT"),
    (True, False): (
        *("Gamma", "InverseGamma", "RootInverseGamma", "BetaPrime", "Pareto", "HalfNormal"),
        *("Nakagami", "HalfCauchy", "HalfStudentT", "Lomax", "F", "LogNormal", "InverseGaussian"),
    ),
}
_X = sp.Dummy("x", real=True)
_LARGEST = 200


@dataclass(frozen=True, repr=False)
class Distribution(Result):
    """A named family with its arguments, in the order of the family's first form."""

    name: str
    arguments: tuple[sp.Expr, ...]

    @property
    def keywords(self) -> tuple[str, ...]:
        """The arguments' names where books differ on them, as on a rate or a scale."""
        names = tuple(FAMILIES[self.name].arguments)
        return names if "shape" in names else ()

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.headline()

    def headline(self) -> tuple[Step, ...]:
        return (step("family", "{0}", self),)

    def __str__(self) -> str:
        texts = [plain(argument) for argument in self.arguments]
        named = [f"{name}={text}" for name, text in zip(self.keywords, texts, strict=False)]
        return f"{self.name}({', '.join(named or texts)})"

    def to_scipy(self) -> Any:
        """The frozen distribution of scipy.stats."""
        from scipy import stats

        counterpart = FAMILIES[self.name].scipy
        if counterpart is None or not all(argument.is_number for argument in self.arguments):
            raise ModelError(
                f"{self} has no counterpart in SciPy, which needs a family of its own and "
                "numbers as arguments. Give values for the constants, or use .at(point)."
            )
        is_list = FAMILIES[self.name].joint
        name, *arguments = counterpart(self.arguments) if is_list else counterpart(*self.arguments)
        return getattr(stats, name)(*(np.array(each, dtype=float)[()] for each in arguments))


class _Features(NamedTuple):
    polynomials: dict[tuple[sp.Expr, ...], sp.Expr]
    """The power of each monic polynomial, given by its lower coefficients."""
    others: dict[sp.Expr, sp.Expr]


def recognize(measure: Measure) -> Distribution | None:
    kernel = measure.kernel
    if measure.states or any(domain.discrete for domain in measure.params.values()):
        return None
    if kernel.has(sp.Sum, sp.Integral, sp.Piecewise) or sp.count_ops(kernel) > _LARGEST:
        return None
    if len(measure.params) > 1:
        return _dirichlet(measure)
    ((x, domain),) = measure.params.items()
    features = _features(kernel.xreplace({x: _X}))
    for name in _BY_FINITE_ENDS.get((domain.low != -sp.oo, domain.high != sp.oo), ()):
        if features and (arguments := _matched(name, features, domain, measure.constants)):
            return Distribution(name, arguments)
    return None


def _powers(expr: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """|expr| as a product of powers of absolute values."""
    if expr.is_Mul:
        return [pair for factor in expr.args for pair in _powers(factor)]
    if isinstance(expr, sp.exp):
        return [(sp.E, expr.args[0])]
    if expr.is_Pow:
        return [(base, power * expr.exp) for base, power in _powers(expr.base)]
    return [(expr, sp.S.One)]


def _features(kernel: sp.Expr, logarithm: sp.Expr = sp.S.Zero) -> _Features | None:
    """Of kernel · exp(logarithm), or None where a factor fits no family."""
    found = _Features(defaultdict(lambda: sp.S.Zero), defaultdict(lambda: sp.S.Zero))
    for base, power in _powers(kernel):
        logarithm += power if base is sp.E else power * sp.log(base, evaluate=False)
    hidden = {log: sp.Dummy() for log in logarithm.atoms(sp.log) if log.has(_X)}
    shown = {dummy: log for log, dummy in hidden.items()}
    for term in _terms(logarithm.xreplace(hidden), {_X, *shown}):
        coefficient, feature = term.as_independent(_X, *shown, as_Add=False)
        feature = feature.xreplace(shown)
        if not isinstance(feature, sp.log):
            found.others[feature] += coefficient
            continue
        for base, power in _powers(feature.args[0]):
            if base.has(_X) and not (base.is_polynomial(_X) and _is_low(base)):
                return None
            for lower, times in _monic_factors(base) if base.has(_X) else ():
                found.polynomials[lower] += coefficient * power * times
    found.others.pop(sp.S.One, None)
    return _Features(*({key: value for key, value in part.items() if value != 0} for part in found))


def _is_low(polynomial: sp.Expr) -> bool:
    return all(power.exp <= 4 for power in polynomial.atoms(sp.Pow) if power.has(_X))


def _monic_factors(base: sp.Expr) -> list[tuple[tuple[sp.Expr, ...], int]]:
    whole = sp.Poly(base, _X)
    may_split = whole.degree() > 1 and whole.domain.is_Numerical
    factors = whole.factor_list()[1] if may_split else [(whole, 1)]
    return [(tuple(c / f.LC() for c in f.all_coeffs()[1:]), times) for f, times in factors]


def _terms(expr: sp.Expr, variables: set[sp.Symbol]) -> list[sp.Expr]:
    """Multiplied out in the variables only."""
    if not expr.has(*variables):
        return [expr]
    if expr.is_Add:
        return [term for part in expr.args for term in _terms(part, variables)]
    if not (expr.is_Mul or (expr.is_Pow and expr.exp == 2)):
        return [expr]
    terms = [sp.S.One]
    for factor in expr.args if expr.is_Mul else [expr.base] * 2:
        terms = [term * part for term in terms for part in _terms(factor, variables)]
    return terms


@cache
def _template(name: str) -> tuple[Region, Domain, _Features | None]:
    family = FAMILIES[name]
    kinds: Any = family.arguments
    unknowns = Region((sp.Dummy(n, **declare(n, d).assumptions0), d) for n, d in kinds.items())
    return (
        unknowns,
        family.domain(*unknowns),
        _features(sp.S.One, family.log_density(_X, *unknowns)),
    )


def _matched(
    name: str, ours: _Features, domain: Domain, given: Region
) -> tuple[sp.Expr, ...] | None:
    unknowns, support, theirs = _template(name)
    if theirs is None or not ours.others.keys() <= theirs.others.keys():
        return None
    equations = [value - ours.others.get(key, 0) for key, value in theirs.others.items()]
    ends = ((support.low, domain.low), (support.high, domain.high))
    equations += [theirs_end - end for theirs_end, end in ends if end not in (sp.oo, -sp.oo)]
    left = dict(ours.polynomials)
    for key, power in sorted(
        theirs.polynomials.items(), key=lambda p: sp.Tuple(*p[0]).has(*unknowns)
    ):
        if sp.Tuple(*key).has(*unknowns):
            partner = next((other for other in left if len(other) == len(key)), None)
            if partner is None:
                return None
            equations += [a - b for a, b in zip(key, partner, strict=True)]
            key = partner
        equations.append(power - left.pop(key, 0))
    values = None if left else _solved(equations, unknowns, given)
    if values is None:
        return None
    demands = (each for u, range_ in unknowns.items() for each in membership(values[u], range_))
    if all(sign(each.expr, given) == 1 for each in demands):
        return tuple(
            tidy(values[unknown], given) if values[unknown].atoms(sp.Pow) else values[unknown]
            for unknown in unknowns
        )
    return None


def _solved(
    equations: list[sp.Expr], unknowns: Region, given: Region
) -> dict[sp.Symbol, sp.Expr] | None:
    """By substitution, where one equation after another reads A uᵏ + B = 0."""
    values: dict[sp.Symbol, sp.Expr] = {}
    for _ in unknowns:
        roots = (
            _root(equation, u, unknowns)
            for equation in equations
            for u in unknowns
            if u not in values
        )
        step = min(filter(None, roots), key=lambda root: root[1].has(*unknowns), default=None)
        if step is None or step[1].has(sp.zoo, sp.nan, sp.I):
            return None
        put = dict([step])
        values = {unknown: value.xreplace(put) for unknown, value in values.items()} | put
        equations = [equation.xreplace(put) for equation in equations]
    finite = not any(e.has(sp.zoo, sp.nan, sp.I) for e in (*equations, *values.values()))
    return values if finite and all(e == 0 or is_zero(e, given) for e in equations) else None


def _root(equation: sp.Expr, u: sp.Symbol, unknowns: Region) -> tuple[sp.Symbol, sp.Expr] | None:
    rest, own = equation.as_independent(u, as_Add=True)
    factor, power = own.as_independent(u, as_Add=False)
    base, exponent = power.as_base_exp()
    return (u, (-rest / factor) ** (1 / exponent)) if base == u and exponent.is_Rational else None


def _dirichlet(measure: Measure) -> Distribution | None:
    shares, rest = measure.params.symbols, sp.S.One
    for share, domain in measure.params.items():
        if (domain.low, domain.high, domain.integer) != (0, rest, False):
            return None
        rest -= share
    weights = dict.fromkeys((*shares, rest), sp.S.One)
    for base, power in _powers(measure.kernel):
        if (base.has(*shares) and base not in weights) or power.has(*shares):
            return None
        if base in weights:
            weights[base] += power
    is_proper = all(sign(weight, measure.constants) == 1 for weight in weights.values())
    return Distribution("Dirichlet", tuple(weights.values())) if is_proper else None
