"""From a question about a model to cases in which everything is a ratio of polynomials."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product

import sympy as sp

from jeffsym.calculus.functions import Phi
from jeffsym.calculus.maps.regions import opened
from jeffsym.calculus.region import POSITIVE as HALF_LINE
from jeffsym.calculus.region import REAL, Domain, Region
from jeffsym.identification.sets.ring import Poly, Ring, StuckError
from jeffsym.identification.sets.system import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Setting,
    Signs,
    System,
)
from jeffsym.timing import checkpoint

RELATIONS = {
    sp.Lt: NEGATIVE,
    sp.Le: NONPOSITIVE,
    sp.Eq: ZERO,
    sp.Ne: NONZERO,
    sp.Ge: NONNEGATIVE,
    sp.Gt: POSITIVE,
}
_SWITCHES = (sp.Abs, sp.Min, sp.Max, sp.Piecewise, sp.sign)
RISING = (sp.exp, sp.atan, sp.tanh, sp.sinh, sp.erf, Phi)
_MOST_CASES = 256

Requirement = tuple[sp.Expr, Signs]


@dataclass(frozen=True)
class Question:
    """The range of `target` on `params` where the cells equal the shares, under `constraints`."""

    params: Region
    target: sp.Expr
    cells: tuple[sp.Expr, ...]
    shares: tuple[sp.Expr, ...]
    constraints: tuple[sp.Basic, ...] = ()
    constants: Region = Region()  # noqa: RUF009  (a Region is immutable)
    implied: tuple[int, ...] = ()
    """The positions of cells that the others determine: one of each group."""

    def closed(self) -> "Question":
        params = Region((s, replace(d, closed=(True, True))) for s, d in self.params.items())
        return replace(self, params=params)

    def opened(self) -> "Question":
        return replace(self, params=opened(self.params, self.params))


@dataclass(frozen=True)
class Case:
    target: sp.Expr
    cells: tuple[sp.Expr, ...]
    requirements: tuple[Requirement, ...]

    def region(self, setting: Setting, aimed: bool = True) -> list[System]:
        """Where the requirements hold and every ratio is defined."""
        ring = setting.ring
        target = ring.ratio(self.target if aimed else sp.S.Zero)
        defined = [ring.ratio(e)[1] for e in (self.target, *self.cells)]
        conditions = []
        for expr, signs in self.requirements:
            top, bottom = ring.ratio(expr)
            conditions += [(top * bottom, signs), (bottom, NONZERO)]
        return System(setting, target).where(*conditions, *((d, NONZERO) for d in defined))

    def equations(self, ring: Ring, shares: tuple[sp.Expr, ...]) -> list[Poly]:
        pairs = zip(map(ring.ratio, self.cells), map(ring.ratio, shares), strict=True)
        return ring.row_reduced([cell[0] * share[1] - share[0] * cell[1] for cell, share in pairs])


class Problem:
    """A question in rational functions. Its target is `outer` of the cases' targets."""

    def __init__(self, question: Question) -> None:
        self.unknowns, self.constants = question.params, question.constants
        self.atoms: dict[sp.Symbol, sp.Expr] = {}
        """The irrational numbers and functions of constants for which symbols stand."""
        self.outer: list[Callable[[sp.Expr], sp.Expr]] = []
        self.rising = True
        conditions = [*question.constraints, *map(_membership, question.params.items())]
        whole = self._without_exponentials(sp.Tuple(question.target, *question.cells), conditions)
        (target, *cells), conditions = whole
        target = self._peeled(target, conditions)
        found = list(islice(self._cases(sp.Tuple(target, *cells), conditions), _MOST_CASES + 1))
        if len(found) > _MOST_CASES:
            raise StuckError
        self.cases = found
        self.shares = tuple(self._rational(share, []) for share in question.shares)

    def ring(self, givens: tuple[sp.Symbol, ...]) -> Ring:
        """Every constant that is not given is an unknown. The last unknown is a spare."""
        others = self.constants.without(givens)
        return Ring((*self.unknowns, *others, sp.Dummy("t")), givens)

    def systems(self, setting: Setting) -> Iterator[System]:
        for case in self.cases:
            equations = [(poly, ZERO) for poly in case.equations(setting.ring, self.shares)]
            for system in case.region(setting):
                yield from system.where(*equations)

    def restored(self, lower: sp.Expr, upper: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The ends of the question's target, from those of the cases' targets."""
        lower, upper = lower.xreplace(self.atoms), upper.xreplace(self.atoms)
        for function in reversed(self.outer):
            lower, upper = function(lower), function(upper)
        return (lower, upper) if self.rising else (upper, lower)

    def _varies(self, expr: sp.Basic) -> bool:
        return any(symbol in self.unknowns for symbol in expr.free_symbols)

    def _without_exponentials(
        self, parts: sp.Tuple, conditions: list[sp.Basic]
    ) -> tuple[sp.Tuple, list[sp.Basic]]:
        """A parameter in an exponent becomes the logarithm of a new, positive unknown."""
        inside = sp.Tuple(*parts[1:], *conditions) if parts[0].func in RISING else parts
        raised = {s for e in sp.Tuple(inside, *conditions).atoms(sp.exp) for s in e.free_symbols}
        new = {s: sp.Dummy(s.name, positive=True) for s in self.unknowns.only(raised)}
        if not new:
            return parts, conditions
        logs = {old: sp.log(symbol) for old, symbol in new.items()}
        self.unknowns = self.unknowns.without(new) + dict.fromkeys(new.values(), HALF_LINE)
        parts, *conditions = sp.Tuple(parts, *conditions).xreplace(logs)
        return parts, conditions + [sp.Gt(s, 0, evaluate=False) for s in new.values()]

    def _peeled(self, target: sp.Expr, conditions: list[sp.Basic]) -> sp.Expr:
        """What is left of the target inside its monotone functions, which go to `outer`."""
        while self._is_transcendental(target):
            shift, rest = target.as_independent(*self.unknowns, as_Add=True)
            scale, rest = rest.as_independent(*self.unknowns, as_Add=False)
            logs = self._logarithm(rest)
            if logs is not None:
                target, order = logs[0], logs[1]
                function, sign, scale = _log, 1, scale / order
                conditions += [sp.Gt(argument, 0, evaluate=False) for argument in logs[2]]
            elif rest.func in RISING:
                target, function, sign = rest.args[0], rest.func, 1
            elif rest.is_Pow and rest.exp.is_Rational and (rest.exp.q > 1 or rest.base.is_positive):
                target, function, sign = rest.base, partial(_power, rest.exp), sp.sign(rest.exp)
                conditions.append((sp.Ge if sign > 0 else sp.Gt)(target, 0, evaluate=False))
            elif roots := [f for f in sp.Mul.make_args(rest) if f.is_Pow and (2 * f.exp).is_odd]:
                plain = rest / sp.Mul(*roots)
                target = plain * sp.Abs(plain) * sp.Mul(*(f.base ** (2 * f.exp) for f in roots))
                function, sign = _signed_root, 1
                conditions += [sp.Ge(f.base, 0, evaluate=False) for f in roots]
            else:
                break
            if not (scale.is_positive or scale.is_negative):
                raise StuckError
            self.outer += [partial(sp.Add, shift), partial(sp.Mul, scale), function]
            self.rising ^= bool((sign * scale).is_negative)
        return target

    def _is_transcendental(self, expr: sp.Expr) -> bool:
        functions = [f for f in expr.atoms(sp.Function) if not isinstance(f, _SWITCHES)]
        roots = [power for power in expr.atoms(sp.Pow) if not power.exp.is_Integer]
        return any(map(self._varies, functions + roots))

    def _logarithm(self, expr: sp.Expr) -> tuple[sp.Expr, int, list[sp.Expr]] | None:
        """(g, n, arguments) when `expr` is a sum of logarithms that equals log(g)/n."""
        terms = [term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(expr)]
        if not all(isinstance(term, sp.log) for _, term in terms):
            return None
        order = sp.ilcm(1, *(k.q for k, _ in terms))
        combined = sp.Mul(*(term.args[0] ** (k * order) for k, term in terms))
        return combined, order, [term.args[0] for _, term in terms]

    def _cases(self, parts: sp.Tuple, conditions: list[sp.Basic]) -> Iterator[Case]:
        checkpoint()
        whole = sp.Tuple(parts, *conditions)
        switch = next((e for e in sp.postorder_traversal(whole) if isinstance(e, _SWITCHES)), None)
        if switch is not None:
            for value, condition in _branches(switch):
                new_parts, *new_conditions = whole.xreplace({switch: value})
                yield from self._cases(new_parts, [*new_conditions, condition])
            return
        for chosen in product(*map(_alternatives, conditions)):
            requirements: list[Requirement] = []
            for relation in (relation for each in chosen for relation in each):
                self._require(relation.lhs - relation.rhs, RELATIONS[type(relation)], requirements)
            target, *cells = (self._rational(part, requirements) for part in parts)
            yield Case(target, tuple(cells), tuple(requirements))

    def _require(self, expr: sp.Expr, signs: Signs, requirements: list[Requirement]) -> None:
        if expr.has(sp.log):
            shift, rest = expr.as_independent(*self.unknowns, as_Add=True)
            if logs := self._logarithm(rest):
                expr = logs[0] - sp.exp(-shift * logs[1])
                requirements += [(self._rational(g, requirements), POSITIVE) for g in logs[2]]
        requirements.append((self._rational(expr, requirements), signs))

    def _rational(self, expr: sp.Expr, requirements: list[Requirement]) -> sp.Expr:
        """With new constants for what is irrational, and new unknowns for roots."""
        if expr.is_Symbol or expr.is_Rational:
            return expr
        if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            args = tuple(self._rational(arg, requirements) for arg in expr.args)
            return expr if args == expr.args else expr.func(*args)
        if not self._varies(expr):
            return self._atom(expr)
        if not (expr.is_Pow and expr.exp.is_Rational):
            raise StuckError
        root = sp.Dummy("root", real=True)
        self.unknowns += {root: HALF_LINE}
        base = self._rational(expr.base, requirements)
        requirements += [(root**expr.exp.q - base, ZERO), (root, NONNEGATIVE)]
        return root**expr.exp.p

    def _atom(self, expr: sp.Expr) -> sp.Symbol:
        for symbol, known in self.atoms.items():
            if known == expr:
                return symbol
        if not expr.is_real:
            raise StuckError
        domain = HALF_LINE if expr.is_positive else REAL
        if expr.is_number:
            near = sp.Rational(str(expr.evalf(20)))
            domain = Domain(near - abs(near) / 10**15, near + abs(near) / 10**15)
        symbol = sp.Dummy("k", real=True)
        self.atoms[symbol] = expr
        self.constants += {symbol: domain}
        return symbol


def _log(value: sp.Expr) -> sp.Expr:
    return -sp.oo if value == 0 else sp.log(value)


def _power(exponent: sp.Expr, value: sp.Expr) -> sp.Expr:
    return sp.oo if value == 0 and exponent < 0 else value**exponent


def _signed_root(value: sp.Expr) -> sp.Expr:
    lazy = bool(value.free_symbols)
    return sp.sign(value, evaluate=not lazy) * sp.sqrt(sp.Abs(value, evaluate=not lazy))


def _membership(entry: tuple[sp.Symbol, Domain]) -> sp.Basic:
    """Unevaluated, since SymPy would call p > 0 true of a positive symbol and drop it."""
    symbol, domain = entry
    if domain.discrete:
        width = domain.high - domain.low
        if not (domain.values or (width.is_Integer and width < _MOST_CASES)):
            raise StuckError
        values = domain.values or [domain.low + k for k in range(width + 1)]
        return sp.Or(*(sp.Eq(symbol, value, evaluate=False) for value in values))
    return sp.And(
        *(
            sp.Gt(e, 0, evaluate=False) if signs == POSITIVE else sp.Ge(e, 0, evaluate=False)
            for e, signs in within(symbol, domain)
        )
    )


def within(symbol: sp.Symbol, domain: Domain) -> list[Requirement]:
    gaps = zip((domain.low, domain.high), (1, -1), domain.closed, strict=True)
    return [
        (side * (symbol - end), NONNEGATIVE if closed else POSITIVE)
        for end, side, closed in gaps
        if end not in (sp.oo, -sp.oo)
    ]


def _branches(switch: sp.Expr) -> list[tuple[sp.Expr, sp.Basic]]:
    if isinstance(switch, sp.Piecewise):
        earlier = [sp.Not(condition) for _, condition in switch.args]
        return [(e, sp.And(when, *earlier[:i])) for i, (e, when) in enumerate(switch.args)]
    first = switch.args[0]
    if isinstance(switch, sp.Abs):
        return [(first, first >= 0), (-first, first <= 0)]
    if isinstance(switch, sp.sign):
        return [(sp.S.One, first > 0), (sp.S.Zero, sp.Eq(first, 0)), (-sp.S.One, first < 0)]
    beats = sp.Le if isinstance(switch, sp.Min) else sp.Ge
    return [(a, sp.And(*(beats(a, b) for b in switch.args if b != a))) for a in switch.args]


def _alternatives(condition: sp.Basic) -> list[list[sp.Basic]]:
    """A condition as alternatives, each a list of relations."""
    if condition in (sp.true, sp.false):
        return [[]] if condition else []
    if type(condition) in RELATIONS:
        return [[condition]]
    if isinstance(condition, sp.Or):
        return [each for arg in condition.args for each in _alternatives(arg)]
    if isinstance(condition, sp.And):
        choices = product(*map(_alternatives, condition.args))
        return [[relation for each in chosen for relation in each] for chosen in choices]
    return _alternatives(condition.to_nnf(simplify=False))
