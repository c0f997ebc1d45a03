"""Programs for NumPy, PyMC and NumPyro."""

import keyword
from collections.abc import Mapping
from typing import ClassVar

import sympy as sp

from jeffsym.calculus.region import Domain
from jeffsym.report.code import program as op
from jeffsym.report.code.language import INVERSES, SAME_NAME, Language
from jeffsym.report.code.program import Routine

_LOG_GRAM = """\
def log_gram(rows, terms):
    # log det of the sum of w v v' over rows and terms, each given as (log w, *v). Eliminating
    # on the heaviest entry of each column keeps it right however much the weights differ.
    ones = XP.ones(rows)
    log_w, *columns = (XP.concatenate([ones * x for x in part]) for part in zip(*terms))
    total, lower = 0.0, []
    while columns:
        first, *columns = columns
        size = XP.log(XP.abs(XP.where(EQUAL(first, 0), 1.0, first)))
        k = XP.argmax(XP.where(EQUAL(first, 0), -np.inf, log_w / 2 + size))
        share = first / first[k]
        total = total + log_w[k] + 2 * size[k]
        lower.append(share * XP.exp(XP.where(EQUAL(share, 0), 0.0, log_w - log_w[k]) / 2))
        same = EQUAL(first, first[k])
        columns = [XP.where(same & EQUAL(c, c[k]), 0.0, c - share * c[k]) for c in columns]
    lower = XP.stack(lower)
    return total + XP.log(XP.linalg.det(XP.dot(lower, lower.T)))"""

_SUM_TERMS = """\
def sum_terms(term, low, *arguments):
    # Blocks of doubling length, until one adds nothing.
    total, start = 0.0, 0
    for doubling in range(6, 25):
        block = term(low + np.arange(start, 2.0**doubling), *arguments)
        total, start = total + block.sum(), 2.0**doubling
        if np.abs(block).sum() < 1e-14 * abs(total):
            return total
    raise ArithmeticError("An infinite sum did not settle.")"""


def _common(module: str) -> dict[object, str]:
    names = {
        **{f: f.__name__ for f in (*SAME_NAME, sp.sign)},
        **{f: f"arc{f.__name__[1:]}" for f in INVERSES if f is not sp.atan2},
        op.Log: "log",
        op.Exp: "exp",
        op.Log1p: "log1p",
        op.Expm1: "expm1",
        op.Total: "sum",
        sp.Abs: "abs",
        sp.ceiling: "ceil",
        "sqrt": "sqrt",
    }
    pairs = {op.Larger: "maximum", op.Smaller: "minimum", sp.atan2: "arctan2"}
    return {
        **{head: f"{module}.{name}({{0}})" for head, name in names.items()},
        **{head: f"{module}.{name}({{0}}, {{1}})" for head, name in pairs.items()},
        op.Where: f"{module}.where({{0}}, {{1}}, {{2}})",
        sp.And: " & ",
        sp.Or: " | ",
        sp.Not: "(~({0}))",
        sp.true: "True",
        sp.false: "False",
        sp.pi: "np.pi",
        sp.oo: "np.inf",
        -sp.oo: "-np.inf",
        sp.nan: "np.nan",
    }


class Python(Language):
    power = "**"
    reserved = " ".join(keyword.kwlist) + (
        " np jnp jax pt pm numpyro dist constraints special integrate"
        " abs range zip float ArithmeticError inside"
    )
    module: ClassVar[str]
    equal: ClassVar[str]
    imports: ClassVar[str]
    floats: ClassVar[str] = "np.asarray({0}, dtype=float)"

    def write(self) -> str:
        routines, parts = self.build()
        functions = [self._routine(routine) for routine in routines] + self.entry_points(parts)
        body = "\n\n\n".join(functions)
        helpers = [
            text.replace("XP", self.module).replace("EQUAL", self.equal)
            for name, text in (("log_gram(", _LOG_GRAM), ("sum_terms(", _SUM_TERMS))
            if name in body
        ]
        columns = [
            "\n    ".join([f"{self.code(symbol)} = np.array([", *self.numbers(column)]) + "\n])"
            for symbol, column in self.embedded.items()
        ]
        code = "\n\n\n".join([*(["\n".join(columns)] if columns else []), *helpers, body])
        imports = [
            line
            for line in self.imports.splitlines()
            if "import " not in line or f"{line.split()[-1]}." in code
        ]
        return "\n".join([*self.header(), *imports, "", "", code, ""])

    def _routine(self, routine: Routine) -> str:
        lines = [f"def {routine.name}({self.listed(routine.arguments)}):"]
        lines += self.remarks([routine.remark])
        for target, value in [*routine.assignments, (None, routine.result)]:
            start = "return" if target is None else f"{self.code(target)} ="
            first, *more = self.spread(value)
            spread = [f"{start} (", *(f"    {line}" for line in (first, *more)), ")"]
            lines += spread if more else [f"{start} {first}"]
        return "\n    ".join(lines)

    def function(self, expr: sp.Basic) -> str:
        if isinstance(expr, op.LogGram):
            terms = ", ".join(f"({self.listed(term)})" for term in expr.args[1])
            return f"log_gram({expr.args[0]}, [{terms}])"
        if isinstance(expr, op.Summation) and not expr.has(sp.oo, -sp.oo):
            call, low, high = expr.args
            steps = f"np.arange({self.code(low)}, {self.code(high + 1)}, dtype=float)"
            arguments = ", ".join([steps, *map(self.code, call.args[2:])])
            return f"{self.module}.sum({call.args[0]}({arguments}))"
        return super().function(expr)

    def signature(self) -> str:
        return self.listed([*self.program.params, *self.inputs])

    def conversions(self) -> list[str]:
        """Lists and whole numbers become arrays of floats."""
        counts = self.program.kernel.atoms(sp.Sum)
        limits = set().union(*(sp.Tuple(*total.limits).free_symbols for total in counts))
        symbols = [s for s in (*self.program.params, *self.inputs) if s not in limits]
        return [f"{x} = {self.floats.format(x)}" for x in map(self.code, symbols)]

    def entry_points(self, parts: list[Routine]) -> list[str]:
        total = " + ".join(self.code(part()) for part in parts)
        return [
            "\n    ".join(
                [f"def log_density({self.signature()}):", *self.conversions(), f"return {total}"]
            )
        ]


class NumPy(Python):
    title = "NumPy"
    module, equal, samples = "np", "np.equal", False
    imports = "import numpy as np\nfrom scipy import integrate\nfrom scipy import special"
    templates: ClassVar[Mapping[object, str]] = {
        **_common("np"),
        op.LogExpit: "special.log_expit({0})",
        op.LogGamma: "special.gammaln({0})",
        op.LogPhi: "special.log_ndtr({0})",
        op.LogScaledI: "np.log(special.ive({0}, {1}))",
        op.LogScaledK: "np.log(special.kve({0}, {1}))",
        op.LogLowerShare: "np.log(special.gammainc({0}, {1}))",
        op.LogUpperShare: "np.log(special.gammaincc({0}, {1}))",
        sp.polygamma: "special.polygamma({0}, {1})",
        **{f: f"special.{f.__name__}({{0}})" for f in (sp.erf, sp.erfcinv, sp.zeta)},
    }

    def function(self, expr: sp.Basic) -> str:
        if isinstance(expr, op.Quadrature):
            call, *ends = expr.args
            others = "".join(f"{self.code(argument)}, " for argument in call.args[2:]).strip()
            options = f"args=({others}), epsabs=0, epsrel=1e-11, limit=500"
            return f"integrate.quad({call.args[0]}, {self.listed(ends)}, {options})[0]"
        if isinstance(expr, op.Summation) and expr.args[1] != -sp.oo and expr.args[2] == sp.oo:
            call, low, _ = expr.args
            return f"sum_terms({call.args[0]}, {self.listed([low, *call.args[2:]])})"
        return super().function(expr)

    def entry_points(self, parts: list[Routine]) -> list[str]:
        total = " + ".join(self.code(part()) for part in parts)
        inside = self.inside()
        lines = [f"def log_density({self.signature()}):", *self.conversions()]
        if inside != sp.true:
            lines.append(f"inside = {self.code(inside)}")
            total = f"np.where(inside, {total}, -np.inf)[()]"
        lines.append(f"return {total}")
        if self.vectors or self.program.kernel.has(sp.Integral, sp.Sum):
            lines.insert(1, "# Give one value of each parameter.")
        return ['@np.errstate(all="ignore")\n' + "\n    ".join(lines)]


class PyMC(Python):
    title = "PyMC"
    module, equal = "pt", "pt.eq"
    imports = "import numpy as np\nimport pymc as pm\nimport pytensor.tensor as pt"
    floats = 'pt.as_tensor({0}).astype("float64")'
    templates: ClassVar[Mapping[object, str]] = {
        **_common("pt"),
        op.Softplus: "pt.softplus({0})",
        op.LogGamma: "pt.gammaln({0})",
        op.LogScaledI: "pt.log(pt.ive({0}, {1}))",
        op.LogScaledK: "pt.log(pt.kve({0}, {1}))",
        op.LogLowerShare: "pt.log(pt.gammainc({0}, {1}))",
        op.LogUpperShare: "pt.log(pt.gammaincc({0}, {1}))",
        **{f: f"pt.{f.__name__}({{0}})" for f in (sp.erf, sp.erfc, sp.erfcinv)},
    }

    def lowered(self, routine: Routine) -> Routine:
        routine.rewrite(lambda expr: expr.replace(op.LogExpit, lambda z: -op.Softplus(-z)))
        return super().lowered(routine)

    def code(self, expr: sp.Basic, within: int = 0) -> str:
        if isinstance(expr, sp.Expr) and expr.is_number and not expr.is_Atom:
            # PyTensor would take the logarithm of a small integer in half precision.
            return super().code(sp.N(expr, 17), within)
        if isinstance(expr, sp.Eq | sp.Ne):
            return f"pt.{'eq' if isinstance(expr, sp.Eq) else 'neq'}({self.listed(expr.args)})"
        return super().code(expr, within)

    def entry_points(self, parts: list[Routine]) -> list[str]:
        lines = [line for pair in self.program.params.items() for line in self._declared(*pair)]
        lines.append(f'pm.Potential("log_density", log_density({self.signature()}))')
        model = [f"def build_model({self.listed(self.inputs)}):", "with pm.Model() as model:"]
        model += [*(f"    {line}" for line in lines), "return model"]
        return [*super().entry_points(parts), "\n    ".join(model)]

    def _declared(self, symbol: sp.Symbol, domain: Domain) -> list[str]:
        """A variable whose own density is flat on its domain."""
        name, low, high = self.code(symbol), domain.low, domain.high
        if domain.bounded:
            lines = [f'{name} = pm.Uniform("{name}", {self.listed((low, high))})']
            if (high - low).has(*self.program.params):
                width = self.names.fresh(f"{name}_width").name
                lines.append(f'pm.Potential("{width}", pt.log({self.code(high - low)}))')
            return lines
        if (low, high) in ((-sp.oo, sp.oo), (0, sp.oo)):
            return [f'{name} = pm.{"HalfFlat" if low == 0 else "Flat"}("{name}")']
        gap = self.names.fresh(f"{name}_gap")
        value = self.code(low + gap if high == sp.oo else high - gap)
        return [
            f'{gap.name} = pm.HalfFlat("{gap.name}")',
            f'{name} = pm.Deterministic("{name}", {value})',
        ]


class NumPyro(Python):
    title = "NumPyro"
    module, equal = "jnp", "jnp.equal"
    imports = (
        "import jax\nimport jax.numpy as jnp\nimport numpy as np\nimport numpyro\n"
        "import numpyro.distributions as dist\nfrom jax.scipy import special\n"
        "from numpyro.distributions import constraints\n\nnumpyro.enable_x64()"
    )
    floats = "jnp.asarray({0}, dtype=float)"
    templates: ClassVar[Mapping[object, str]] = {
        **_common("jnp"),
        op.LogExpit: "jax.nn.log_sigmoid({0})",
        op.LogGamma: "special.gammaln({0})",
        op.LogLowerShare: "jnp.log(special.gammainc({0}, {1}))",
        op.LogUpperShare: "jnp.log(special.gammaincc({0}, {1}))",
        sp.erf: "special.erf({0})",
        sp.erfc: "special.erfc({0})",
        sp.erfcinv: "(-special.ndtri(({0}) / 2) / np.sqrt(2))",
        sp.zeta: "special.zeta({0}, 1.0)",
    }

    def function(self, expr: sp.Basic) -> str:
        if isinstance(expr, op.LogScaledI) and expr.args[0] in (0, 1):
            return f"jnp.log(special.i{expr.args[0]}e({self.code(expr.args[1])}))"
        return super().function(expr)

    def entry_points(self, parts: list[Routine]) -> list[str]:
        lines = [f"def model({self.listed(self.inputs)}):"]
        for symbol, domain in self.program.params.items():
            name, flat = self.code(symbol), f"dist.ImproperUniform({self._support(domain)}, (), ())"
            lines.append(f'{name} = numpyro.sample("{name}", {flat})')
        lines.append(f'numpyro.factor("log_density", log_density({self.signature()}))')
        return [*super().entry_points(parts), "\n    ".join(lines)]

    def _support(self, domain: Domain) -> str:
        if domain.bounded:
            return f"constraints.interval({self.listed((domain.low, domain.high))})"
        if domain.low != -sp.oo:
            return f"constraints.greater_than({self.code(domain.low)})"
        if domain.high != sp.oo:
            return f"constraints.less_than({self.code(domain.high)})"
        return "constraints.real"
