import json
import pickle
from dataclasses import dataclass

import pytest
import sympy as sp

from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import UNIT, Domain, Region
from jeffsym.calculus.rows import Column, Gram, Rows
from jeffsym.errors import ExportError
from jeffsym.report.dialect import columns
from jeffsym.report.page import Section
from jeffsym.report.result import Document, Result
from jeffsym.report.stored import from_json
from jeffsym.steps import Label, Step, Table, equation, step

a, b, c, x = sp.symbols("alpha beta c x", positive=True)
LONG = sp.expand((a + b + c + 1) ** 4)
INTEGRAL = sp.Integral(Phi(a * x) ** 2 * sp.exp(-(x**2) / 2) / (1 + a * x**2), (x, 0, sp.oo))
REPEATED = sp.polygamma(1, a + b) - sp.polygamma(1, a) * sp.exp(c * b)
ROWS = Rows(((x, Column("x", [1, 2.5])),))
GRAM = Gram(sp.Tuple(ROWS.indexed(sp.Tuple(sp.exp(a + b * x), sp.Tuple(1, x)))), ROWS.limits)
AWKWARD = "100% of σ_x \\input{notes} & {ED₅₀} naïve 中 $^~<>#[*] " + "W" * 90
NAME = sp.Symbol("a_very_long_name_for_a_mere_parameter_" * 3)


def showing(*sides) -> Document:
    return Document("", (Section("", (step("shown", "It is", show=[equation(*sides)]),)),))


def hard_document() -> Document:
    formulas = [
        sp.sqrt(LONG) / (LONG + 2),
        a**LONG * sp.exp(-LONG),
        sp.ImmutableMatrix(3, 3, lambda j, k: INTEGRAL ** (j + k) + LONG * int(j == k)),
        sp.ImmutableMatrix(12, 12, lambda j, k: a / (j + k + b)),
        sp.Piecewise((LONG, a > 1), (INTEGRAL, True)),
        sp.binomial(LONG, a) * sp.sqrt(GRAM),
        NAME / (1 + NAME),
        sp.Rational(7**90, 11**80) + sp.Float("0.125", 3) * sp.Dummy("x") + sp.EulerGamma,
    ]
    steps = [
        step("formula", "With {0}, it is", f, show=[equation(Label("f", "", a), f)])
        for f in formulas
    ]
    tables = [
        Table(("name", *range(30)), ((AWKWARD[:12], *(k / 7 for k in range(30))),)),
        Table(("name", "kernel"), ((AWKWARD, LONG),)),
    ]
    region = Region({a: UNIT, c: Domain.listing([sp.S.Half, sp.S(3)])})
    last = step("rest", "{0} on {1}.", AWKWARD, region, show=tables, substeps=steps[:3])
    return Document(AWKWARD, (Section(AWKWARD, (*steps, last)),))


def test_standalone_latex_has_no_overfull_line(overfull_lines):
    source = hard_document().latex(full=True, standalone=True)
    assert source.isascii()
    assert overfull_lines(source) == []


def test_a_fragment_fits_the_plain_article_class(overfull_lines):
    fragment = hard_document().latex()
    opening = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    assert overfull_lines(opening + fragment + r"\end{document}") == []


def test_users_words_stay_text():
    document = Document(AWKWARD, (Section("", (step("note", "{0}", "# {0} *a* $b$"),)),))
    assert r"100\% of $\sigma$\_x \textbackslash{}input\{notes\}" in document.latex()
    assert r"\# \{0\} \*a\* \$b\$" in document.markdown()


def test_long_formulas_are_broken_for_the_terminal():
    lines = showing(Label("f"), sp.sqrt(LONG)).explain(width=60).splitlines()
    assert max(map(columns, lines)) <= 60
    assert all(line.lstrip().startswith("+ ") for line in lines[2:])


def test_integrals_and_repeated_parts_get_names_only_when_long():
    assert "where" not in str(showing(Label("f"), INTEGRAL / b))
    text = str(showing(Label("f"), INTEGRAL / b + INTEGRAL**2 + REPEATED))
    assert "J(α)/β" in text
    assert text.count("∫") == 1
    text = str(showing(Label("f"), sp.log(REPEATED) + sp.sqrt(REPEATED) + sp.sin(REPEATED)))
    assert "A = ψ′(α + β) − ψ′(α) exp(βc)" in text


def test_a_design_is_explained_once():
    shown = step("shown", "It is", show=[equation(sp.sqrt(GRAM))])
    text = str(Document("", (Section("", (shown, shown)),)))
    assert text.count("det(XᵀWX)") == 2
    assert text.count("Xᵢ = (1, xᵢ)") == 1


def test_a_narrow_interval_keeps_its_ends_apart():
    table = Table(("low", "high"), ((1e9 + 0.25, 1e9 + 1.5),))
    assert "1000000001.5" in str(Document("", (Section("", (step("t", "", show=[table]),)),)))


def test_json_is_read_back_whole():
    document = hard_document()
    back = from_json(document.json())
    assert json.loads(document.json())["version"] == 1
    assert back.latex(full=True) == document.latex(full=True)
    assert back.steps[:7] == document.steps[:7]


@pytest.mark.parametrize(
    "tree", [["sympify", ["Str", "1 + 1"]], ["Add", "1 + 1", "2"], ["exp", "x"], [], "x"]
)
def test_json_never_runs_text(tree):
    stored = json.loads(showing(a).json())
    stored["sections"][0]["steps"][0]["displays"][0]["sides"][0]["tree"] = tree
    with pytest.raises(ExportError, match="not JSON that jeffsym wrote"):
        from_json(json.dumps(stored))


def test_json_of_another_version_is_refused():
    with pytest.raises(ExportError, match="version 1"):
        from_json(showing(a).json().replace('"version": 1', '"version": 2'))


@dataclass(frozen=True)
class Answer(Result):
    steps: tuple[Step, ...] = (step("why", "Because.", substeps=[step("finer", "In detail.")]),)

    def headline(self):
        return (step("answer", "It is {0}.", a),)


def test_a_result_shows_itself_briefly_or_in_full():
    result = Answer()
    assert str(result) == repr(result) == "It is α."
    assert result._repr_markdown_() == "It is $\\alpha$.\n"
    assert "In detail" not in result.explain()
    assert "In detail" in pickle.loads(pickle.dumps(result.explain(full=True)))


def test_a_failed_save_leaves_the_file_intact(tmp_path, monkeypatch):
    target = tmp_path / "kept.pdf"
    target.write_text("before")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ExportError, match="pdflatex"):
        Answer().save(target)
    with pytest.raises(ExportError, match=r"\.tex, \.md"):
        Answer().save(tmp_path / "kept.doc")
    with pytest.raises(ExportError, match="Cannot write"):
        Answer().save(tmp_path / "absent" / "kept.md")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_saving_keeps_a_files_permissions(tmp_path):
    target = tmp_path / "answer.md"
    target.touch(mode=0o600)
    mode = target.stat().st_mode
    Answer().save(target)
    assert (target.read_text(), target.stat().st_mode) == (Answer().markdown(), mode)


def test_two_wide_matrices_do_not_share_the_names_of_their_entries():
    wide = sp.ImmutableMatrix(2, 2, lambda j, k: sp.Add(*sp.symbols(f"x{j}{k}_:12")))
    shown = [equation(Label("I", "1"), wide), equation(Label("I"), 2 * wide)]
    text = str(Document("", (Section("", (step("both", "They are", show=shown),)),)))
    assert (text.count("m₁₂ ="), text.count("I₁₂ =")) == (1, 1)
