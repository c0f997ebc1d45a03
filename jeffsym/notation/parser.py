"""A recursive-descent parser from text to SymPy. Nothing in the text is ever run.

condition  = comparison {("and" | "&" | "or" | "|") comparison}
comparison = ["not"] sum {("<" | "<=" | ">" | ">=" | "=" | "!=") sum}
sum        = product {("+" | "-") product}
product    = {"+" | "-"} power {["*" | "/"] power}
power      = atom ["!"] [superscript | "^" {"+" | "-"} power]
atom       = number | name | call | "√" power | "Σ" product | "|" sum "|" | bracketed conditions
"""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

import sympy as sp

from jeffsym.errors import ModelError
from jeffsym.notation import growth, vocabulary
from jeffsym.notation.limits import MAX_NESTING, MAX_PARTS, require_within
from jeffsym.notation.names import listed, suggestion
from jeffsym.notation.tokens import CLOSING, OPENING, Token, marked, tokenize
from jeffsym.notation.vocabulary import CONSTANTS, FUNCTIONS, RELATIONS, Total
from jeffsym.timing import checkpoint

_STARTS_FACTOR = frozenset(("name", "number", "√", *OPENING))
_SUMMATION_SIGNS = ("Σ", "∑", "Σᵢ", "∑ᵢ", "Σ_i", "∑_i", "sum_i")
_UNDEFINED = (sp.nan, sp.zoo, sp.I, sp.AccumBounds)
_EXAMPLES = {
    "expression": "an expression, such as 1 - p; for an indicator, use Piecewise",
    "condition": "a condition, such as p > 1/2",
    "pair": "a pair (expression, condition)",
}


def kind_of(value: object) -> str:
    if isinstance(value, sp.Expr):
        return "expression"
    if not isinstance(value, tuple):
        return "condition"
    return "pair" if [*map(kind_of, value)] == ["expression", "condition"] else "list"


class Parser:
    def __init__(self, text: str, symbols: Mapping[str, sp.Expr], sums: bool = False) -> None:
        self.text, self.symbols, self.sums = text, symbols, sums
        self.tokens = tokenize(text)
        self.gauge = growth.Gauge()
        self.position = self.depth = 0
        self.in_bars = self.in_sum = False

    def parse(self, wanted: str) -> Any:
        """The whole text, as an "expression" or a "condition"."""
        if self.next.kind == "end":
            raise ModelError(f"The text is empty. Write {_EXAMPLES[wanted].split(';')[0]}.")
        leaves = sum(token.kind in ("name", "number") for token in self.tokens)
        require_within(leaves, MAX_PARTS, "names and numbers")
        first = self.next
        try:
            value = self.condition()
        except RecursionError:
            raise self.error("This is nested too deeply. Flatten it.", self.next) from None
        if self.next.kind in CLOSING:
            raise self.error("This bracket was never opened. Remove or open it.", self.next)
        if self.next.kind != "end":
            raise self.error(f"Expected an operator or the end, not {self.next.text!r}.", self.next)
        if kind_of(value) == "expression" and value.has(*_UNDEFINED):
            raise self.error("This has no real value. Check the signs and domains.", first, True)
        return self.require(wanted, value, first)

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def since(self, first: Token) -> str:
        return self.text[first.start : self.tokens[self.position - 1].stop]

    def error(self, problem: str, first: Token, up_to_here: bool = False) -> ModelError:
        stop = self.tokens[self.position - 1].stop if up_to_here else first.stop
        return marked(self.text, first.start, stop, problem)

    def require(self, wanted: str, value: Any, first: Token) -> Any:
        if kind_of(value) != wanted:
            raise self.error(f"Expected {_EXAMPLES[wanted]}.", first, True)
        return value

    def build(self, first: Token, function: Callable[..., Any], *arguments: Any) -> Any:
        """Apply a function, and blame the text from `first` on if that fails."""
        checkpoint()
        try:
            value = function(*arguments)
            self.gauge.require_modest(value)
        except ModelError as error:
            raise self.error(str(error), first, True) from None
        except (TypeError, ValueError, ArithmeticError, NotImplementedError, AssertionError):
            value = sp.nan  # how SymPy refuses Max(1, sqrt(-1)), oo - oo < 1 and the like
        if value is sp.nan or value is sp.zoo:
            raise self.error("This is undefined. Check it for a zero or an infinity.", first, True)
        return value

    def condition(self) -> Any:
        first = self.next
        value = self.comparison()
        if kind_of(value) != "condition":
            return value
        alternatives = [[value]]
        while self.next.kind in ("and", "&", "or", "|"):
            if self.take().kind in ("or", "|"):
                alternatives.append([])
            start = self.next
            alternatives[-1].append(self.require("condition", self.comparison(), start))
        return self.build(first, lambda: sp.Or(*(sp.And(*parts) for parts in alternatives)))

    def comparison(self) -> Any:
        negated = self.next.kind == "not" and self.take()
        first = self.next
        value = self.sum()
        links = []
        while self.next.kind in RELATIONS:
            left = self.require("expression", value, first)
            relation, start = RELATIONS[self.take().kind], self.next
            value = self.require("expression", self.sum(), start)
            links.append(self.build(first, self.of_low_degree, relation, left, value))
        value = sp.And(*links) if links else value
        return sp.Not(self.require("condition", value, first)) if negated else value

    def of_low_degree(self, function: Callable[..., sp.Basic], *parts: sp.Expr) -> sp.Basic:
        self.gauge.require_low_degree(sp.S.One, *parts)
        return function(*parts)

    def sum(self) -> Any:
        first = self.next
        terms = [self.product()]
        while self.next.kind in ("+", "-"):
            self.require("expression", terms[0], first)
            terms.append(self.product())
        return terms[0] if len(terms) == 1 else self.build(first, growth.add, terms)

    def signs(self) -> list[sp.Expr]:
        signs = []
        while self.next.kind in ("+", "-"):
            signs.append(sp.S.NegativeOne if self.take().kind == "-" else sp.S.One)
        return signs

    def at_implied_factor(self) -> bool:
        return self.next.kind in _STARTS_FACTOR or (self.next.kind == "|" and not self.in_bars)

    def product(self) -> Any:
        first = self.next
        factors = self.signs()
        value = self.power()
        if not factors and kind_of(value) != "expression" and self.next.kind not in ("*", "/"):
            return value
        factors.append(self.require("expression", value, first))
        while self.next.kind in ("*", "/") or self.at_implied_factor():
            if self.next.kind == "number":
                raise self.error("An operator is missing before this number.", self.next)
            operator = self.take() if self.next.kind in ("*", "/") else None
            start = self.next
            factors += self.signs()
            factor = self.operand()
            if operator and operator.kind == "/":
                self.refuse_implied_product(self.text[first.start : operator.stop], start)
                factor = self.build(start, sp.Pow, factor, -1)
            factors.append(factor)
        return factors[0] if len(factors) == 1 else self.build(first, growth.multiply, factors)

    def refuse_implied_product(self, before: str, start: Token) -> None:
        """People disagree on whether a/2b is a/(2b) or (a/2)b, and likewise on √2π and log 2π."""
        if self.at_implied_factor():
            near, following = self.since(start), self.next
            self.power()
            far = self.since(following)
            readings = f"{before}({near} {far}) or ({before}{near}) {far}"
            raise self.error(f"This can be read as {readings}. Write one of them.", start, True)

    def operand(self) -> sp.Expr:
        first = self.next
        return self.require("expression", self.power(), first)

    def power(self) -> Any:
        first = self.next
        self.depth += 1
        if self.depth > MAX_NESTING + 1:
            raise self.error(f"This is nested past the limit of {MAX_NESTING} levels.", first)
        value = self.atom()
        if self.next.kind in ("!", "superscript", "^"):
            self.require("expression", value, first)
        if self.next.kind == "!":
            self.take()
            value = self.build(first, vocabulary.factorial, value)
        if self.next.kind == "superscript":
            exponent = self.build(first, vocabulary.number, self.take().text)
            value = self.build(first, growth.power, value, exponent)
        elif self.next.kind == "^":
            self.take()
            exponent = sp.Mul(*self.signs(), self.operand())
            value = self.build(first, growth.power, value, exponent)
        self.depth -= 1
        return value

    def atom(self) -> Any:
        token = self.next
        if token.kind not in _STARTS_FACTOR and token.kind != "|":
            found = "the end" if token.kind == "end" else repr(token.text)
            raise self.error(f"Expected a number, a name or a bracket, not {found}.", token)
        self.take()
        if token.kind == "number":
            self.refuse_declared_exponent(token)
            return self.build(token, vocabulary.number, token.text)
        if token.kind == "name" and self.is_summation_sign(token):
            return self.summation(token)
        if token.kind == "name":
            return self.call(token) if self.is_call(token) else self.name(token)
        if token.kind == "√":
            return self.call(token._replace(text="sqrt"))
        if token.kind == "|":
            (within,) = self.inside(token)
            return self.build(token, sp.Abs, self.require("expression", within, token))
        items = self.inside(token)
        return items[0] if len(items) == 1 else items

    def refuse_declared_exponent(self, number: Token) -> None:
        for letter in "eE":
            factor, _, rest = number.text.partition(letter)
            if letter in self.symbols and rest.startswith(("+", "-")):
                readings = f"{factor}*10^({rest}) or {factor}*{letter} {rest[0]} {rest[1:]}"
                raise self.error(f"This can be read as {readings}. Write one of them.", number)

    def inside(self, opening: Token) -> tuple[Any, ...]:
        """What stands between this bracket or bar and its partner."""
        outer, self.in_bars = self.in_bars, opening.kind == "|"
        items = [self.sum() if self.in_bars else self.condition()]
        while self.next.kind == "," and not self.in_bars:
            self.take()
            items.append(self.condition())
        partner = OPENING.get(opening.kind, "|")
        if self.next.kind == "end":
            raise self.error(f"This bracket is never closed. Add {partner!r}.", opening)
        if self.next.kind != partner:
            raise self.error(f"Expected {partner!r}, not {self.next.text!r}.", self.next)
        self.take()
        self.in_bars = outer
        return tuple(items)

    def is_call(self, name: Token) -> bool:
        """A declared name is called only if it touches its bracket, and beta(x - m) is not."""
        if name.text not in FUNCTIONS or name.text not in self.symbols:
            return name.text in FUNCTIONS
        touches = self.next.kind == "(" and self.next.start == name.stop
        return touches and (FUNCTIONS[name.text].least == 1 or self.opens_list())

    def opens_list(self) -> bool:
        depth = 0
        for token in islice(self.tokens, self.position, None):
            depth += (token.kind in OPENING) - (token.kind in CLOSING)
            if depth == 0 or (depth == 1 and token.kind == ","):
                break
        return depth == 1

    def is_summation_sign(self, token: Token) -> bool:
        typed = self.text[token.start : token.stop]
        return typed in _SUMMATION_SIGNS and token.text not in self.symbols

    def summation(self, sign: Token) -> sp.Expr:
        """As in a book, Σ takes the whole product after it: Σ(x - μ)² is a sum of squares."""
        self.enter_sum(sign)
        start = self.next
        summand = self.require("expression", self.product(), start)
        self.in_sum = False
        return self.build(sign, Total, summand)

    def enter_sum(self, name: Token) -> None:
        if self.in_sum or not self.sums:
            problem = "sum(...) runs over the rows of a sample, so it is never nested, and belongs"
            raise self.error(f'{problem} in a log-likelihood declared with size="n".', name)
        self.in_sum = True

    def call(self, name: Token) -> Any:
        function, outer = FUNCTIONS[name.text], self.in_sum
        if function.apply is Total:
            self.enter_sum(name)
        arguments = self.inside(self.take()) if self.next.kind in OPENING else self.bare(name)
        self.in_sum = outer
        if not function.least <= len(arguments) <= function.most:
            count = f"{function.least} to " * (function.least < function.most) + str(function.most)
            advice = f" For a product, write {name.text}*(...)." * (name.text in self.symbols)
            problem = f"{name.text} takes {count} argument(s), not {len(arguments)}.{advice}"
            raise self.error(problem, name, True)
        arguments = tuple(self.require(function.takes, a, name) for a in arguments)
        if function.takes == "expression" and function is not FUNCTIONS["log"]:
            # Many a function puts its argument in a sum, as logit does.
            return self.build(name, self.of_low_degree, function.apply, *arguments)
        return self.build(name, function.apply, *arguments)

    def bare(self, name: Token) -> tuple[sp.Expr]:
        """An argument without brackets, as in log p or √n."""
        if not self.at_implied_factor():
            problem = f"{name.text} is a function: write {name.text}(...), or declare this name."
            raise self.error(problem + suggestion(name.text, self.symbols), name)
        start = self.next
        argument = self.operand()
        self.refuse_implied_product(self.text[name.start : start.start], start)
        if name.kind == "name" and self.next.kind in ("*", "/"):
            raise self.error(f"Put the argument of {name.text} in brackets.", name, True)
        return (argument,)

    def name(self, token: Token) -> sp.Basic:
        name = token.text
        if name in self.symbols:
            self.pass_index(token)
            return self.symbols[name]
        if name in CONSTANTS:
            return CONSTANTS[name]
        if name == "e" and self.next.kind == "^":
            return sp.E
        if self.in_sum and name.endswith("_i") and name[:-2] in self.symbols:
            return self.symbols[name[:-2]]
        raise self.error(unknown(name, self.symbols, self.next.kind == "("), token)

    def pass_index(self, name: Token) -> None:
        """In a sum, x[i] is the row's x. And b[2] is surely not meant as the product 2b."""
        ahead = self.tokens[self.position : self.position + 3]
        if [token.kind for token in ahead[::2]] != ["[", "]"] or ahead[0].start != name.stop:
            return
        if ahead[1].kind == "number":
            advice = f"Declare each entry under its own name, such as {name.text}{ahead[1].text}."
            raise self.error(f"A name takes no index. {advice}", name)
        if self.in_sum and ahead[1].text == "i" and "i" not in self.symbols:
            self.position += 3


def unknown(name: str, symbols: Mapping[str, sp.Expr], called: bool = False) -> str:
    """What to say of a name that is not declared."""
    name = name[:100]
    known = [*symbols, *(FUNCTIONS if called else ())]
    near = suggestion(name, known) or suggestion(name, () if called or len(name) < 2 else CONSTANTS)
    for cut in range(1, len(name)):
        if name[:cut] in symbols and name[cut:] in known:
            near = f" For a product, write {name[:cut]} {name[cut:]}."
    if called:
        return f"{name} is neither a known function nor a declared name.{near}"
    remedy = near or " Correct it, or declare it in constants=."
    return f"The name {name} is not declared.{remedy} Declared names: {listed(symbols)}."
