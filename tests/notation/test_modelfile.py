import pytest

import jeffsym as js

POISSON = 'loglik = "y ~ Poisson(λ t)"\nparams = ["λ"]\nconstants = { t = "positive" }\n'


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "model.toml").write_bytes(text.encode())
        return js.load(tmp_path / "model.toml")

    return loaded


def test_a_file_from_windows_with_a_design_beside_it(load, tmp_path):
    (tmp_path / "exposures.csv").write_text("t\n1\n2.5\n")
    text = f'\ufefftitle = "Rates"\n{POISSON}design = "exposures.csv"\n'
    model = load(text.replace("\n", "\r\n"))
    assert model.fisher().at({"lambda": 2})[0, 0] == pytest.approx(3.5 / 2)
    assert model.plan["title"] == "Rates"


def test_fix_and_iid(load):
    model = load(POISSON + "iid = 10\nfix = { t = 0.3 }")
    assert model.fisher().scalar == 3 / model.symbols["lambda"]


def test_groups_of_cells(load):
    arms = '[[cells]]\na = "p"\nb = "1 - p"\n[[cells]]\nc = "q"\nd = "1 - q"'
    model = load('params = { p = "(0, 1)", q = "(0, 1)" }\n' + arms)
    assert model.jeffreys().check("1/sqrt(p (1 - p) q (1 - q))")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no model"),
        (POISSON + "size = ", "not valid TOML"),
        (POISSON.replace("params", "parameters"), "Did you mean params"),
        (POISSON + "format = 2", "format 2"),
        (POISSON + "a = " + "[" * 5000, "not valid TOML"),
        (POISSON + "#" * 5_000_000, "limit"),
    ],
    ids=lambda text: text[-12:],
)
def test_refusals(load, text, words):
    with pytest.raises(js.ModelError, match=words):
        load(text)


def test_a_missing_file(tmp_path):
    with pytest.raises(js.ModelError, match="Cannot read"):
        js.load(tmp_path / "absent.toml")
