"""Whether the mass on one side of one point is finite, in one case."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import count
from math import lcm

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local, NoValue
from jeffsym.calculus.asymptotics.scale import Monomial, logarithm
from jeffsym.calculus.asymptotics.series import Ring, Series, TooShort
from jeffsym.calculus.cases import ANY, POSITIVE, Case, Hidden, Split, Unknown
from jeffsym.calculus.convergence import converges
from jeffsym.calculus.convergence.factors import factors, product
from jeffsym.calculus.region import Domain, Point, Region
from jeffsym.steps import Step, step

WAVES = (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)
_MOST_TERMS = 40


class Test(Enum):
    """What decided."""

    POWER = auto()
    BEYOND_POWERS = auto()
    LOGARITHMS = auto()
    VANISHES = auto()
    NO_VALUE = auto()
    COMPARISON = auto()


@dataclass(frozen=True)
class Finding:
    finite: bool
    test: Test
    order: sp.Expr | None = None
    """A function whose ratio to the kernel stays away from 0 and ∞."""
    log_order: sp.Expr | None = None
    """Failing that, the leading term of the kernel's logarithm."""
    power: sp.Expr | None = None
    """The exponent of |x| at infinity, or else of the distance to the point."""
    argument: tuple[Step, ...] = ()
    """For a comparison, its steps."""

    def in_names(self, names: Point) -> "Finding":
        """With hidden symbols under the names that the reader knows."""
        sizes = (self.order, self.log_order, self.power)
        order, log_order, power = (size and size.xreplace(names) for size in sizes)
        return replace(self, order=order, log_order=log_order, power=power)


def examine(kernel: sp.Expr, approach: Approach, domain: Domain, case: Case) -> Finding:
    """Raises `Split` or `Unknown` if the case does not settle it."""
    kernel, local = case.reduce(kernel), Local(approach, case)
    if kernel.has(sp.zoo, sp.nan):
        return Finding(False, Test.NO_VALUE)
    try:
        return local.deepened(lambda ring: _compared(kernel, local, ring))
    except NoValue:
        return Finding(False, Test.NO_VALUE)
    except Split as split:
        if not split.expr.has(Hidden):
            raise
        failure = Unknown("The kernel oscillates, or cancels, in a way that was not resolved.")
    except Unknown as unknown:
        failure = unknown
    for method in (_by_period, _by_spikes, _by_bounded_waves, _by_terms):
        try:
            if finding := method(kernel, approach, domain, case):
                return finding
        except Unknown:
            continue
    raise failure


def _compared(kernel: sp.Expr, local: Local, ring: Ring) -> Finding:
    """Compare with 1/t, then with 1/(t log t), and so on, until the kernel parts from one."""
    size, scale = local.log_size(kernel, ring), ring.scale
    if size is None:
        return Finding(True, Test.VANISHES, sp.S.Zero)
    # At a finite point dx = dt/t², so the borderline kernel is t and not 1/t.
    borderline = ring.term(logarithm(1), sp.Integer(1 if local.approach.is_infinite else -1))
    excess = ring.sum((size, borderline), trim=False)
    for level in count(1):
        unit = logarithm(level)
        terms = {m: c for m, c in excess.terms.items() if scale.known(m, unit) != -1}
        lead = scale.leading(terms, excess.errors)
        if lead and (rank := scale.compare(lead[0], unit)) >= 0:
            finite = not local.case.has_sign(lead[1], POSITIVE)
            test = Test.LOGARITHMS if level > 1 else Test.BEYOND_POWERS if rank else Test.POWER
            power = (
                (lead[1] - 1 if local.approach.is_infinite else -lead[1] - 1)
                if test is Test.POWER
                else None
            )
            return Finding(finite, test, *_orders(size, local.approach), power)
        if any(scale.compare(error, unit) >= 0 for error in excess.errors):
            raise TooShort
        excess = ring.sum((excess, ring.term(logarithm(level + 1))), trim=False)
    raise AssertionError("unreachable")


def _orders(size: Series, approach: Approach) -> tuple[sp.Expr | None, sp.Expr | None]:
    scale = size.ring.scale
    terms = {m: c for m, c in size.terms.items() if scale.known(m) not in (-1, 0)}
    if all(scale.known(error) in (-1, 0) for error in size.errors):
        return Monomial.exp(terms).written(approach.t), None
    try:
        lead = size.lead()
    except (Split, Unknown, TooShort):
        lead = None
    return None, lead and lead[1] * lead[0].written(approach.t)


def renamed(symbol: sp.Symbol, domain: Domain) -> sp.Symbol:
    """A real symbol for this domain that prints like `symbol`, and equals no user's symbol."""
    positive = domain.low.is_positive or (domain.low.is_nonnegative and not domain.closed[0])
    return sp.Symbol(symbol.name, real=True, positive=positive or None, own=True)


@dataclass(frozen=True)
class Periodic:
    """|kernel| = wave(θ = angle) × rest, where `rest` holds no wave."""

    wave: sp.Expr
    theta: sp.Symbol
    period: sp.Expr
    angle: sp.Expr
    rest: sp.Expr

    @classmethod
    def of(cls, kernel: sp.Expr, x: sp.Symbol) -> "Periodic | None":
        theta, angles, multiples, phased = sp.Dummy("theta", positive=True), set(), [], {}
        unshifted = {}
        for wave in kernel.atoms(*WAVES):
            if wave.has(x):
                shift, moving = wave.args[0].as_independent(x, as_Add=True)
                multiple, angle = moving.as_content_primitive()
                angles.add(angle)
                multiples.append(multiple.q)
                phased[wave] = wave.func(multiple * theta + shift)
                unshifted[wave] = wave.func(multiple * theta)
        if len(angles) != 1 or any(angle.has(*WAVES) for angle in angles):
            return None
        # A phase that all the waves share changes neither the mean nor the mass over a period.
        phased = unshifted if len({wave.args[0] for wave in phased}) == 1 else phased
        pairs = [(base.xreplace(phased), power.xreplace(phased)) for base, power in factors(kernel)]
        waves = [pair for pair in pairs if sp.Tuple(*pair).has(theta)]
        if sp.Tuple(*waves).has(x):
            return None
        rest = product([pair for pair in pairs if pair not in waves])
        return cls(product(waves), theta, 2 * sp.pi * lcm(*multiples), angles.pop(), rest)

    def is_integrable(self, case: Case) -> bool:
        over = Region({self.theta: Domain(sp.S.Zero, self.period)})
        found = converges(self.wave, over, case.region.needed_for(self.wave.free_symbols))
        if case.holds(found.finite_when):
            return True
        if case.holds(found.infinite_when):
            return False
        raise Unknown("The mass of {0} over one period is not known.", self.wave)


def _by_period(kernel: sp.Expr, approach: Approach, domain: Domain, case: Case) -> Finding | None:
    """As a function of the angle the rest is eventually monotone, so a wave counts as its mean."""
    periodic = Periodic.of(kernel, approach.x)
    if (
        not periodic
        or domain.discrete
        or not Local(approach, case).limit(periodic.angle).is_infinite
    ):
        return None
    wave = product([pair for pair in factors(kernel) if _waves_in(sp.Tuple(*pair), approach.x)])
    rest = examine(periodic.rest, approach, domain, case)
    if rest.test in (Test.VANISHES, Test.NO_VALUE):
        return rest
    if not periodic.is_integrable(case):
        text = "The periodic factor {0} has infinite mass in every period."
        return Finding(False, Test.COMPARISON, argument=(step("periodic-factor", text, wave),))
    if not rest.finite and all(
        case.is_zero(periodic.wave.xreplace({periodic.theta: n})) for n in (1, 2)
    ):
        return None
    text = (
        "The factor {0} is periodic in {1}, with a finite, positive mean, and what is left is "
        "eventually monotone in that variable. So the mass is finite exactly when that of {2} is."
    )
    return _through(rest, step("periodic-factor", text, wave, periodic.angle, periodic.rest))


def _waves_in(expr: sp.Basic, x: sp.Symbol) -> bool:
    return any(wave.has(x) for wave in expr.atoms(*WAVES))


def _through(finding: Finding, reason: Step) -> Finding:
    return replace(finding, argument=(reason, *finding.argument))


def at_least(finding: Finding, floor: sp.Expr) -> Finding:
    """A finding of infinite mass for `floor`, as one for a kernel that is no smaller."""
    text = "So the kernel is at least a constant times {0}."
    return _through(finding, step("comparison", text, floor))


def _by_spikes(kernel: sp.Expr, approach: Approach, domain: Domain, case: Case) -> Finding | None:
    """A factor that peaks at each zero of a wave counts as its mean over one period."""
    x, pairs = approach.x, factors(kernel)
    waving = [pair for pair in pairs if _waves_in(sp.Tuple(*pair), x)]
    if len(waving) != 1 or len(waves := waving[0][0].atoms(*WAVES)) != 1 or domain.discrete:
        return None
    ((base, power),), (wave,), local = waving, waves, Local(approach, case)
    speed = wave.args[0].diff(x)
    if not isinstance(wave, sp.sin | sp.cos) or power.has(x) or speed.has(x):
        return None
    if not approach.is_infinite or case.is_zero(speed):
        return None
    height = sp.Dummy(positive=True)
    inner = (base.exp * -power if isinstance(base, sp.exp) else base).xreplace(
        {sp.Abs(wave): height}
    )
    if not all(p.exp.is_even for p in inner.atoms(sp.Pow) if p.base == wave):
        return None
    inner = inner.replace(lambda e: e.is_Pow and e.base == wave, lambda e: height**e.exp)
    floor, term = inner.as_independent(height, as_Add=True)
    depth, monomial = sp.factor_terms(term).as_independent(height, as_Add=False)
    symbol, degree = monomial.as_base_exp()
    if inner.has(wave) or symbol != height or degree.has(x) or local.sign(depth) <= 0:
        return None
    if not case.has_sign(degree, POSITIVE):
        return None
    if isinstance(base, sp.exp):
        level, ratio = sp.exp(-floor), 1 + depth
        mean = ratio ** (-1 / degree)
    elif local.sign(floor) > 0 and case.has_sign(-power, POSITIVE):
        level, ratio = floor**power, 1 + depth / floor
        width = ratio ** (-1 / degree)
        mean = (width * sp.log(1 + ratio), width, ratio**power)[case.sign(-power * degree - 1)]
    else:
        return None
    rest = level * product([pair for pair in pairs if pair not in waving])
    # The other factors must change by no more than a bounded ratio within a period.
    steady = (*factors(rest), (ratio, sp.S.One))
    if not all(local.is_bounded((p * sp.log(b)).diff(x)) for b, p in steady):
        return None
    text = "The kernel peaks at each zero of {0}. Its mean over one period is of the order of {1}."
    return _through(
        examine(rest * mean, approach, domain, case), step("spikes", text, wave, rest * mean)
    )


def _by_bounded_waves(
    kernel: sp.Expr, approach: Approach, domain: Domain, case: Case
) -> Finding | None:
    """Put 0 or 1 for the sines and cosines, whichever makes the kernel larger."""
    pairs, x, bounds = factors(kernel), approach.x, []
    inside = case.including(x, domain)
    for base, power in pairs:
        signs = ANY if power.has(x) else case.signs(power)
        if isinstance(base, sp.sin | sp.cos) and -1 not in signs:
            continue
        if base.is_Add and 1 not in signs and all(-1 not in inside.signs(t) for t in base.args):
            base = sp.Add(*(term for term in base.args if not term.has(*WAVES))) or base
        bounds.append((base, power))
    if bounds == pairs:
        return None
    finding = examine(bound := product(bounds), approach, domain, case)
    text = "Whatever its sines and cosines are, the kernel is at most {0}."
    return _through(finding, step("bounded-factor", text, bound)) if finding.finite else None


def _by_terms(kernel: sp.Expr, approach: Approach, domain: Domain, case: Case) -> Finding | None:
    """A positive power of a sum is bounded by the powers of its terms."""
    pairs, x = factors(kernel), approach.x
    sums = [(b, p) for b, p in pairs if b.is_Add and not p.has(x) and case.signs(p) == POSITIVE]
    if not sums or sp.prod(len(base.args) for base, _ in sums) > _MOST_TERMS:
        return None
    total, power = max(sums, key=lambda pair: (pair[0].has(*WAVES), sp.count_ops(pair[0])))
    others = [pair for pair in pairs if pair != (total, power)]
    parts = [product([*others, (term, power)]) for term in total.args]
    inside = case.including(x, domain)
    same_sign = len({sign for term in total.args for sign in inside.signs(term)} - {0}) == 1
    divergent, unsettled = [], False
    for part in parts:
        try:
            if not (finding := examine(part, approach, domain, case)).finite:
                divergent.append((part, finding))
        except Unknown:
            unsettled = True
    if divergent and (same_sign or (len(divergent) == 1 and not unsettled)):
        why = "all have one sign" if same_sign else "have finite mass but for one"
        text = f"The terms of {{0}} {why}, so it is enough that {{1}} has infinite mass."
        return _through(divergent[0][1], step("term-by-term", text, total, divergent[0][0]))
    if divergent or unsettled:
        return None
    text = "The kernel is at most a constant times the sum of {0}, and each has finite mass."
    return Finding(True, Test.COMPARISON, argument=(step("term-by-term", text, tuple(parts)),))
