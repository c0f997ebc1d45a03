"""A kernel's magnitude as Π |base|^power · exp(Σ coefficient · term)."""

from collections.abc import Iterator, Set
from itertools import product

import sympy as sp

from jeffsym.calculus.asymptotics.elementary import DEFINITIONS
from jeffsym.calculus.cases import Case
from jeffsym.calculus.convergence.factors import vanishing
from jeffsym.timing import checkpoint

Terms = dict[sp.Expr, sp.Expr]
"""The constant coefficient of each varying part. The constant term has the part 1."""


def varies(expr: sp.Basic, variables: Set[sp.Symbol]) -> bool:
    return not variables.isdisjoint(expr.free_symbols)


def separated(expr: sp.Expr, variables: Set[sp.Symbol]) -> tuple[sp.Expr, sp.Expr]:
    """A product as (its constant factors, the others)."""
    factors = sp.Mul.make_args(expr)
    moving = [factor for factor in factors if varies(factor, variables)]
    if len(moving) == len(factors):
        return sp.S.One, expr
    return sp.Mul(*(factor for factor in factors if factor not in moving)), sp.Mul(*moving)


def gathered(terms: Iterator[sp.Expr] | tuple[sp.Expr, ...], variables: Set[sp.Symbol]) -> Terms:
    found: Terms = {}
    for term in terms:
        coefficient, part = separated(term, variables)
        found[part] = found.get(part, sp.S.Zero) + coefficient
    return {part: coefficient for part, coefficient in found.items() if coefficient != 0}


def spread(expr: sp.Expr, variables: Set[sp.Symbol]) -> Terms:
    """The terms of `expr`, with products multiplied out but powers of sums left whole."""
    return gathered(_summands(expr, variables), variables)


def _summands(expr: sp.Expr, variables: Set[sp.Symbol]) -> Iterator[sp.Expr]:
    checkpoint()
    if expr.is_Add and varies(expr, variables):
        for term in expr.args:
            yield from _summands(term, variables)
    elif expr.is_Mul and any(f.is_Add and varies(f, variables) for f in expr.args):
        for factors in product(*(list(_summands(f, variables)) for f in expr.args)):
            checkpoint()
            yield sp.Mul(*factors)
    else:
        yield expr


def summed(terms: Terms) -> sp.Expr:
    return sp.Add(*(coefficient * part for part, coefficient in terms.items()))


class Product:
    """Bases and powers may both vary. Factors that do not are set aside in `constants`."""

    def __init__(self, variables: Set[sp.Symbol], expr: sp.Expr = sp.S.One) -> None:
        self.variables = variables
        self.powers: dict[sp.Expr, sp.Expr] = {}
        self.terms: Terms = {}
        self.constants: list[tuple[sp.Expr, sp.Expr]] = []
        self.multiply(expr)

    def multiply(self, expr: sp.Expr, power: sp.Expr = sp.S.One) -> None:
        if not varies(expr, self.variables) and not varies(power, self.variables):
            self.constants.append((expr, power))
        elif expr.is_Mul:
            for factor in expr.args:
                self.multiply(factor, power)
        elif isinstance(expr, sp.exp) or expr is sp.E:
            self.add_exponent(expr.as_base_exp()[1] * power)
        elif expr.is_Pow:
            self.multiply(expr.base, expr.exp * power)
        elif isinstance(expr, sp.Abs):
            self.multiply(expr.args[0], power)
        elif not varies(expr, self.variables):
            self.add_exponent(power * sp.log(abs(expr)), logarithms=False)
        elif isinstance(expr, sp.beta | sp.binomial | sp.factorial):
            self.multiply(DEFINITIONS[type(expr)](*expr.args), power)
        else:
            _accumulate(self.powers, expr, power)

    def vanishes(self, case: Case) -> bool:
        """A constant factor is zero."""
        return any(case.holds(vanishing(base**power, case)) for base, power in self.constants)

    def has_no_value(self, case: Case) -> bool:
        """A constant factor is infinite or undefined."""
        return any(
            base.has(sp.nan) or case.holds(vanishing(base**-power, case))
            for base, power in self.constants
            if not base.is_positive
        )

    def add_exponent(self, expr: sp.Expr, logarithms: bool = True) -> None:
        for part, coefficient in spread(expr, self.variables).items():
            factors = sp.Mul.make_args(part)
            logs = [f for f in factors if isinstance(f, sp.log | sp.loggamma)]
            if logarithms and len(logs) == 1:
                (base,) = logs[0].args
                base = base if isinstance(logs[0], sp.log) else sp.gamma(base, evaluate=False)
                self.multiply(base, sp.Mul(coefficient, *(f for f in factors if f != logs[0])))
            elif part != 1:
                _accumulate(self.terms, part, coefficient)


def _accumulate(table: dict[sp.Expr, sp.Expr], key: sp.Expr, amount: sp.Expr) -> None:
    table[key] = table.get(key, sp.S.Zero) + amount
    if table[key] == 0:
        del table[key]
