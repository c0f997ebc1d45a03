"""Documents as JSON. Expressions are trees, which are read back without running any text."""

import json
from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy.core.symbol import Str
from sympy.functions.elementary.piecewise import ExprCondPair

from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import Column, Entry, Gram
from jeffsym.errors import ExportError
from jeffsym.report.page import Section
from jeffsym.report.result import Document
from jeffsym.report.text import plain
from jeffsym.report.values import normalized
from jeffsym.steps import Equation, Expected, Label, Partial, Step, Table

HEADER = {"format": "jeffsym", "version": 1}

_RECORDS = {kind.__name__: kind for kind in (Document, Section, Step, Equation, Table, Domain)}
_OURS = {kind.__name__: kind for kind in (Phi, Entry, Gram, Label, Expected, Partial, ExprCondPair)}
_STRUCTURES = (sp.Integral, sp.Sum, sp.Product, sp.Derivative, sp.Tuple, sp.Indexed, sp.IndexedBase)
_OPERATIONS = (sp.Add, sp.Mul, sp.Pow, sp.core.function.Application, sp.core.relational.Relational)


def as_json(document: Document) -> str:
    writer = _Writer()
    body = writer.value(document)
    columns = [
        {"name": c.name, "values": c.floats.tolist(), "exact": list(map(writer.tree, c.exact))}
        for c in writer.columns
    ]
    stored = {**HEADER, **body, "columns": columns}
    return json.dumps(stored, ensure_ascii=False, allow_nan=False) + "\n"


def from_json(text: str | bytes) -> Document:
    """The document that `.json()` wrote."""
    try:
        stored = json.loads(text)
        if {key: stored.pop(key) for key in HEADER} != HEADER:
            raise ValueError(f"only version {HEADER['version']} of the format is known")
        document = _Reader(stored.pop("columns")).value(stored)
        if not isinstance(document, Document):
            raise ValueError("it holds no document")
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        message = f"This is not JSON that jeffsym wrote ({error}). Write it again with .json()."
        raise ExportError(message) from error
    return document


class _Writer:
    def __init__(self) -> None:
        self.columns: dict[Column, int] = {}
        self._dummies: dict[sp.Dummy, int] = {}

    def value(self, value: Any) -> Any:
        if value is None or isinstance(value, (bool, int)):
            return value
        if _RECORDS.get(kind := type(value).__name__) is type(value):
            return {"type": kind} | {key: self.value(item) for key, item in vars(value).items()}
        match value := normalized(value):
            case str():
                return str(value)
            case tuple():
                return [self.value(item) for item in value]
            case sp.MatrixBase():
                return {"type": "Matrix", "rows": self.value(value.tolist())}
            case Mapping() if all(isinstance(key, str) and key != "type" for key in value):
                if not isinstance(value, Region):
                    return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, Mapping):
            kind = "Region" if isinstance(value, Region) else "Mapping"
            return {"type": kind, "items": self.value(tuple(value.items()))}
        stored: dict[str, Any] = {
            "type": "Expression",
            "text": plain(value),
            "tree": self.tree(value),
        }
        if value.is_Number and abs(number := float(value)) < float("inf"):
            stored["value"] = number
        return stored

    def tree(self, expr: sp.Basic) -> list[Any]:
        """[head, *arguments]. Whole numbers are hexadecimal past what JSON readers hold."""
        match expr:
            case sp.Dummy():
                index = self._dummies.setdefault(expr, len(self._dummies))
                return ["Dummy", expr.name, expr._assumptions_orig, index]
            case sp.Symbol():
                return ["Symbol", expr.name, expr._assumptions_orig]
            case sp.Rational():
                return ["Rational", *(n if abs(n) < 2**53 else hex(n) for n in (expr.p, expr.q))]
            case sp.Float():
                sign, mantissa, exponent, _ = expr._mpf_
                return ["Float", hex(-mantissa if sign else mantissa), exponent, expr._prec]
            case Str():
                return ["Str", expr.name]
            case Column():
                return ["Column", self.columns.setdefault(expr, len(self.columns))]
        return [type(expr).__name__, *map(self.tree, expr.args)]


class _Reader:
    def __init__(self, columns: list[dict[str, Any]]) -> None:
        self._dummies: dict[int, sp.Dummy] = {}
        self._columns = [
            Column(c["name"], c["values"], list(map(self.tree, c["exact"]))) for c in columns
        ]

    def value(self, stored: Any) -> Any:
        if isinstance(stored, list):
            return tuple(map(self.value, stored))
        if not isinstance(stored, dict):
            return stored
        if (kind := stored.get("type")) == "Expression":
            return self.tree(stored["tree"])
        if kind == "Matrix":
            rows = [[self.tree(entry["tree"]) for entry in row] for row in stored["rows"]]
            return sp.ImmutableMatrix(rows)
        fields = {key: self.value(item) for key, item in stored.items() if key != "type"}
        if kind in ("Region", "Mapping"):
            return (Region if kind == "Region" else dict)(fields["items"])
        return fields if kind is None else _RECORDS[kind](**fields)

    def tree(self, stored: list[Any]) -> sp.Basic:
        match stored:
            case ["Symbol", str(name), dict(facts)]:
                return sp.Symbol(name, **facts)
            case ["Dummy", str(name), dict(facts), int(index)]:
                return self._dummies.setdefault(index, sp.Dummy(name, **facts))
            case ["Rational", *ends]:
                return sp.Rational(*(int(n, 16) if isinstance(n, str) else int(n) for n in ends))
            case ["Float", str(mantissa), int(exponent), int(bits)]:
                whole = int(mantissa, 16)
                mpf = (int(whole < 0), abs(whole), exponent, whole.bit_length())
                return sp.Float._new(mpf, bits, zero=False)
            case ["Str", str(text)]:
                return Str(text)
            case ["Column", int(index)]:
                return self._columns[index]
            case [str(head), *rest] if isinstance(stored, list):
                return _built(head, [self.tree(argument) for argument in rest])
        raise ValueError(f"{stored!r:.40} is no expression")


def _built(head: str, arguments: list[sp.Basic]) -> sp.Basic:
    if not arguments:
        constant = getattr(
            sp.S, {"BooleanTrue": "true", "BooleanFalse": "false"}.get(head, head), 0
        )
        if isinstance(constant, sp.Basic):
            return constant
    kind = _OURS.get(head) or vars(sp).get(head)
    if isinstance(kind, type) and issubclass(kind, _OPERATIONS):
        return kind(*arguments, evaluate=False)
    if kind and (kind in _STRUCTURES or head in _OURS):
        return kind(*arguments)
    raise ValueError(f"{head!r:.40} is no known operation")
