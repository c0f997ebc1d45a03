"""The sections of a model file beyond the model: what to derive, and what to expect."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jeffsym.errors import ModelError
from jeffsym.notation.names import look_up, shown
from jeffsym.notation.tokens import split

Plan = dict[str, Any]

_RULE = re.compile(r"\s*(reference|independence)\s*(?:\((.*)\)\s*)?")
_TEXT = (str,)
_TEXTS = (str, list)
_TABLE = (dict,)
_ROWS = (dict, str, Path)
_KINDS = {str: "text", list: "a list", dict: "a table", bool: "true or false", Path: "a path"}
_COMMON: dict[str, tuple[type, ...]] = {"title": _TEXT, "note": _TEXT, "expected": _TABLE}
_KEYS: dict[str, dict[str, tuple[type, ...]]] = {
    "transforms": {"to": _TEXTS, "replace": _TEXTS},
    "priors": {
        "name": _TEXT,
        "reference": (list,),
        "independence": (list,),
        "rest": _TEXT,
        "density": _TEXT,
        "states": (list,),
    },
    "posteriors": {
        "observed": _ROWS,
        "prior": _TEXT,
        "fix": (dict, list, str),
        "transform": _TEXTS,
        "replace": _TEXTS,
        "marginal": _TEXTS,
        "summaries": (list,),
        "assume_proper": (bool,),
    },
    "bounds": {"target": _TEXT, "observed": _ROWS, "constraints": (list,)},
    "sensitivity": {"target": _TEXT, "observed": _ROWS, "priors": (list,), "fix": (dict,)},
}
_REQUIRED = {"transforms": ["to"], "priors": ["name"], "bounds": ["target"]}
_REQUIRED |= {"sensitivity": ["target", "priors"]}
_TOP: dict[str, tuple[type, ...]] = _COMMON | {
    "names": _TABLE,
    "observed": _ROWS,
    "compare": (bool,),
    "identify": (bool,),
}
_TOP |= {"quantities": _TABLE, "path": (Path,)} | dict.fromkeys(_KEYS, (list, dict))
PRIOR_KINDS = ("reference", "independence", "rest", "density", "states")


def validated(plan: Mapping[str, Any]) -> Plan:
    """The plan with every section a list of tables, and data paths relative to its file."""
    checked = _table(plan, _TOP, "the model file", plan)
    if not all(isinstance(name, str) for name in checked.get("names", {}).values()):
        raise ModelError('Each entry of names must be text, as in names = { v = "sigma^2" }.')
    for section, keys in _KEYS.items():
        entries = checked.get(section, [])
        entries = entries if isinstance(entries, list) else [entries]
        checked[section] = [_table(e, keys | _COMMON, f"[[{section}]]", plan) for e in entries]
        for key in _REQUIRED.get(section, ()):
            if not all(key in entry for entry in checked[section]):
                raise ModelError(f"An entry of [[{section}]] has no {key}. Add it.")
    for prior in checked["priors"]:
        if sum(kind in prior for kind in PRIOR_KINDS) != 1:
            raise ModelError(
                f"The prior {shown(prior['name'])} needs exactly one of: {', '.join(PRIOR_KINDS)}."
            )
    return checked


def rule_named(text: object) -> Plan | None:
    """The entry that "independence" or "reference(sigma, [mu1, mu2])" stands for."""
    call = _RULE.fullmatch(text) if isinstance(text, str) else None
    if call is None:
        return None
    groups = [group.strip().strip("[]") for group in split(call[2] or "", ",") if group.strip()]
    return {"name": text, call[1]: groups}


def _table(
    entry: object, keys: Mapping[str, tuple[type, ...]], place: str, plan: Mapping[str, Any]
) -> Plan:
    if not isinstance(entry, Mapping):
        raise ModelError(f"{shown(entry)} in {place} is no table. Write it as key = value pairs.")
    for key, value in entry.items():
        kinds = look_up(key, keys, f"keys of {place}")
        if key not in keys or not isinstance(value, kinds):
            wanted = " or ".join(_KINDS[kind] for kind in kinds)
            raise ModelError(f"In {place}, {key} must be {wanted}, not {shown(value)}.")
    table = dict(entry)
    if isinstance(table.get("observed"), str):
        table["observed"] = plan.get("path", Path("here")).parent / table["observed"]
    return table


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
