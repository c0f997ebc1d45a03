"""Whole programs for Stan."""

from collections.abc import Mapping
from typing import ClassVar

import sympy as sp

from jeffsym.calculus.region import Domain
from jeffsym.calculus.rows import Column, Entry
from jeffsym.errors import ExportError
from jeffsym.report.code import program as op
from jeffsym.report.code.language import INVERSES, SAME_NAME, Language
from jeffsym.report.code.program import Routine

MOST_EMBEDDED = 20_000
"""The C++ compiler takes minutes over more numbers than this."""

_LOG_GRAM = """\
real log_gram(matrix table) {
  // log det of the sum of w v v' over rows (log w, v). Eliminating on the heaviest entry of
  // each column keeps it right however much the weights differ.
  vector[rows(table)] log_w = table[ : , 1];
  matrix[rows(table), cols(table) - 1] x = table[ : , 2 : ];
  matrix[rows(x), cols(x)] scaled = rep_matrix(0, rows(x), cols(x));
  real total = 0;
  for (j in 1 : cols(x)) {
    int k = 1;
    for (i in 2 : rows(x)) {
      if (log_w[i] / 2 + log(abs(x[i, j])) > log_w[k] / 2 + log(abs(x[k, j]))) k = i;
    }
    vector[rows(x)] share = x[ : , j] / x[k, j];
    total += log_w[k] + 2 * log(abs(x[k, j]));
    for (i in 1 : rows(x)) {
      scaled[i, j] = share[i] == 0 ? share[i] : share[i] * exp((log_w[i] - log_w[k]) / 2);
    }
    x = x - share * x[k];
  }
  return total + log_determinant(crossprod(scaled));
}"""


class Stan(Language):
    title = "Stan"
    comment = "//"
    reserved = (
        "for in while repeat until if then else true false target functions model data parameters "
        "quantities transformed generated int real complex vector row_vector matrix array tuple "
        "complex_vector complex_row_vector complex_matrix simplex unit_vector ordered "
        "positive_ordered sum_to_zero_vector sum_to_zero_matrix cholesky_factor_corr "
        "cholesky_factor_cov corr_matrix cov_matrix column_stochastic_matrix "
        "row_stochastic_matrix void var fvar lower upper offset multiplier print reject "
        "fatal_error return break continue profile jacobian struct typedef export auto extern "
        "static get_lp increment_log_prob"
    )
    templates: ClassVar[Mapping[object, str]] = {
        **{f: f"{f.__name__}({{0}})" for f in (*SAME_NAME, *INVERSES, sp.erf, sp.erfc)},
        op.Log: "log({0})",
        op.Exp: "exp({0})",
        op.Log1p: "log1p({0})",
        op.Expm1: "expm1({0})",
        "sqrt": "sqrt({0})",
        sp.Abs: "abs({0})",
        sp.ceiling: "ceil({0})",
        op.Larger: "fmax({0}, {1})",
        op.Smaller: "fmin({0}, {1})",
        sp.atan2: "atan2({0}, {1})",
        op.Where: "({0} ? {1} : {2})",
        op.LogExpit: "log_inv_logit({0})",
        op.LogGamma: "lgamma({0})",
        op.LogScaledI: "(log_modified_bessel_first_kind({0}, {1}) - ({1}))",
        op.LogLowerShare: "log(gamma_p({0}, {1}))",
        op.LogUpperShare: "log(gamma_q({0}, {1}))",
        sp.sign: "({0} > 0 ? 1.0 : {0} < 0 ? -1.0 : 0.0)",
        sp.erfcinv: "inv_erfc({0})",
        sp.And: " && ",
        sp.Or: " || ",
        sp.Not: "(!({0}))",
        sp.true: "1",
        sp.false: "0",
        sp.pi: "pi()",
        sp.oo: "positive_infinity()",
        -sp.oo: "negative_infinity()",
        sp.nan: "not_a_number()",
    }

    _row = ""
    """The index that columns take while a loop over rows is printed."""

    _read: tuple[sp.Symbol, ...] = ()
    """The columns of a design that is too long to write in. They are read as data."""

    def _written(self) -> dict[sp.Symbol, Column]:
        return {s: column for s, column in self.embedded.items() if s not in self._read}

    def _count(self) -> int:
        return sum(len(column.floats) for column in self._written().values())

    def write(self) -> str:
        if self._count() > MOST_EMBEDDED and (sample := self.program.sample):
            design = {entry.args[0] for entry in sample.loglik.atoms(Entry)}
            self._read = tuple(s for s, column in self.embedded.items() if column in design)
        if self._count() > MOST_EMBEDDED:
            raise ExportError(
                f"This density holds more than {MOST_EMBEDDED:,} numbers, too many to write into a "
                "Stan program. Export the model instead: its program reads the data from a file."
            )
        routines, parts = self.build()
        functions = [line for routine in routines for line in self._routine(routine)]
        if any("log_gram(" in line for line in functions):
            functions = _LOG_GRAM.splitlines() + functions
        params = self.program.params.items()
        blocks = {
            "functions": functions,
            "data": self._data(),
            "transformed data": self._embedded(),
            "parameters": [f"real{self._bounds(domain)} {self.code(s)};" for s, domain in params],
            "model": [f"target += {self._called(part)};" for part in parts],
        }
        texts = [
            "\n  ".join([f"{name} {{", *lines]) + "\n}" for name, lines in blocks.items() if lines
        ]
        return "\n".join([*self.header(), *texts, ""])

    def _data(self) -> list[str]:
        sample, inputs = self.program.sample, self.inputs
        lines, count = [], ""
        if sample and sample.size != 1:
            size = self.names.fresh("N") if sample.size is None else sample.size
            lines = [f"int<lower=0> {size.name};"] if sample.size is None else []
            count = self.code(size)
        for symbol, domain in (inputs.without(self.data) + self.data).items():
            shape = f"array[{count}] " if symbol in self.vectors else ""
            kind = "int" if domain.integer else "real"
            lines.append(f"{shape}{kind}{self._bounds(domain, given=True)} {self.code(symbol)};")
        return lines + [f"array[{count}] real {self.code(symbol)};" for symbol in self._read]

    def _bounds(self, domain: Domain, given: bool = False) -> str:
        """An end that Stan cannot check in a declaration of data is left out."""

        def is_expressible(end: sp.Expr) -> bool:
            plain_sum = end.is_polynomial() and all(n.is_Integer for n in end.atoms(sp.Number))
            fixed = not end.has(*self.vectors, *self.program.params)
            return not given or (fixed and (not domain.integer or (plain_sum and end.is_integer)))

        ends = (("lower", domain.low), ("upper", domain.high))
        kept = [
            f"{side}={self.code(e)}"
            for side, e in ends
            if e.is_finite is not False and is_expressible(e)
        ]
        return f"<{', '.join(kept)}>" if kept else ""

    def _embedded(self) -> list[str]:
        lines = []
        for symbol, column in self._written().items():
            lines.append(f"array[{len(column.floats)}] real {self.code(symbol)} = {{")
            lines += [*(f"  {line}" for line in self.numbers(column)), "};"]
        return lines

    def _called(self, routine: Routine) -> str:
        return f"{routine.name}({', '.join(map(self.names.of, routine.arguments))})"

    def _routine(self, routine: Routine) -> list[str]:
        arguments = ", ".join(
            f"{'array[] real' if symbol in self.vectors else 'real'} {self.names.of(symbol)}"
            for symbol in routine.arguments
        )
        before = [line for _, value in routine.assignments for line in self._adapter(value)]
        lines = self.remarks([routine.remark])
        for symbol, value in routine.assignments:
            lines += self._assignment(self.code(symbol), value)
        lines += self._statement("return", routine.result)
        return [
            *before,
            f"real {routine.name}({arguments}) {{",
            *(f"  {line}" for line in lines),
            "}",
        ]

    def _statement(self, start: str, value: sp.Expr) -> list[str]:
        first, *more = self.spread(value)
        return ("\n  ".join([f"{start} {first}", *more]) + ";").splitlines()

    def _assignment(self, name: str, value: sp.Expr) -> list[str]:
        if isinstance(value, op.Total | op.LogGram):
            return self._over_rows(name, value)
        if isinstance(value, op.Summation):
            return self._summation(name, *value.args)
        return self._statement(f"real {name} =", value)

    def _over_rows(self, name: str, value: sp.Expr) -> list[str]:
        index = self.names.fresh("i").name
        self._row = f"[{index}]"
        if isinstance(value, op.Total):
            column = min(value.free_symbols & self.vectors, key=self.names.of)
            count, before, after = f"size({self.names.of(column)})", [f"real {name} = 0;"], []
            body = self._statement(f"{name} +=", value.args[0])
        else:
            count, terms = value.args
            table = self.names.fresh("table").name
            before = [f"matrix[{count * len(terms)}, {len(terms[0])}] {table};"]
            after = [f"real {name} = log_gram({table});"]
            body = [
                f"{table}[{f'{k * count} + ' if k else ''}{index}] = [{self.listed(term)}];"
                for k, term in enumerate(terms)
            ]
        self._row = ""
        return [
            *before,
            f"for ({index} in 1 : {count}) {{",
            *(f"  {line}" for line in body),
            "}",
            *after,
        ]

    def _summation(self, name: str, call: sp.Expr, low: sp.Expr, high: sp.Expr) -> list[str]:
        if low == -sp.oo or high == sp.oo:
            raise self.lacks("infinite sum")
        index = self.code(call.args[1])
        return [
            f"real {name} = 0;",
            f"real {index} = {self.code(low)};",
            f"while ({index} <= {self.code(high)}) {{",
            f"  {name} += {self.code(call)};",
            f"  {index} += 1;",
            "}",
        ]

    def _adapter(self, value: sp.Expr) -> list[str]:
        """An integrand with the arguments that integrate_1d passes."""
        if not isinstance(value, op.Quadrature):
            return []
        name, _, *others = value.args[0].args
        arguments = ", ".join(["x", *(f"theta[{k}]" for k in range(1, len(others) + 1))])
        return [
            f"real {name}_1d(real x, real xc, array[] real theta,",
            "    array[] real x_r, array[] int x_i) {",
            f"  return {name}({arguments});",
            "}",
        ]

    def variable(self, symbol: sp.Symbol) -> str:
        return self.names.of(symbol) + (self._row if symbol in self.vectors else "")

    def function(self, expr: sp.Basic) -> str:
        if isinstance(expr, op.LogScaledK) and expr.args[0].is_Integer:
            order, x = map(self.code, expr.args)
            return f"(log(modified_bessel_second_kind({order}, {x})) + {x})"
        if isinstance(expr, op.Quadrature):
            call, *ends = expr.args
            others = self.listed(call.args[2:]) or "0.0"
            arrays = f"{{{others}}}, {{0.0}}, {{0}}"
            return f"integrate_1d({call.args[0]}_1d, {self.listed(ends)}, {arrays}, 1e-10)"
        return super().function(expr)

    def dividend(self, text: str, factors: list[sp.Expr]) -> str:
        """Stan would round a quotient of whole numbers."""
        if not all(factor.is_integer for factor in factors):
            return text
        return f"{text}.0" if text.isdigit() else f"1.0 * {text}"
