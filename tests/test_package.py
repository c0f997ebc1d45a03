"""What holds for the package as a whole."""

import ast
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from operator import methodcaller
from pathlib import Path

import flint
import mpmath
import numpy as np
import pytest

import jeffsym as js
from jeffsym import timing

PACKAGE = Path(js.__file__).parent
LAYERS = [
    {"errors"},
    {"steps", "timing"},
    {"calculus"},
    {"report"},
    {"families"},
    {"notation"},
    {"information"},
    {"densities"},
    {"priors"},
    {"inference"},
    {"identification"},
    {"derivation", "model"},
    {"cli", "testing", "__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
STATEMENTS = ["Weibull(shape=a, scale=b)", "Gamma(shape=a, rate=b)", "Cauchy(a, b)", "Beta(a, b)"]


def story(family):
    model = js.Model(f"x ~ {family}", params=["a", "b"])
    return model.jeffreys().latex() + str(model.posterior({"x": [0.2, 0.3, 0.5, 0.7, 0.8]}).mode())


def run_time_imports(node):
    if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("jeffsym."):
        yield node.module.split(".")[1]
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from run_time_imports(child)


def test_imports_run_downward():
    upward = {
        (str(path.relative_to(PACKAGE)), imported)
        for path in PACKAGE.rglob("*.py")
        for imported in run_time_imports(ast.parse(path.read_text("utf-8")))
        if LEVEL[imported] > LEVEL[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    }
    assert upward == set()


def test_threads_agree_and_leave_no_setting_behind():
    def settings():
        return mpmath.mp.prec, flint.ctx.prec, np.geterr(), sys.getrecursionlimit()

    before = settings()
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(story, STATEMENTS * 2))
    assert together == [story(family) for family in STATEMENTS] * 2
    assert settings() == before


def test_models_and_results_cross_processes():
    model = js.Model("x ~ Gamma(shape=a, rate=b)", params=["a", "b"])
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        prior = pool.submit(methodcaller("jeffreys"), model).result()
    assert prior.latex() == model.jeffreys().latex()


def test_a_script_with_no_guard_prints_the_same_under_any_hash_seed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import jeffsym as js\n"
        f"for family in {STATEMENTS}:\n"
        "    print(js.Model('x ~ ' + family, params=['a', 'b']).derive().latex())\n"
    )
    outputs = {
        subprocess.check_output([sys.executable, script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_a_spent_budget_stops_the_call(monkeypatch):
    model = js.Model("x ~ Logistic(m, s + 3)", params={"m": "real", "s": "positive"})
    clock = iter(range(10**9))
    with monkeypatch.context() as patch, js.budget(5):
        patch.setattr(timing, "monotonic", lambda: next(clock))
        with pytest.raises(js.UndecidedError, match="budget of 5 s"):
            model.jeffreys()
    assert model.jeffreys().check("1/(s + 3)^2")
