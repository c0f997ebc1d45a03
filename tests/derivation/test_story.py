import pickle

import pytest

import jeffsym as js
from jeffsym.derivation import Story
from jeffsym.derivation.expected import verdicts

BINOMIAL = 'loglik = "y ~ Binomial(n, p)"\nparams = ["p"]\n'
POSTERIOR = "[[posteriors]]\nobserved = { y = 6, n = 20 }\n"


@pytest.fixture
def loaded(tmp_path):
    def load(plan):
        (tmp_path / "model.toml").write_text(BINOMIAL + plan, "utf-8")
        return js.load(tmp_path / "model.toml")

    return load


def test_the_story_has_each_part_once():
    document = js.Model("y ~ Binomial(n, p)", params=["p"]).derive()
    titles = [section.title for section in document.sections]
    assert titles == ["The model", "Fisher information", "The Jeffreys prior", "Is it proper?"]
    assert str(document).count("The score is") == 1
    assert str(pickle.loads(pickle.dumps(document))) == str(document)


def test_data_files_are_found_beside_the_model_file(loaded, tmp_path):
    (tmp_path / "trial.csv").write_text("y,n\n6,20\n")
    document = loaded('observed = "trial.csv"\nnames = { p = "theta" }').derive()
    assert "Beta(13/2, 29/2)" in str(document)
    assert "1/√(θ(1 − θ))" in str(document)


def test_running_out_of_time_keeps_what_was_settled(loaded):
    model = loaded(POSTERIOR)
    with js.budget(1e-9):
        document = model.derive()
    assert document.sections[0].title == "The model"
    assert document.results["problems"][0]["error"] == "OutOfTimeError"
    assert "No answer within the time budget" in str(document)


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ('"mean(p)" = "13/42"', True),
        ('"mean(p)" = "~0.310"', True),
        ('"mean(p)" = "~0.309"', False),
        ('"mean(p)" = 0.3095', False),
        ('"quantile(p, 0.025)" = "~0.136"', True),
        ('"interval(p, 0.95)" = ["~0.136", "~0.517"]', True),
        ('"interval(p, 0.95)" = ["~0.136", "~0.6"]', False),
        ('"mode(p)" = "11/38"', True),
        ('"mean(1/p^7)" = "oo"', True),
        ('family = "Beta(6.5, 14.5)"', True),
        ('family = "Beta(14.5, 6.5)"', False),
        ('family = "Gamma(6.5, 14.5)"', False),
        ('propriety = "improper"', False),
        ('kernal = "1"', False),
    ],
)
def test_claims_about_a_posterior(loaded, claim, holds):
    story = Story(loaded(f"{POSTERIOR}expected = {{ {claim} }}")).whole()
    assert [row[1] for row in verdicts(story)] == [holds]


def test_a_file_that_expects_nothing_does_not_pass(loaded):
    assert [row[1] for row in verdicts(Story(loaded("")).whole())] == [False]


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ('titel = "x"', "Did you mean title"),
        ("title = 3", "must be text"),
        ("transforms = [1]", "is no table"),
        ('[[transforms]]\ntitle = "x"', "has no to"),
        ('[[priors]]\nname = "x"', "exactly one of"),
        ('[[priors]]\nname = "x"\nstates = [1]', "is no state"),
        ("names = { p = 1 }", "must be text"),
        (POSTERIOR + 'summaries = ["maen(p)"]', "Did you mean mean"),
        (POSTERIOR + "summaries = [3]", "is no summary"),
    ],
)
def test_a_bad_plan_is_refused(loaded, plan, words):
    with pytest.raises(js.ModelError, match=words):
        loaded(plan).derive()


@pytest.mark.parametrize(
    ("upper", "holds"), [("1 - no", True), ("yes + unseen", True), ("1 - yes", False)]
)
def test_shares_in_a_bound_add_to_one(tmp_path, upper, holds):
    path = tmp_path / "missing.toml"
    path.write_text(f"""
cells = {{ yes = "r q", no = "r (1 - q)", unseen = "1 - r" }}
params = {{ r = "(0, 1)", q = "(0, 1)", p = "(0, 1)" }}
bounds = [{{ target = "r q + (1 - r) p", expected = {{ upper = "{upper}" }} }}]
""")
    ((_, found, _),) = verdicts(Story(js.load(path)).bounds_and_sensitivity())
    assert found == holds


def test_the_observed_rows_give_a_regression_its_design(tmp_path):
    (tmp_path / "line.toml").write_text(
        'loglik = "y ~ Normal(a + b x, 1)"\nparams = { a = "real", b = "real" }\n'
        'constants = { x = "real" }\nobserved = { x = [0, 1, 2], y = [1, 3, 4] }\n'
    )
    story = Story(js.load(tmp_path / "line.toml")).whole().identification()
    assert story.problems == []
    assert story.results["rank"] == 2
    assert story.results["information"].doit().tolist() == [[3, 3], [3, 5]]
