"""Regenerate the LaTeX of every model file here, and the index: python derivations/build.py"""

import sys
from collections.abc import Iterator
from pathlib import Path

import sympy as sp

import jeffsym
from jeffsym.derivation import Story
from jeffsym.report.escape import markdown_text
from jeffsym.report.files import write_atomically
from jeffsym.report.text import pretty
from jeffsym.steps import Label

HERE = Path(__file__).parent
_LONGEST = 76
_REFUSALS = {"NotIdentifiedError": "singular", "NonRegularError": "none: not regular"}
_INTRODUCTION = """# Derivations

Each model file states a model and the results expected of it. Its `.tex` file is what jeffsym
derives from it, and compiles with `pdflatex`.

```console
$ jeffsym check derivations/*.toml    # check the expected results
$ python derivations/build.py         # regenerate every .tex file and this page
```

| Model | Information | Jeffreys prior | Propriety |
|---|---|---|---|
"""


def stories() -> Iterator[tuple[str, Story]]:
    for path in sorted(HERE.glob("*.toml"), key=lambda path: path.stem):
        yield path.stem, Story(jeffsym.load(path)).whole()


def files(told: dict[str, Story]) -> dict[str, str]:
    """The name and text of each generated file."""
    made = {f"{name}.tex": story.document().latex(standalone=True) for name, story in told.items()}
    return made | {"README.md": _INTRODUCTION + "".join(_row(*item) for item in told.items())}


def _row(name: str, story: Story) -> str:
    results = story.results
    cells = [f"[{markdown_text(story.plan['title'])}]({name}.toml) ([LaTeX]({name}.tex))"]
    if prior := results.get("jeffreys"):
        cells += [_information(results["information"]), _short(prior["kernel"]), prior["propriety"]]
    else:
        cells += [_REFUSALS.get(results.get("refusal"), "undecided"), "none", ""]
    return f"| {' | '.join(cells)} |\n"


def _information(matrix: sp.MatrixBase) -> str:
    if matrix.rows == 1:
        return _short(matrix[0])
    diagonal = Label("diag", "", *matrix.diagonal())
    return _short(diagonal if matrix.is_diagonal() else matrix)


def _short(formula: sp.Basic) -> str:
    text = pretty(formula)
    return markdown_text(text) if len(text) <= _LONGEST else "see the derivation"


if __name__ == "__main__":
    told = dict(stories())
    for name, text in files(told).items():
        write_atomically(HERE / name, text)
    problems = [f"{name}: {problem}" for name, story in told.items() for problem in story.problems]
    sys.exit("\n".join(problems) or None)
