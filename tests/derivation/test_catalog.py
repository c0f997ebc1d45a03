import runpy
from pathlib import Path

import pytest

from jeffsym.derivation.expected import verdicts
from jeffsym.report.stored import from_json

FOLDER = Path(__file__).parents[2] / "derivations"
BUILD = runpy.run_path(str(FOLDER / "build.py"))
NAMES = sorted(path.stem for path in FOLDER.glob("*.toml"))
ALWAYS_COMPILED = ("binomial", "missing-outcome", "student-t")
STALE = "is stale: run python derivations/build.py"


@pytest.fixture(scope="module")
def told():
    return dict(BUILD["stories"]())


def test_every_expected_result_holds(told):
    assert len(told) >= 40
    failed = [(name, row) for name in told for row in verdicts(told[name]) if not row[1]]
    assert failed == []


def test_no_generated_file_is_stale(told):
    made = BUILD["files"](told)
    for name, text in made.items():
        assert (FOLDER / name).read_text("utf-8") == text, f"{name} {STALE}"
    assert {path.name for path in FOLDER.glob("*.tex")} <= set(made)


@pytest.mark.targets
def test_every_derivation_is_read_back_from_json(told):
    for name, story in told.items():
        document = story.document()
        assert from_json(document.json()).latex(full=True) == document.latex(full=True), name


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.targets] * (n not in ALWAYS_COMPILED)) for n in NAMES],
)
def test_compiles_with_no_overfull_line(name, overfull_lines):
    assert overfull_lines((FOLDER / f"{name}.tex").read_text("utf-8")) == []


@pytest.mark.targets
def test_full_fragments_compile_with_no_overfull_line(told, overfull_lines):
    body = "\n".join(story.document().latex(full=True) for story in told.values())
    opening = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    assert overfull_lines(opening + body + r"\end{document}") == []
