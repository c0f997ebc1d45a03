"""Expressions rewritten for floating point: products as sums of logarithms, and no overflow."""

from collections.abc import Callable, Iterator

import sympy as sp

from jeffsym.calculus.functions import Phi
from jeffsym.calculus.maps import invert
from jeffsym.calculus.region import POSITIVE, REAL, Domain, Region, declare
from jeffsym.calculus.rows import Gram, is_row_sum
from jeffsym.calculus.signs import is_nonnegative, possible_signs, sign
from jeffsym.calculus.tidy import split_constant
from jeffsym.errors import ExportError
from jeffsym.report.code import program as op
from jeffsym.report.code.expansions import Expansion, expansions, is_delicate
from jeffsym.report.code.program import Identifiers, Routine
from jeffsym.report.text import plain
from jeffsym.timing import checkpoint

Powers = list[tuple[sp.Expr, sp.Expr]]

_DEFINITIONS: dict[type, Callable[..., sp.Expr]] = {
    sp.factorial: lambda n: sp.gamma(n + 1),
    sp.binomial: lambda n, k: sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1)),
    sp.beta: lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
    sp.erfc: lambda z: 2 * Phi(-sp.sqrt(2) * z),
    sp.cosh: lambda z: (sp.exp(z) + sp.exp(-z)) / 2,
    sp.sinh: lambda z: (sp.exp(z) - sp.exp(-z)) / 2,
    sp.cot: lambda z: 1 / sp.tan(z),
    sp.erfinv: lambda z: sp.erfcinv(1 - z, evaluate=False),
    sp.expint: lambda n, x: _exponential_integral(n, x),
}
_LOGARITHMS: dict[type, Callable[..., sp.Expr]] = {
    sp.gamma: op.LogGamma,
    Phi: op.LogPhi,
    sp.besseli: lambda order, x: op.LogScaledI(order, x) + x,
    sp.besselk: lambda order, x: op.LogScaledK(order, x) - x,
    sp.lowergamma: lambda a, x: op.LogGamma(a) + op.LogLowerShare(a, x),
    sp.uppergamma: lambda a, x: op.LogGamma(a) + op.LogUpperShare(a, x),
}


class Stabilizer:
    """Builds the routines of one program. `routines` lists each after those that it calls."""

    def __init__(self, region: Region, columns: set[sp.Symbol], names: Identifiers) -> None:
        self.region, self.columns, self.names = region, columns, names
        self.routines: list[Routine] = []
        self._open: list[Routine] = []
        self._series: dict[sp.Expr, Routine | None] = {}
        self._bound: set[sp.Symbol] = set()

    def prepared(self, expr: sp.Expr) -> sp.Expr:
        """With integrals for the functions that targets lack where their arguments are negative."""

        def is_lacking(node: sp.Basic) -> bool:
            if isinstance(node, sp.Ei):
                return sign(node.args[0], self.region) == -1
            return isinstance(node, sp.uppergamma) and sign(node.args[0], self.region) != 1

        def defined(node: sp.Expr) -> sp.Expr:
            if isinstance(node, sp.Ei):
                return -_exponential_integral(sp.S.One, -node.args[0])
            a, x = node.args
            return x**a * _exponential_integral(1 - a, x)

        return expr.replace(is_lacking, defined)

    def define(self, routine: Routine, result: Callable[[], sp.Expr]) -> Routine:
        self._open.append(routine)
        routine.result = result()
        self.routines.append(self._open.pop())
        return routine

    def named(self, stem: str, value: sp.Expr) -> sp.Symbol:
        """A local variable of the routine that is being built."""
        assignments = self._open[-1].assignments
        for symbol, earlier in assignments:
            if earlier == value:
                return symbol
        assignments.append((self.names.fresh(stem), value))
        return assignments[-1][0]

    def value(self, expr: sp.Basic) -> sp.Basic:
        checkpoint()
        if expr.is_Atom:
            return expr
        if isinstance(expr, sp.log):
            return self.log(expr.args[0])
        if isinstance(expr, sp.exp):
            return op.Exp(self.value(expr.exp))
        if isinstance(expr, sp.Piecewise):
            return self._branches(expr, self.value)
        if isinstance(expr, sp.Sum | sp.Integral):
            return self._accumulated(expr)
        if expr.func in _DEFINITIONS and not isinstance(expr, sp.sinh | sp.cosh):
            return self.value(_DEFINITIONS[expr.func](*expr.args))
        if expr.is_Add and (shifted := self._exp_minus_one(expr)) is not None:
            return shifted
        if isinstance(expr, sp.Expr) and (grown := self._through_logarithms(expr)) is not None:
            return grown
        parts = [self.value(part) for part in expr.args]
        if isinstance(expr, sp.Max | sp.Min):
            return expr.func(*parts, evaluate=False)
        return op.LogGamma(*parts) if isinstance(expr, sp.loggamma) else expr.func(*parts)

    def _exp_minus_one(self, total: sp.Expr) -> sp.Expr | None:
        number, rest = total.as_coeff_Add()
        scale, core = rest.as_coeff_Mul()
        if number == -scale and isinstance(core, Phi):
            return number * self.value(Phi(-core.args[0]))
        if number == -scale and _grows(core) and sign(core, self.region) == 1:
            return scale * op.Expm1(self.log(core))
        return None

    def _through_logarithms(self, expr: sp.Expr) -> sp.Expr | None:
        """A product of things that overflow apart, as the exponential of their logarithms."""
        if expr.is_Add:
            return None
        factors = sp.Mul.make_args(expr)
        large = [f for f in factors if _grows(f) and len(possible_signs(f, self.region) - {0}) == 1]
        product = sp.Mul(*large)
        if expr.is_Mul and any(_is_growing_sum(f) for f in factors if f not in large):
            modest, log = self._coefficient_and_log(expr)
            return modest * op.Exp(log)
        is_quotient = product.is_Pow and product.base.is_Add and _grows(product.base)
        if not (product.is_Mul or is_quotient or product.func in (*_LOGARITHMS, Gram)):
            return None
        way = 1 if is_nonnegative(product, self.region) else -1
        others = (self.value(factor) for factor in factors if factor not in large)
        return way * op.Exp(self.log(product)) * sp.Mul(*others)

    def _branches(self, expr: sp.Piecewise, convert: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        result = sp.nan
        for value, condition in reversed(expr.args):
            chosen = convert(value)
            result = (
                chosen if condition == sp.true else op.Where(self.value(condition), chosen, result)
            )
        return result

    def log(self, expr: sp.Expr) -> sp.Expr:
        """The logarithm of the size of an expression."""
        by_symbols: dict[object, Powers] = {}
        for base, power in _powers(expr, sp.S.One):
            key = frozenset(base.free_symbols) if power.is_Rational else (base, power)
            by_symbols.setdefault(key, []).append((base, power))
        return sp.Add(*map(self._log_group, by_symbols.values()))

    def _log_group(self, group: Powers) -> sp.Expr:
        """The logarithm of the size of some factors, which share their symbols."""
        for factors in [group] + [[pair] for pair in group if len(group) > 1]:
            if all(power.is_Rational for _, power in factors) and (
                call := self._by_series(factors)
            ):
                rest = [pair for pair in group if pair not in factors]
                return call + (self._log_group(rest) if rest else 0)
        return self._log_directly(group)

    def _log_directly(self, group: Powers) -> sp.Expr:
        terms = []
        for base, power in group:
            signs = possible_signs(base, self.region) - {0}
            size = self._log_factor(base, min(signs) if len(signs) == 1 else 0)
            terms.append(self.value(power) * size)
        return sp.Add(*terms)

    def _log_factor(self, base: sp.Expr, way: int) -> sp.Expr:
        """`way` is the sign of `base`, or 0 if that is not known."""
        if base.is_Atom and base.is_number:
            return sp.log(abs(base)) if base != 0 else -sp.oo
        if isinstance(base, sp.Piecewise):
            return self._branches(base, self.log)
        if isinstance(base, Gram):
            return self._log_gram(base)
        if base.func in _LOGARITHMS:
            return _LOGARITHMS[base.func](*map(self.value, base.args))
        if base.is_Add and (size := self._log_sum((way or 1) * base, bool(way))) is not None:
            return size
        return op.Log(way * self.value(base) if way else abs(self.value(base)))

    def _log_sum(self, total: sp.Expr, positive: bool) -> sp.Expr | None:
        number, rest = total.as_coeff_Add()
        if number == 1 and isinstance(-rest, Phi):
            return self.log(Phi(-(-rest).args[0]))
        if not _grows(total):
            return self._log_one_plus(rest) if number == 1 and positive else None
        signs = [1 if is_nonnegative(t, self.region) else sign(t, self.region) for t in total.args]
        if len(signs) == 2 and 1 in signs and all(signs):
            signed = zip(filter(None, signs), total.args, strict=True)
            order = sorted(signed, key=lambda pair: (-pair[0], _grows(pair[1])))
            first, second = (self.log(way * term) for way, term in order)
            if order[1][0] == 1:
                return first - op.LogExpit(first - second)
            if positive:
                return first + op.Log(-op.Expm1(second - first))
            return op.Larger(first, second) + op.Log(-op.Expm1(-abs(second - first)))
        top, scaled = self._top_and_scaled(total)
        return top + op.Log(scaled if positive else abs(scaled))

    def _log_one_plus(self, rest: sp.Expr) -> sp.Expr:
        """Shares are taken off one at a time, since 1 - (p + q) loses digits near a corner."""
        terms = rest.as_ordered_terms()
        if not all(is_nonnegative(-term, self.region) for term in terms):
            terms = [rest]
        values = [self.value(term) for term in terms]
        return sp.Add(*(op.Log1p(v / sp.Add(1, *values[:k])) for k, v in enumerate(values)))

    def _top_and_scaled(self, total: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """A sum of modest coefficients times exponentials, as exp(top) times a modest sum."""
        parts = [self._coefficient_and_log(term) for term in total.args]
        top = op.folded(op.Larger, list(dict.fromkeys(log for _, log in parts)))
        top = top if top.has(*self.columns) else self.named("top", top)
        scaled = sp.Add(*(coefficient * op.Exp(log - top) for coefficient, log in parts))
        return top, scaled

    def _coefficient_and_log(self, term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        modest, large, log = [], [], sp.S.Zero
        for factor in sp.Mul.make_args(term):
            if _grows(factor) and is_nonnegative(factor, self.region):
                large.append(factor)
            elif _is_growing_sum(factor):
                base, power = factor.as_base_exp()
                top, scaled = self._top_and_scaled(base)
                modest.append(scaled**power)
                log += power * top
            else:
                modest.append(self.value(factor))
        return sp.Mul(*modest), log + self.log(sp.Mul(*large))

    def _by_series(self, factors: Powers) -> sp.Expr | None:
        """A call of a routine that turns to series, if these factors of one quantity need it."""
        product = sp.Mul(*(self._size(base) ** power for base, power in factors))
        if product.has(sp.Sum, sp.Integral, Gram) or not is_delicate(product):
            return None
        for scale, function, x, domain, argument in self._as_univariate(product):
            if function not in self._series:
                self._series[function] = None
                if found := expansions(function, x, domain):
                    self._series[function] = self._switching(function, x, domain, found)
            if routine := self._series[function]:
                return routine(self.value(argument)) + self._log_directly(
                    list(_powers(scale, sp.S.One))
                )
        return None

    def _size(self, base: sp.Expr) -> sp.Expr:
        return base if is_nonnegative(base, self.region) else sp.Abs(base, evaluate=False)

    def _as_univariate(
        self, expr: sp.Expr
    ) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Symbol, Domain, sp.Expr]]:
        """`expr` as a scale times a function of one symbol, or of an inner argument such as λc."""
        symbols = self.region.only(expr.free_symbols)
        if len(symbols) == 1:
            ((x, domain),) = symbols.items()
            if not domain.free_symbols and not domain.discrete:
                yield sp.S.One, expr, x, domain, x
                return
        arguments = {node.args[-1] for node in expr.atoms(sp.Function) - expr.atoms(sp.Abs)}
        for argument in sorted(arguments, key=sp.default_sort_key)[:4]:
            way = sign(argument, self.region)
            domain = POSITIVE if way else REAL
            z, argument = declare("z", domain), (way or 1) * argument
            x = next((s for s in symbols.symbols[::-1] if argument.has(s)), None)
            stand_in = sp.Dummy("z", **z.assumptions0)
            if x is not None and (back := invert(argument, x, stand_in, self.region)) is not None:
                region = Region({stand_in: domain}) + self.region
                scale, function = split_constant(expr.xreplace({x: back}), [stand_in], region)
                if function.free_symbols == {stand_in}:
                    yield scale, function.xreplace({stand_in: z}), z, domain, argument
                    return

    def _switching(
        self, function: sp.Expr, x: sp.Symbol, domain: Domain, found: list[Expansion]
    ) -> Routine:
        """Each form is given a harmless argument where it is not used, to keep gradients finite."""

        def result() -> sp.Expr:
            safe = found[0].edge
            away = self.named("away", op.Where(sp.Or(*(e.near for e in found)), safe, x))
            self.region += {away: domain}
            direct = list(_powers(function.xreplace({x: away}), sp.S.One))
            chosen = self.named("direct", self._log_directly(direct))
            for e in found:
                near = self.named("near", op.Where(e.near, x, e.edge))
                self.region += {near: domain}
                lead = self._log_directly(list(_powers(e.lead.xreplace({x: near}), sp.S.One)))
                logs = (p * op.Log1p(self.value(r.xreplace({x: near}))) for r, p in e.corrections)
                series = self.named("series", sp.Add(lead, *logs))
                chosen = op.Where(e.near, series, chosen)
            return chosen

        remark = f"log({plain(function)}), by a series where its terms cancel."
        return self.define(Routine(self.names.fresh("log_factor").name, [x], remark), result)

    def _log_gram(self, gram: Gram) -> sp.Expr:
        terms, limits = gram.args
        rows = [sp.Tuple(self.log(weight), *map(self.value, vector)) for weight, vector in terms]
        return self.named("log_det", op.LogGram(limits[2], sp.Tuple(*rows)))

    def _accumulated(self, expr: sp.Sum | sp.Integral) -> sp.Expr:
        if is_row_sum(expr) and expr.function.has(*self.columns):
            return self.named("total", op.Total(self.value(expr.function)))
        if len(expr.limits) > 1 or expr.free_symbols & {*self._bound, *self.columns}:
            raise ExportError(
                f"{plain(expr)} is a multiple integral or sum, or one for each row, which no "
                "target can express reliably. Evaluate the density with .log_at() instead."
            )
        ((variable, low, high),) = expr.limits
        is_sum = isinstance(expr, sp.Sum)
        x = sp.Dummy(variable.name, **variable.assumptions0)
        self.region += {x: Domain.integers(low, high) if is_sum else Domain(low, high)}
        others = self.region.only(expr.function.free_symbols - {variable})
        name = self.names.fresh("term" if is_sum else "integrand").name
        self._bound.add(x)
        routine = self.define(
            Routine(name, [x, *others], "A term of a sum." if is_sum else "An integrand."),
            lambda: self.value(expr.function.xreplace({variable: x})),
        )
        self._bound.remove(x)
        head = op.Summation if is_sum else op.Quadrature
        return self.named(
            "total" if is_sum else "integral", head(routine(), *map(self.value, (low, high)))
        )


def _exponential_integral(order: sp.Expr, x: sp.Expr) -> sp.Expr:
    s = sp.Symbol("s_", positive=True)
    return sp.exp(-x) / x * sp.Integral(sp.exp(-s) / (1 + s / x) ** order, (s, 0, sp.oo))


def _powers(expr: sp.Expr, power: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """The size of `expr` as a product of sizes of bases, each to a power."""
    if expr.is_Mul:
        for factor in expr.args:
            yield from _powers(factor, power)
    elif isinstance(expr, sp.exp):
        yield sp.E, expr.exp * power
    elif expr.is_Pow:
        yield from _powers(expr.base, expr.exp * power)
    elif isinstance(expr, sp.Abs):
        yield from _powers(expr.args[0], power)
    elif expr.func in _DEFINITIONS:
        yield from _powers(_DEFINITIONS[expr.func](*expr.args), power)
    elif expr.is_Add and (squares := _difference_of_squares(expr)):
        yield from ((factor, power) for factor in squares)
    elif abs(expr) != 1:
        yield expr, power


def _difference_of_squares(total: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """1 - x² loses digits near 1 that (1 - x)(1 + x) keeps."""
    number, rest = total.as_coeff_Add()
    if number == 1 and (-rest).is_Pow and (-rest).exp == 2:
        return 1 - (-rest).base, 1 + (-rest).base
    return None


def _is_growing_sum(factor: sp.Expr) -> bool:
    base, power = factor.as_base_exp()
    return bool(base.is_Add and power.is_Integer and _grows(base))


def _grows(expr: sp.Expr) -> bool:
    """Whether it may overflow or underflow at moderate arguments."""
    if expr.is_number:
        return False
    if expr.is_Add or expr.is_Mul:
        return any(map(_grows, expr.args))
    if expr.is_Pow:
        return not expr.exp.is_number or abs(expr.exp) > 20 or _grows(expr.base)
    large = (sp.exp, Gram, sp.factorial, sp.binomial, sp.beta, sp.erfc, sp.cosh, sp.sinh)
    return expr.func in (*_LOGARITHMS, sp.expint) or isinstance(expr, large)
