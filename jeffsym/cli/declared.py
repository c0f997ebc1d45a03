"""The model and the observations that the options declare."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from jeffsym.errors import DataError, ModelError
from jeffsym.model import Model, load
from jeffsym.notation.names import shown
from jeffsym.notation.tokens import split

_KEYWORDS = ("params", "data", "constants", "size", "censor", "truncate")


def model_of(options: Namespace) -> Model:
    if options.model.lower().endswith(".toml"):
        if extra := [key for key in _KEYWORDS if getattr(options, key)]:
            raise ModelError(f"--{extra[0]} does not go with a model file. Put it in the file.")
        model = load(options.model)
    else:
        domains = {key: _domains(getattr(options, key)) for key in _KEYWORDS[:3]}
        model = Model(options.model, **domains, **{k: getattr(options, k) for k in _KEYWORDS[3:]})
    plan = model.plan
    for known in options.fix:
        name, equals, value = known.partition("=")
        model = model.fix({name.strip(): value} if equals else name)
    model = model.design(options.design) if options.design else model
    if options.iid:
        model = model.iid(int(options.iid) if options.iid.isdecimal() else options.iid)
    return Model.of(model.declared, plan)


def _domains(texts: list[str]) -> Any:
    """Names with domains, where a name without one takes it from its family."""
    entries = [entry for text in texts for entry in _entries(text)]
    domains = {name.strip(): domain.strip() or None for name, _, domain in entries}
    if len(domains) < len(entries):
        raise ModelError(f"A name is declared twice in {shown(' '.join(texts))}. Remove one.")
    return domains if any(domains.values()) else list(domains) or None


def _entries(text: str) -> list[tuple[str, str, str]]:
    return [part.partition("=") for part in split(text.replace(":", "="), ",") if part]


def observed_of(options: Namespace) -> Path | dict[str, Any] | None:
    if options.rows and options.observed:
        raise DataError("Give a file or --observed, not both. Constants can go in --fix n=20.")
    columns: dict[str, Any] = {}
    for text in options.observed:
        name, equals, values = text.partition("=")
        if not equals or name.strip() in columns:
            raise DataError(f"Cannot read {shown(text)}. Give each name once, as in x=8,9,10.")
        columns[name.strip()] = values.split(",") if "," in values else values
    return Path(options.rows) if options.rows else columns or None
