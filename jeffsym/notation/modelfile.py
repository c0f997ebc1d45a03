"""Model files: the constructor's keywords as TOML, with the plan of a derivation beside them."""

import tomllib
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from jeffsym.errors import ModelError
from jeffsym.notation.limits import MAX_MODEL_FILE_BYTES, require_within
from jeffsym.notation.names import shown

FORMAT = 1
_KEYWORDS = ("loglik", "data", "params", "constants", "cells", "size", "censor", "truncate")
_CHANGES = ("fix", "design", "iid")


class ModelFile(NamedTuple):
    keywords: dict[str, Any]
    changes: dict[str, Any]
    """The arguments of `Model`'s methods of these names, in the order in which they apply."""
    plan: dict[str, Any]


def read_model_file(location: str | PathLike[str]) -> ModelFile:
    if not isinstance(location, str | PathLike):
        raise ModelError(f"{shown(location)} is no path. Give the path of a TOML file.")
    path = Path(location)
    entries = _read(path)
    version = entries.pop("format", FORMAT)
    if version != FORMAT:
        raise ModelError(
            f"{path} has format {shown(version)}, but this jeffsym reads format {FORMAT}. "
            "Upgrade jeffsym, or correct the key."
        )
    keywords = {key: entries.pop(key) for key in _KEYWORDS if key in entries}
    changes = {key: entries.pop(key) for key in _CHANGES if key in entries}
    for key in entries:
        if near := get_close_matches(key[:100].lower(), _KEYWORDS + _CHANGES, n=1, cutoff=0.7):
            raise ModelError(f"{path} has the unknown key {shown(key)}. Did you mean {near[0]}?")
    if not {"loglik", "cells"} & keywords.keys():
        raise ModelError(f'{path} holds no model. Add cells, or loglik = "y ~ Binomial(n, p)".')
    if isinstance(changes.get("design"), str):
        changes["design"] = path.parent / changes["design"]
    return ModelFile(keywords, changes, entries | {"path": path})


def _read(path: Path) -> dict[str, Any]:
    try:
        require_within(path.stat().st_size, MAX_MODEL_FILE_BYTES, "bytes in a model file")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is not valid TOML in UTF-8: {error}. Correct it.") from None
