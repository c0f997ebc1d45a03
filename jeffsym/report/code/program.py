"""What is exported, and the routines that every target prints."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import sympy as sp

from jeffsym.calculus.region import Region


@dataclass(frozen=True)
class Sample:
    """The likelihood of data that the program reads when it runs."""

    loglik: sp.Expr
    data: Region
    size: sp.Expr | None
    """The number of rows, if the model says; `sp.S.One` with single values in place of columns."""


@dataclass(frozen=True)
class Program:
    """A kernel on `params`. With a sample it is the prior, and the program has both."""

    kernel: sp.Expr
    params: Region
    constants: Region
    remarks: tuple[str, ...]
    sample: Sample | None = None


@dataclass
class Routine:
    """A function: some assignments, then a result. A sum or an integral is a whole right side."""

    name: str
    arguments: list[sp.Symbol]
    remark: str
    assignments: list[tuple[sp.Symbol, sp.Expr]] = field(default_factory=list)
    result: sp.Expr = sp.S.Zero

    def rewrite(self, change: Callable[[sp.Expr], sp.Expr]) -> None:
        self.assignments = [(symbol, change(value)) for symbol, value in self.assignments]
        self.result = change(self.result)

    def __call__(self, *values: sp.Expr) -> sp.Expr:
        return Call(sp.Symbol(self.name), *(values or self.arguments))


class Operation(sp.Function):  # type: ignore[misc]
    """A real function that targets provide, and that SymPy is not to rewrite."""

    is_real = True
    is_number = False

    def _eval_evalf(self, prec: int) -> None:
        return None


class Call(Operation):
    """Call(name, *arguments) of a routine."""

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(sp.Tuple(*self.args[1:]).free_symbols)


class Log(Operation):
    pass


class Exp(Operation):
    pass


class Log1p(Operation):
    pass


class Expm1(Operation):
    pass


class LogExpit(Operation):
    pass


class Softplus(Operation):
    """log(1 + exp(x))."""


class LogGamma(Operation):
    pass


class LogPhi(Operation):
    pass


class LogScaledI(Operation):
    """log I_ν(x) - x."""


class LogScaledK(Operation):
    """log K_ν(x) + x."""


class LogLowerShare(Operation):
    """The logarithm of the regularized lower incomplete gamma function."""


class LogUpperShare(Operation):
    pass


class Larger(Operation):
    pass


class Smaller(Operation):
    pass


class Where(Operation):
    """Where(condition, then, otherwise). Array languages compute both values."""


class Total(Operation):
    """Total(term): the sum over the rows of the columns in `term`."""


class LogGram(Operation):
    """LogGram(rows, Tuple(Tuple(log weight, *v), ...)): log det of Σ weight · v vᵀ."""


class Quadrature(Operation):
    """Quadrature(call, low, high): the integral over the call's first argument."""


class Summation(Operation):
    """Summation(call, low, high): the sum over the call's first argument."""


def folded(head: type, parts: Sequence[sp.Expr]) -> sp.Expr:
    return parts[0] if len(parts) == 1 else head(parts[0], folded(head, parts[1:]))


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


class Identifiers:
    """Names that are valid in a target, and clash neither with its words nor with each other."""

    def __init__(self, reserved: Iterable[str], symbols: Iterable[sp.Symbol]) -> None:
        self._taken = set(reserved)
        self._given: dict[sp.Symbol, str] = {}
        # Names that can stay are given out first, so that no altered name takes one of them.
        for symbol in sorted(symbols, key=lambda s: s.name in self._taken or not s.name.isascii()):
            self.of(symbol)

    def of(self, symbol: sp.Symbol) -> str:
        if symbol not in self._given:
            self._given[symbol] = self._free(symbol.name)
        return self._given[symbol]

    def bare(self, symbol: sp.Symbol) -> sp.Symbol:
        """A symbol with the same name, of whose sign SymPy knows nothing."""
        twin = sp.Dummy(symbol.name, real=True)
        self._given[twin] = self.of(symbol)
        return twin

    def fresh(self, wanted: str) -> sp.Symbol:
        """A new symbol, which prints as its name."""
        symbol = sp.Dummy(self._free(wanted), real=True)
        self._given[symbol] = symbol.name
        return symbol

    def _free(self, wanted: str) -> str:
        kept = re.sub(r"[^A-Za-z0-9_]", lambda found: f"u{ord(found[0]):x}", unaccented(wanted))
        stem = kept.strip("_") if kept.strip("_")[:1].isalpha() else f"x{kept.strip('_')}"
        name, number = stem, 1
        while name in self._taken:
            name = f"{stem}_{number}" if number > 1 else f"{stem}_"
            number += 1
        self._taken.add(name)
        return name
