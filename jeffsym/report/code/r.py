"""Programs for base R."""

from collections.abc import Mapping
from typing import ClassVar

import sympy as sp

from jeffsym.report.code import program as op
from jeffsym.report.code.language import INVERSES, SAME_NAME, Language
from jeffsym.report.code.program import Routine

_HELPERS = {
    "log_gram(": """\
log_gram <- function(rows, terms) {
  # log det of the sum of w v v' over rows and terms, each given as (log w, v). Eliminating
  # on the heaviest entry of each column keeps it right however much the weights differ.
  table <- do.call(rbind, lapply(terms, function(term) do.call(cbind, lapply(term, rep_len, rows))))
  log_w <- table[, 1]
  x <- lower <- table[, -1, drop = FALSE]
  total <- 0
  for (j in seq_len(ncol(x))) {
    k <- which.max(log_w / 2 + log(abs(x[, j])))
    share <- x[, j] / x[k, j]
    total <- total + log_w[k] + 2 * log(abs(x[k, j]))
    lower[, j] <- ifelse(share == 0, 0, share * exp((log_w - log_w[k]) / 2))
    x <- x - outer(share, x[k, ])
  }
  unname(total + log(det(crossprod(lower))))
}""",
    "sum_terms(": """\
sum_terms <- function(term, low) {
  # Blocks of doubling length, until one adds nothing.
  total <- start <- 0
  for (end in 2^(6:24)) {
    block <- term(low + start:(end - 1))
    total <- total + sum(block)
    start <- end
    if (sum(abs(block)) < 1e-14 * abs(total)) return(total)
  }
  stop("An infinite sum did not settle.")
}""",
    "where(": """\
where <- function(test, yes, no) {
  # ifelse, for a test that may be shorter than the values.
  ifelse(rep_len(test, max(length(test), length(yes), length(no))), yes, no)
}""",
}


class R(Language):
    title = "R"
    samples = False
    reserved = (
        "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA NA_integer "
        "NA_real NA_character NA_complex where inside"
    )
    templates: ClassVar[Mapping[object, str]] = {
        **{f: f"{f.__name__}({{0}})" for f in (*SAME_NAME, *INVERSES, sp.sign)},
        op.Log: "log({0})",
        op.Exp: "exp({0})",
        op.Log1p: "log1p({0})",
        op.Expm1: "expm1({0})",
        "sqrt": "sqrt({0})",
        sp.Abs: "abs({0})",
        sp.ceiling: "ceiling({0})",
        op.Total: "sum({0})",
        op.Larger: "pmax({0}, {1})",
        op.Smaller: "pmin({0}, {1})",
        sp.atan2: "atan2({0}, {1})",
        op.Where: "where({0}, {1}, {2})",
        op.LogExpit: "plogis({0}, log.p = TRUE)",
        op.LogGamma: "lgamma({0})",
        op.LogPhi: "pnorm({0}, log.p = TRUE)",
        op.LogScaledI: "log(besselI({1}, {0}, expon.scaled = TRUE))",
        op.LogScaledK: "log(besselK({1}, {0}, expon.scaled = TRUE))",
        op.LogLowerShare: "pgamma({1}, {0}, log.p = TRUE)",
        op.LogUpperShare: "pgamma({1}, {0}, lower.tail = FALSE, log.p = TRUE)",
        sp.polygamma: "psigamma({1}, {0})",
        sp.erf: "(sign({0}) * pchisq(2 * ({0})^2, 1))",
        sp.erfcinv: "(-qnorm(({0}) / 2) / sqrt(2))",
        sp.And: " & ",
        sp.Or: " | ",
        sp.Not: "(!({0}))",
        sp.true: "TRUE",
        sp.false: "FALSE",
        sp.pi: "base::pi",
        sp.oo: "Inf",
        -sp.oo: "-Inf",
        sp.nan: "NaN",
    }

    def write(self) -> str:
        routines, parts = self.build()
        total = " + ".join(self.code(part()) for part in parts)
        lines, inside = [total], self.inside()
        if inside != sp.true:
            lines = [
                f"inside <- {self.code(inside)}",
                "if (!any(inside)) return(rep(-Inf, length(inside)))",
                f"where(inside, suppressWarnings({total}), -Inf)",
            ]
        opening = f"log_density <- function({self.listed([*self.program.params, *self.inputs])}) {{"
        entry = "\n  ".join([opening, *lines]) + "\n}"
        body = "\n\n".join([*map(self._routine, routines), entry])
        columns = [
            "\n  ".join([f"{self.code(symbol)} <- c(", *self.numbers(column)]) + "\n)"
            for symbol, column in self.embedded.items()
        ]
        helpers = [text for name, text in _HELPERS.items() if name in body]
        return "\n\n".join(["\n".join(self.header()), *columns, *helpers, body]) + "\n"

    def _routine(self, routine: Routine) -> str:
        lines = [f"{routine.name} <- function({self.listed(routine.arguments)}) {{"]
        lines += self.remarks([routine.remark])
        for target, value in [*routine.assignments, (None, routine.result)]:
            start = "" if target is None else f"{self.code(target)} <- "
            pieces = self.spread(value)
            # Only within parentheses may a line of R start with an operator.
            text = "\n    ".join(pieces)
            lines.append(start + (f"({text})" if len(pieces) > 1 else text))
        return "\n  ".join(lines) + "\n}"

    def function(self, expr: sp.Basic) -> str:
        if isinstance(expr, op.LogGram):
            terms = ", ".join(f"list({self.listed(term)})" for term in expr.args[1])
            return f"log_gram({expr.args[0]}, list({terms}))"
        if not isinstance(expr, op.Quadrature | op.Summation):
            return super().function(expr)
        call, low, high = expr.args
        term = f"function({self.code(call.args[1])}) {self.code(call)}"
        if isinstance(expr, op.Quadrature):
            options = "rel.tol = 1e-10, abs.tol = 0, subdivisions = 500"
            return f"integrate({term}, {self.listed((low, high))}, {options})$value"
        if low == -sp.oo:
            raise self.lacks("sum over all integers")
        if high == sp.oo:
            return f"sum_terms({term}, {self.code(low)})"
        count = f"max(0, {self.code(high - low + 1)})"
        return f"sum(({term})(seq({self.code(low)}, length.out = {count})))"
