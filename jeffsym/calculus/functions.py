"""The functions that statisticians write and SymPy lacks."""

from typing import Any

import sympy as sp


class Phi(sp.Function):  # type: ignore[misc]
    """The standard normal distribution function. Unlike 1 + erf, it does not cancel in a tail."""

    nargs = 1

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: sp.S.Half, sp.oo: sp.S.One, -sp.oo: sp.S.Zero}.get(z)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_real or None

    def _eval_is_extended_real(self) -> bool | None:
        return self.args[0].is_extended_real or None

    def _eval_rewrite_as_erfc(self, z: sp.Expr, **_: Any) -> sp.Expr:
        return sp.erfc(-z / sp.sqrt(2)) / 2

    def _eval_rewrite_as_erf(self, z: sp.Expr, **_: Any) -> sp.Expr:
        return (1 + sp.erf(z / sp.sqrt(2))) / 2

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        argument = -self.args[0] / sp.sqrt(2)
        if not argument.is_number:
            return None
        return sp.erfc(argument, evaluate=False)._eval_evalf(prec) / 2


def logit(p: sp.Expr) -> sp.Expr:
    return sp.log(p / (1 - p))


def expit(z: sp.Expr) -> sp.Expr:
    return 1 / (1 + sp.exp(-z))
