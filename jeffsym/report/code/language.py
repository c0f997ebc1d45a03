"""What the targets share: printing expressions, and turning a program into routines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from textwrap import wrap
from typing import ClassVar

import sympy as sp

from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import Column, Entry
from jeffsym.errors import ExportError
from jeffsym.report.code import fallbacks
from jeffsym.report.code import program as op
from jeffsym.report.code.program import Identifiers, Program, Routine
from jeffsym.report.code.stable import Stabilizer
from jeffsym.report.text import plain

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_LARGEST_INTEGER = 2**31 - 1
_WIDTH = 96
_ENTRY_POINTS = (
    "log_kernel log_density log_prior log_likelihood log_gram sum_terms build_model model"
)

SAME_NAME = (sp.exp, sp.log, sp.floor, sp.sin, sp.cos, sp.tan, sp.sinh, sp.cosh, sp.tanh)
INVERSES = (sp.asin, sp.acos, sp.atan, sp.asinh, sp.acosh, sp.atanh, sp.atan2)


class Language(ABC):
    """The writer of one program in one target."""

    title: ClassVar[str]
    comment: ClassVar[str] = "#"
    power: ClassVar[str] = "^"
    reserved: ClassVar[str]
    templates: ClassVar[Mapping[object, str]]
    """For each function or constant, its text, with {0}, {1}, ... for the arguments."""
    samples: ClassVar[bool] = True
    """It is a sampler's language, so its parameters must be continuous."""

    def __init__(self, program: Program) -> None:
        self.program, sample = program, program.sample
        self.data = sample.data if sample else Region()
        declared = program.constants + program.params + self.data
        entries = sp.Tuple(program.kernel, sample.loglik if sample else 0).atoms(Entry)
        columns = sorted({entry.args[0] for entry in entries}, key=sp.default_sort_key)
        self.embedded = {_stand_in(column): column for column in columns}
        self.names = Identifiers(
            f"{self.reserved} {_ENTRY_POINTS}".split(), [*declared, *self.embedded]
        )
        self.vectors = {*self.embedded, *(self.data if sample and sample.size != 1 else ())}
        hulls = Region((symbol, _hull(column)) for symbol, column in self.embedded.items())
        self._stabilizer = Stabilizer(hulls + declared, self.vectors, self.names)
        self._fallbacks: dict[object, Routine] = {}
        if self.samples and (whole := [s for s, d in program.params.items() if d.discrete]):
            raise ExportError(
                f"{self.title} cannot sample {plain(tuple(whole))}, which takes separate values. "
                'Export to "numpy" or "r", or fix that parameter.'
            )

    def build(self) -> tuple[list[Routine], list[Routine]]:
        """The helpers, and the routines whose sum is the log density."""
        program, stabilizer = self.program, self._stabilizer
        symbols = {column: symbol for symbol, column in self.embedded.items()}

        def define(
            name: str, remark: str, expr: sp.Expr, convert: Callable[..., sp.Expr]
        ) -> Routine:
            expr = expr.xreplace({entry: symbols[entry.args[0]] for entry in expr.atoms(Entry)})
            expr = stabilizer.prepared(expr)
            wanted = {*program.params, *expr.free_symbols}
            arguments = [s for s in (*program.params, *self.inputs, *self.embedded) if s in wanted]
            return stabilizer.define(Routine(name, arguments, remark), lambda: convert(expr))

        name = "log_prior" if program.sample else "log_kernel"
        parts = [define(name, "Up to a constant.", program.kernel, stabilizer.log)]
        if program.sample:
            remark = "Summed over the rows."
            parts.append(define("log_likelihood", remark, program.sample.loglik, stabilizer.value))
        routines = [self.lowered(routine) for routine in stabilizer.routines]
        return [*self._fallbacks.values(), *routines], parts

    @property
    def inputs(self) -> Region:
        """What the user supplies: the constants that matter, and the data."""
        program = self.program
        used = {*program.kernel.free_symbols, *program.params, *self.data}
        if program.sample:
            used |= program.sample.loglik.free_symbols
        region = program.constants + program.params + self.data
        return self.data + region.needed_for(used).without([*program.params, *self.data])

    def inside(self) -> sp.Basic:
        """That the parameters lie in their region."""
        bare = {symbol: self.names.bare(symbol) for symbol in self.program.params}
        conditions = []
        for symbol, domain in self.program.params.items():
            x = bare[symbol]
            conditions += [
                domain.subs(bare).condition(x),
                not domain.integer or sp.Eq(sp.floor(x), x),
            ]
        return sp.And(*conditions)

    def lowered(self, routine: Routine) -> Routine:
        """With our own arithmetic in place of the functions that this target lacks."""

        def replacement(node: sp.Expr) -> sp.Expr:
            key = node.args[0] if isinstance(node, sp.polygamma) else node.func
            if key not in self._fallbacks:
                self._fallbacks[key] = (
                    fallbacks.log_phi(self.names)
                    if key is op.LogPhi
                    else fallbacks.polygamma(int(key), self.names)
                )
            return self._fallbacks[key](node.args[-1])

        def is_lacking(node: sp.Basic) -> bool:
            whole = isinstance(node, sp.polygamma) and node.args[0].is_Integer
            return (whole or isinstance(node, op.LogPhi)) and node.func not in self.templates

        routine.rewrite(lambda expr: expr.replace(is_lacking, replacement))
        return routine

    @abstractmethod
    def write(self) -> str:
        """The whole program."""

    def remarks(self, texts: Iterable[str]) -> list[str]:
        """Comment lines. No text can leave them, since every line break is removed."""
        words = (
            " ".join(op.unaccented(text).encode("ascii", "replace").decode().split())
            for text in texts
        )
        lines = [line for text in words for line in wrap(text.replace("\\", "/"), _WIDTH - 8)]
        return [f"{self.comment} {line}" for line in lines]

    def header(self) -> list[str]:
        declared = self.program.params + self.inputs
        altered = [s for s in declared if self.code(s) != op.unaccented(s.name)]
        renamed = [f"{s} is written {self.code(s)}." for s in altered]
        return self.remarks([*self.program.remarks, *renamed])

    def numbers(self, column: Column) -> list[str]:
        """The values of a column, on lines of moderate length."""
        return wrap(
            ", ".join(map(repr, column.floats.tolist())), _WIDTH - 4, break_on_hyphens=False
        )

    def code(self, expr: sp.Basic, within: int = _SUM) -> str:
        text, binding = self._printed(sp.S(expr))
        return f"({text})" if binding < within else text

    def listed(self, exprs: Iterable[sp.Basic]) -> str:
        return ", ".join(map(self.code, exprs))

    def terms(self, expr: sp.Expr) -> list[str]:
        """A sum in pieces, each after the first with its sign in front."""
        first, *others = sorted(expr.as_ordered_terms(), key=lambda t: _is_minus(t))
        return [self.code(first)] + [
            f"- {self.code(-term, _PRODUCT)}" if _is_minus(term) else f"+ {self.code(term)}"
            for term in others
        ]

    def spread(self, expr: sp.Expr) -> list[str]:
        """An expression on one line if that is short, else with one term on each."""
        line = self.code(expr)
        return self.terms(expr) if len(line) > _WIDTH - 20 else [line]

    def _printed(self, expr: sp.Basic) -> tuple[str, int]:
        if expr.is_Symbol:
            return self.variable(expr), _ATOM
        if expr in self.templates:
            return self.templates[expr], _SUM if expr is -sp.oo else _ATOM
        if expr.is_Number or expr.is_NumberSymbol:
            return self._number(expr)
        if expr.is_Add:
            return " ".join(self.terms(expr)), _SUM
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Number and expr.exp < 0):
            return self._product(expr)
        if expr.is_Pow and expr.exp == sp.S.Half:
            return self.templates["sqrt"].format(self.code(expr.base)), _ATOM
        if expr.is_Pow:
            return f"{self.code(expr.base, _ATOM)}{self.power}{self.code(expr.exp, _ATOM)}", _POWER
        if isinstance(expr, sp.core.relational.Relational):
            return f"{self.code(expr.lhs)} {expr.rel_op} {self.code(expr.rhs)}", _SUM
        if isinstance(expr, sp.And | sp.Or):
            parts = sorted(self.code(part, _ATOM) for part in expr.args)
            return self.templates[expr.func].join(parts), _SUM
        if isinstance(expr, sp.Max | sp.Min):
            expr = op.folded(op.Larger if isinstance(expr, sp.Max) else op.Smaller, expr.args)
        if isinstance(expr, op.Call):
            return f"{expr.args[0]}({self.listed(expr.args[1:])})", _ATOM
        return self.function(expr), _ATOM

    def variable(self, symbol: sp.Symbol) -> str:
        return self.names.of(symbol)

    def function(self, expr: sp.Basic) -> str:
        if expr.func not in self.templates:
            raise self.lacks(_DESCRIPTIONS.get(expr.func, f"function {expr.func.__name__}"))
        return self.templates[expr.func].format(*(self.code(part) for part in expr.args))

    def lacks(self, what: str) -> ExportError:
        remedy = 'Export to "numpy", or evaluate' if self.title != "NumPy" else "Evaluate"
        return ExportError(
            f"{self.title} has no {what}, which this density needs. {remedy} it with .log_at()."
        )

    def _number(self, number: sp.Expr) -> tuple[str, int]:
        binding = _SUM if number < 0 else _ATOM
        if number.is_Integer and abs(number) <= _LARGEST_INTEGER:
            return str(number), binding
        if number != 0 and not 1e-307 < abs(number) < 1e308:
            raise ExportError(
                f"A coefficient, {sp.N(number, 3)}, is beyond floating point. Rescale it."
            )
        return repr(float(number)), binding

    def _product(self, expr: sp.Expr) -> tuple[str, int]:
        number, rest = expr.as_coeff_Mul()
        if number < 0:
            return f"-{self.code(-expr, _PRODUCT)}", _SUM
        short = number.is_Rational and max(number.p, number.q) < 10**6
        above, below = ([sp.S(number.p)], [sp.S(number.q)]) if short else ([number], [])
        for factor in rest.as_ordered_factors():
            if factor.is_Pow and factor.exp.is_Number and factor.exp < 0:
                below.append(sp.Pow(factor.base, -factor.exp, evaluate=factor.exp == -1))
            else:
                above.append(factor)
        top = " * ".join(self.code(factor, _POWER) for factor in above if factor != 1) or "1"
        below = [factor for factor in below if factor != 1]
        if not below:
            return top, _PRODUCT
        bottom = " * ".join(self.code(factor, _POWER) for factor in below)
        return (
            f"{self.dividend(top, above + below)} / {bottom if len(below) == 1 else f'({bottom})'}",
            _PRODUCT,
        )

    def dividend(self, text: str, factors: list[sp.Expr]) -> str:
        return text


_DESCRIPTIONS = {
    op.LogScaledI: "Bessel function I of this order",
    op.LogScaledK: "Bessel function K of this order",
    op.LogLowerShare: "incomplete gamma function",
    op.LogUpperShare: "incomplete gamma function",
    op.Quadrature: "adaptive quadrature",
    op.Summation: "infinite sum",
}


def _is_minus(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def _stand_in(column: Column) -> sp.Symbol:
    return sp.Dummy(column.name, real=True)


def _hull(column: Column) -> Domain:
    low, high = (column.value(int(find())) for find in (column.floats.argmin, column.floats.argmax))
    return Domain(low, high if high > low else low + 1, closed=(True, True))
