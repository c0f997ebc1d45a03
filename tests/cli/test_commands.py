import io
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from jeffsym.cli import progress, run
from jeffsym.report.stored import from_json

DERIVATIONS = Path(__file__).parents[2] / "derivations"
BINOMIAL = ["y ~ Binomial(n, p)", "--params", "p"]
MISSING = str(DERIVATIONS / "missing-outcome.toml")


@pytest.fixture
def jeffsym(capsys):
    def command(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return command


def test_derive_tells_the_story(jeffsym):
    status, out, err = jeffsym("derive", *BINOMIAL, "--transform", "eta = logit(p)")
    assert (status, err) == (0, "")
    for part in ("n/(p(1 − p))", "1/√(p(1 − p))", "Beta(1/2, 1/2)", "proper", "∂p/∂η"):
        assert part in out


def test_derive_takes_a_log_likelihood_with_domains(jeffsym):
    declaration = ["-log(s) - (x - m)^2/(2 s^2)", "--data", "x: real"]
    arguments = ["--params", "m: real, s: (0, oo)", "--fix", "m", "--iid", "n", "--json"]
    status, out, _ = jeffsym("derive", *declaration, *arguments)
    results = json.loads(out)["results"]
    assert status == 0
    assert results["information"]["rows"][0][0]["text"] == "2 n/s^2"
    assert (results["jeffreys"]["kernel"]["text"], results["jeffreys"]["propriety"]) == (
        "1/s",
        "improper",
    )
    assert str(from_json(out).results["jeffreys"]["kernel"]) == "1/s"


def test_derive_all_compares_the_default_priors(jeffsym):
    status, out, _ = jeffsym("derive", "x ~ Normal(mu, sigma)", "--params", "mu,sigma", "--all")
    table = out[out.index("side by side") :]
    assert status == 0
    assert "1/σ²" in table
    assert "1/σ " in table


@pytest.mark.parametrize(("name", "start"), [("a.tex", "\\documentclass"), ("a.md", "## The")])
def test_derive_saves(jeffsym, tmp_path, name, start):
    assert jeffsym("derive", *BINOMIAL, "-o", tmp_path / name)[0] == 0
    assert (tmp_path / name).read_text("utf-8").startswith(start)


def test_posterior_reads_a_file_and_draws(jeffsym, tmp_path):
    (tmp_path / "trial.csv").write_text("y,n\n2,8\n4,12\n")
    picture = tmp_path / "posterior.png"
    arguments = [tmp_path / "trial.csv", *BINOMIAL[1:], "--prob", "p > 0.3", "--plot", picture]
    status, out, _ = jeffsym("posterior", BINOMIAL[0], *arguments)
    assert status == 0
    assert "Beta(13/2, 29/2)" in out
    assert "P(p > 0.3 ∣ data) ≈ 0.513" in out
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_an_improper_posterior_gives_no_numbers(jeffsym):
    arguments = ["--observed", "y=0", "n=5", "--prior", "1/(p(1 - p))"]
    status, out, err = jeffsym("posterior", *BINOMIAL, *arguments)
    assert status == 1
    assert "improper" in out
    assert "improper" in err
    assert "mean" not in out


def test_identify_gives_rank_and_bounds(jeffsym):
    status, out, _ = jeffsym("identify", MISSING, "--target", "mu", "--json")
    results = json.loads(out)["results"]
    assert (status, results["rank"]) == (0, 2)
    assert [results["bounds"][0][end]["value"] for end in ("lower", "upper")] == [0.18, 0.58]


def test_export_writes_a_program(jeffsym):
    status, out, _ = jeffsym("export", *BINOMIAL, "--to", "stan", "--json")
    assert status == 0
    assert "real<lower=0, upper=1> p;" in json.loads(out)["code"]


def test_check_names_the_claim_that_fails(jeffsym, tmp_path):
    right = DERIVATIONS / "bernoulli.toml"
    wrong = tmp_path / "wrong.toml"
    wrong.write_text(right.read_text().replace('"1/sqrt(p(1 - p))"', '"sqrt(p(1 - p))"'))
    status, out, err = jeffsym("check", right, wrong, tmp_path / "absent.toml")
    assert status == 1
    assert f"ok   {right} (6/6)" in out
    assert f"FAIL {wrong} (5/6)" in out
    assert "density of log(p/(1 − p))" in out
    assert err == "jeffsym: 2 of 3 files failed.\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["derive", "y ~ Binomal(n, p)", "--params", "p"], "Did you mean Binomial"),
        (["derive", "absent.toml"], "Cannot read absent.toml"),
        (["derive", MISSING, "--params", "p"], "Put it in the file"),
        (["derive", *BINOMIAL, "--budget", "0"], "positive number of seconds"),
        (["derive", *BINOMIAL, "--plot", "a.gif"], ".png"),
        (["posterior", *BINOMIAL, "--observed", "y=25", "n=20"], "25"),
        (["posterior", *BINOMIAL, "--observed", "y"], "x=8,9,10"),
        (["identify", MISSING, "--constraint", "p0 < q"], "--target"),
    ],
)
def test_bad_input_gets_one_message(jeffsym, arguments, words):
    status, out, err = jeffsym(*arguments)
    assert (status, out) == (1, "")
    assert words in err
    assert "internal error" not in err
    assert set(json.loads(jeffsym(*arguments, "--json")[2])) == {"error", "message"}


def test_a_model_with_no_prior_is_a_failure_unless_foreseen(jeffsym):
    status, _, err = jeffsym("derive", "x ~ Uniform(a, b)", "--params", "a: real", "b: (a, oo)")
    assert status == 1
    assert "no Fisher information" in err
    assert jeffsym("derive", DERIVATIONS / "capture-recapture.toml")[0] == 0


def test_one_parameter_that_is_not_regular_gets_its_reference_prior(jeffsym):
    status, out, _ = jeffsym("derive", "x ~ Uniform(0, theta)", "--params", "theta")
    assert status == 0
    assert "π_R(θ) ∝ 1/θ" in out


def test_a_prior_can_be_named_by_its_rule(jeffsym):
    normal = ["x ~ Normal(mu, sigma)", "--params", "mu", "sigma", "--observed", "x=8,9,10,13"]
    for rule in ("reference(mu)", "reference([sigma], mu)", "independence"):
        assert (
            "StudentT(3, " in jeffsym("posterior", *normal, "--prior", rule, "--marginal", "mu")[1]
        )
    assert "is no rule" in jeffsym("derive", *normal, "--prior", "1/sigma")[2]


def test_a_formula_may_start_with_a_minus(jeffsym):
    out = jeffsym("derive", "-log(s)-x/s", "--params", "s:positive", "--data", "x:positive")[1]
    assert "∝ 1/s" in out


def test_a_misplaced_argument_gets_one_line(jeffsym):
    status, _, err = jeffsym("derive", "--params", "p", "y ~ Bernoulli(p)", "--json")
    assert status == 2
    assert "before the options" in json.loads(err)["message"]


def test_help_does_not_import_sympy():
    command = [sys.executable, "-X", "importtime", "-m", "jeffsym", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "derive" in done.stdout
    assert "sympy" not in done.stderr


def test_derive_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "jeffsym", "derive", *BINOMIAL]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "Beta(1/2, 1/2)" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"scipy", "polars", "matplotlib"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT to send")
def test_ctrl_c_stops_at_once_also_after_polars_has_taken_the_signal():
    script = (
        "import signal, jeffsym.cli as cli\n"
        "cli.run = lambda _: (__import__('polars'), signal.raise_signal(signal.SIGINT), 0)[-1]\n"
        "cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, is_terminal):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    with progress.Progress(stream) as shown:
        shown.stage("Integrating")
        while is_terminal and "Integrating" not in stream.getvalue():
            time.sleep(0.01)
    assert stream.getvalue()[-4:] == "\r\x1b[K" * is_terminal


def test_json_holds_the_tables_by_name(jeffsym):
    out = jeffsym("derive", *BINOMIAL, "--all", "--observed", "y=6", "n=20", "--json")[1]
    results = json.loads(out)["results"]
    assert results["posteriors"][0]["summaries"]["table"]["p"]["mean"]["text"] == "13/42"
    (row,) = results["comparison"]
    assert row["rules"] == ["Jeffreys", "reference"]
    assert row["posterior"]["summaries"]["p"]["mean"]["value"] == pytest.approx(13 / 42)
