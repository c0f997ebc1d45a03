"""A kernel's magnitude as a product of constant powers, and the zeros of its constant factors."""

import sympy as sp

from jeffsym.calculus.cases import Case

Powers = list[tuple[sp.Expr, sp.Expr]]

_NEVER_ZERO = (sp.gamma, sp.beta, sp.factorial, sp.Integral, sp.Sum, sp.nan)


def factors(kernel: sp.Expr, power: sp.Expr = sp.S.One) -> Powers:
    """Pairs (base, constant power) such that |kernel| is the product of the |base|^power."""
    if kernel.is_Mul or isinstance(kernel, sp.Abs):
        return [pair for part in kernel.args for pair in factors(part, power)]
    if kernel.is_Pow and not (kernel.exp.free_symbols and kernel.base.is_number):
        return factors(kernel.base, power * kernel.exp)
    return [(kernel, power)]


def product(pairs: Powers) -> sp.Expr:
    return sp.Mul(*(sp.Abs(base) ** power for base, power in pairs))


def vanishing(constant: sp.Expr, case: Case) -> sp.Basic:
    """When a product of constants is zero. Gamma functions and integrals are taken not to be."""
    return sp.Or(*(_zero(base, power, case) for base, power in factors(constant)))


def _zero(base: sp.Expr, power: sp.Expr, case: Case) -> sp.Basic:
    if base.is_finite is False or base.has(*_NEVER_ZERO) or 1 not in case.signs(power):
        return sp.false
    if isinstance(base, sp.binomial) and all(argument.is_integer for argument in base.args):
        n, k = base.args
        return (power > 0) & ((k < 0) | ((k > n) & (n >= 0)))
    if base.has(sp.binomial) or 0 not in case.signs(base):
        return sp.false
    return (power > 0) & sp.Eq(base, 0, evaluate=False)
