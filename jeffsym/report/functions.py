"""The layout of functions, constants, integrals, sums and the notation of steps."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy.core.symbol import Str
from sympy.logic.boolalg import BooleanAtom

from jeffsym.calculus.rows import ROW, Entry, Gram
from jeffsym.report import arrange
from jeffsym.report.boxes import Binding, Box, run
from jeffsym.report.names import Name, spelled
from jeffsym.steps import Expected, Label, Partial

if TYPE_CHECKING:
    from jeffsym.report.layout import Layout

_GLYPHS = {"gamma": "Γ", "beta": "B", "Phi": "Φ", "zeta": "ζ", "uppergamma": "Γ", "lowergamma": "γ"}
_BESSEL = {"besseli": "I", "besselj": "J", "besselk": "K", "bessely": "Y"}
_WORDS = {"Min": "min", "Max": "max", "Not": "not", "atan": "arctan", "asin": "arcsin"}
_WORDS |= {
    "acos": "arccos",
    "sign": "sgn",
    "Determinant": "det",
    "LambertW": "W",
    "Probit": "probit",
}
_BARS = {"Abs": "||", "floor": "⌊⌋", "ceiling": "⌈⌉"}
_POWER_ON_NAME = {"log", "sin", "cos", "tan", "sinh", "cosh", "tanh"}
_OTHER_LABELS = {"π": ("p", "g", "h"), "I": ("ℐ", "Info"), "ℓ": ("loglik",), "L": ("ℒ",)}


def special(layout: "Layout", expr: Any) -> Box:
    dialect = layout.dialect
    match expr:
        case Label():
            return _label(layout, expr)
        case Expected():
            return _expected(layout, expr)
        case Partial():
            return _derivative(layout, expr.args[0], expr.args[1:])
        case sp.Derivative():
            variables = [v for v, order in expr.variable_count for _ in range(order)]
            return _derivative(layout, expr.expr, variables)
        case Entry() | sp.Indexed():
            return _entry(layout, expr)
        case Gram():
            if dialect.as_typed:
                return dialect.word("det(X'WX)")
            transposed = dialect.scripts(dialect.name(Name("X")), above=dialect.sign("ᵀ"))
            product = run([transposed, dialect.name(Name("W")), dialect.name(Name("X"))])
            return dialect.call(dialect.word("det"), [product])
        case sp.Integral():
            return _integral(layout, expr)
        case sp.Sum() | sp.Product():
            return _series(layout, expr)
        case sp.Piecewise():
            branches = [(layout(v), None if c is sp.true else layout(c)) for v, c in expr.args]
            return dialect.cases(branches)
        case sp.Tuple() if expr and isinstance(expr[0], Str):
            return layout.chain(expr, "=")
        case sp.Tuple():
            precise = layout.beside(expr)
            return dialect.call(run([]), [precise(item) for item in expr])
        case sp.NumberSymbol():
            return _constant(layout, expr)
        case BooleanAtom():
            return dialect.word(str(expr).lower())
    if not expr.args:
        return dialect.word(str(expr))
    name = type(expr).__name__
    if name == "binomial":
        return dialect.binomial(*map(layout, expr.args))
    if name == "factorial":
        return run([layout(expr.args[0], Binding.ATOM), dialect.sign("!")], Binding.POWER)
    if dialect.as_typed:
        return dialect.call(dialect.word(name), [layout(argument) for argument in expr.args])
    return _function(layout, name, expr.args)


def _function(layout: "Layout", name: str, arguments: tuple[sp.Expr, ...]) -> Box:
    dialect = layout.dialect
    if name in _BARS:
        return dialect.group(layout(arrange.data_first(arguments[0])) if name == "Abs"
                             else layout(arguments[0]), *_BARS[name])  # fmt: skip
    if name == "loggamma":
        inner = _function(layout, "gamma", arguments)
        return dialect.applied(dialect.word("log"), inner)
    if name in _BESSEL:
        head = dialect.scripts(dialect.name(Name(_BESSEL[name])), layout.small(arguments[0]))
        arguments = arguments[1:]
    elif name == "polygamma" and layout.names.is_free("ψ"):
        order, arguments = arguments[0], arguments[1:]
        primes = dialect.sign("′" * int(order)) if order in (1, 2, 3) else None
        mark = None if order == 0 else primes or dialect.group(layout.small(order))
        head = dialect.scripts(dialect.name(Name("ψ")), above=mark)
    elif name == "polygamma" and arguments[0] in (0, 1):
        head, arguments = dialect.word(("digamma", "trigamma")[arguments[0]]), arguments[1:]
    elif name == "Probit" and layout.names.is_free("Φ"):
        head = dialect.scripts(dialect.name(Name("Φ")), above=layout.small(-1))
    elif name in _GLYPHS and layout.names.is_free(_GLYPHS[name]):
        head = dialect.name(Name(_GLYPHS[name]))
    else:
        head = dialect.word(_WORDS.get(name, name))
    if (
        name == "log"
        and dialect.typeset
        and (argument := layout(arguments[0])).binding == Binding.ATOM
    ):
        return dialect.applied(head, argument)
    boxes = [layout(argument) for argument in arguments]
    if name in ("gamma", "beta", "polygamma") and all(a.count_ops() < 4 for a in arguments):
        boxes = [layout.small.exponent(argument) for argument in arguments]
    return dialect.call(head, boxes)


class Probit(sp.Function):  # type: ignore[misc]
    """The inverse of Φ, for display."""


def with_probits(product: sp.Expr) -> sp.Expr:
    """Φ⁻¹(p), which SymPy holds as −√2 erfcinv(2p)."""
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(product))
    inverses = [base for base in bases if isinstance(base, sp.erfcinv)]
    return product.xreplace({f: -Probit(f.args[0] / 2) / sp.sqrt(2) for f in inverses})


def raised(layout: "Layout", call: sp.Expr, power: sp.Expr) -> Box | None:
    """log²(x), since log(x)² could be read as log(x²)."""
    name, dialect = type(call).__name__, layout.dialect
    if name not in _POWER_ON_NAME or dialect.as_typed:
        return None
    head = dialect.scripts(dialect.word(name), above=layout.small(power))
    return dialect.call(head, [layout(call.args[0])]).bound(Binding.POWER)


def exponential(layout: "Layout", power: sp.Expr) -> Box:
    """e^η for a short exponent, and exp(…) otherwise."""
    dialect = layout.dialect
    if not dialect.as_typed and layout.names.is_free("e"):
        above = layout.exponent(power) if power.is_Add else layout.small(power)
        short = above.width < 6 and "^" not in above.code
        if (short and dialect.typeset) or power is sp.S.One:
            return dialect.scripts(dialect.name(Name("e")), above=None if power == 1 else above)
    negative = power.is_Add and all(map(arrange.is_negated, power.args))
    if negative and (inner := layout(arrange.negated(power))).height < 2:
        return dialect.call(dialect.word("exp"), [layout.minus(inner)])
    return dialect.call(dialect.word("exp"), [layout(power)])


def _constant(layout: "Layout", constant: sp.Expr) -> Box:
    dialect = layout.dialect
    if constant is sp.E:
        return exponential(layout, sp.S.One)
    glyph, mark = {sp.pi: ("π", "circle"), sp.EulerGamma: ("γ", "Euler")}.get(constant, ("", ""))
    if dialect.as_typed and constant is sp.pi and not layout.names.is_free("π"):
        return dialect.group(dialect.word("4 atan(1)"))
    if dialect.as_typed or not glyph:
        return dialect.word(str(constant))
    return dialect.name(Name(glyph, "" if layout.names.is_free(glyph) else mark))


def _label(layout: "Layout", label: Label) -> Box:
    dialect, is_free = layout.dialect, layout.names.is_free
    text, subscript = str(label.args[0]), str(label.args[1])
    # Gamma(a, b) is the family; the function is SymPy's own.
    name = Name(text) if dialect.as_typed or text == "Gamma" else spelled(text)
    if not is_free(name.base) and not name.subscript and not name.accent:
        others = _OTHER_LABELS.get(name.base, ())
        name = name._replace(base=next(filter(is_free, others), name.base))
    if subscript:
        name = name._replace(subscript=",".join(spelled(s).base for s in subscript.split(",")))
    head, variables = dialect.name(name), label.args[2:]
    if text == "det" and len(variables) == 1:
        return dialect.applied(head, layout(variables[0], Binding.ATOM))
    return _applied(layout.small, head, variables, "()") if variables else head


def _applied(layout: "Layout", head: Box, variables: tuple[Any, ...], brackets: str) -> Box:
    """head(a, b), or head(a | b) where the text "|" stands among the variables."""
    sides = [
        layout.listing([layout(variable) for variable in side])
        for is_bar, side in groupby(variables, lambda v: not v.is_Symbol and str(v) == "|")
        if not is_bar
    ]
    if len(sides) == 2:
        sides = [run([sides[0], layout.dialect.infix("∣", 2), sides[1]])]
    return layout.dialect.call(head, sides, brackets)


def _expected(layout: "Layout", expected: Expected) -> Box:
    head = layout.dialect.word("E" if layout.names.is_free("E") else "mean")
    return _applied(layout, head, expected.args, "[]")


def _derivative(layout: "Layout", expr: sp.Expr, variables: Any) -> Box:
    dialect = layout.dialect
    d = dialect.sign("∂")

    def to_order(box: Box, order: int) -> Box:
        return dialect.scripts(box, above=layout.small(order)) if order > 1 else box

    below = [
        to_order(run([d, layout(v, Binding.ATOM)]), len(list(g))) for v, g in groupby(variables)
    ]
    bottom, top = layout.times(below).bound(Binding.ATOM), to_order(d, len(variables))
    if expr.is_Symbol or isinstance(expr, Label):
        return dialect.fraction(run([top, layout(expr, Binding.POWER)]), bottom)
    operand = layout(expr, Binding.ATOM)
    return run([dialect.fraction(top, bottom), dialect.space(), operand], Binding.OPEN)


def _entry(layout: "Layout", entry: Entry | sp.Indexed) -> Box:
    dialect = layout.dialect
    column, row = entry.args[0].name, layout.small(entry.args[1])
    if dialect.as_typed:
        return dialect.call(dialect.word(column), [row], "[]")
    name = layout.names.of(column)
    if name.tex or name.superscript:
        return dialect.scripts(dialect.group(dialect.name(name)), row)
    if name.subscript:
        return dialect.name(name._replace(subscript=f"{name.subscript},{row.code}"))
    return dialect.scripts(dialect.name(name), row)


def _integral(layout: "Layout", integral: sp.Integral) -> Box:
    dialect, differentials = layout.dialect, []
    signs: list[Box] = []
    for variable, *ends in integral.limits:
        low, high = map(layout.small, ends) if len(ends) == 2 else (None, None)
        signs.insert(0, dialect.operator("∫", low, high))
        differentials += [dialect.space(), dialect.sign("d"), layout(variable, Binding.ATOM)]
    return run([*signs, layout(integral.function, Binding.OPEN), *differentials], Binding.OPEN)


def _series(layout: "Layout", series: sp.Sum) -> Box:
    dialect, small = layout.dialect, layout.small
    signs: list[Box] = []
    sign = "Σ" if isinstance(series, sp.Sum) else "Π"
    for index, low, high in series.limits:
        if index == ROW and not dialect.typeset:
            signs.insert(0, dialect.operator(sign, small(index), None))
        else:
            signs.insert(0, dialect.operator(sign, small.chain([index, low], "="), small(high)))
    return run([*signs, layout(series.function, Binding.OPEN)], Binding.OPEN)
