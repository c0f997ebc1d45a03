"""Seeded random text: nothing but a JeffsymError comes out. JEFFSYM_FUZZ=50 runs 50 seeds."""

import json
import os
from random import Random

import pytest

import jeffsym as js
from jeffsym.notation.domains import parse_region
from jeffsym.notation.expressions import parse_condition, parse_expression
from jeffsym.notation.vocabulary import FUNCTIONS

SEEDS = range(int(os.environ.get("JEFFSYM_FUZZ", "1")))
REGION = parse_region({"n": "1..oo", "p": "(0, 1)", "x": "real", "σ": "positive", "y": "0..n"})
ATOMS = ["p", "x", "σ", "y", "n", "0", "1", "2", "-1", "1/2", ".5", "1e9", "oo", "-oo", "pi", "E"]
NOISE = [
    *"()[]{}|,;.^*/+-!<>=~&#'\"\\ \n\0√²⁻½∞Σ∑π™ﬁ٣𝜃\ud800_",
    *("..", "...", "**", " and ", " or ", " not ", "True", "1e", "9^9^9", "x[i]", "<="),
    *ATOMS,
]
DOMAINS = ["({}, {})", "[{}, {}]", "{}..{}", "{{{}, {}}}", "{{{}, ..., {}}}", "{} < z <= {}"]
MODELS = [
    {
        "loglik": "y log(p) + (n - y) log(1 - p)",
        "data": {"y": "0..n"},
        "params": {"p": "(0, 1)"},
        "constants": {"n": "1..oo"},
        "fix": {"n": 5},
    },
    {
        "loglik": "-n log(σ) - sum(x^2)/(2σ²)",
        "data": {"x": "real"},
        "params": {"σ": "positive"},
        "size": "n",
    },
    {
        "loglik": "x ~ Exponential(rate=p)",
        "params": ["p"],
        "constants": {"n": "positive"},
        "censor": "x > n",
        "truncate": "x > 1",
    },
    {
        "loglik": "y ~ Binomial(n, p); x ~ Normal(y, sd=σ)",
        "params": ["p", "σ"],
        "design": {"n": [3, 5]},
        "iid": 4,
    },
    {"loglik": "y ~ Multinomial(n, [p, x, 1 - p - x])", "params": ["p", "x"], "fix": "x"},
    {"loglik": "[x, y] ~ MVN([0, n], [[σ, p], [p, 1]])", "params": ["p", "σ"]},
    {"cells": [{"a": "p", "b": "1 - p"}], "params": {"p": "(0, 1)"}, "format": 1},
]
ODD_VALUES = [0, -1, 2.5, True, "", "p", [], [[]], [1, "p"], {}, {"p": 1}, {"p": []}, [{}], 10**18]


def expression(random, depth):
    if depth == 0 or random.random() < 0.2:
        return random.choice(ATOMS)
    a, b = expression(random, depth - 1), expression(random, depth - 1)
    name = random.choice(list(FUNCTIONS))
    call = f"{name}({a})" if FUNCTIONS[name].least == 1 else f"{name}({a}, {b})"
    forms = [f"({a}){sign}({b})" for sign in "+-*/^"] + [f"|{a}|", f"({a})!", f"√({a})"]
    return random.choice([*forms, f"Piecewise(({a}, {a} < {b}), ({b}, True))", *[call] * 6])


def damaged(random, text):
    for _ in range(random.choice((0, 1, 1, 2, 4))):
        at = random.randrange(len(text) + 1)
        text = text[:at] + random.choice([*NOISE, "", ""]) + text[at + random.randrange(3) :]
    return text


def altered(random, value):
    if random.random() < 0.25:
        return random.choice(ODD_VALUES)
    if isinstance(value, dict):
        key = random.choice(list(value))
        return value | {key: altered(random, value[key])}
    if isinstance(value, list):
        return [altered(random, value[0]), *value[1:]]
    return damaged(random, str(value))


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(k)} = {toml(v)}" for k, v in value.items()) + "}"
    return (
        f"[{', '.join(map(toml, value))}]"
        if isinstance(value, list)
        else json.dumps(value, ensure_ascii=False)
    )


def require_both_outcomes(read, texts):
    """Only a JeffsymError is caught. A fuzzer whose texts are all refused would show little."""
    accepted = set()
    for text in texts:
        try:
            read(text)
            accepted.add(True)
        except js.JeffsymError:
            accepted.add(False)
        except Exception as error:
            error.add_note(f"The input: {text!r}")
            raise
    assert accepted == {True, False}


@pytest.mark.parametrize("seed", SEEDS)
def test_expressions(seed):
    random = Random(seed)
    texts = (damaged(random, expression(random, 3)) for _ in range(300))
    require_both_outcomes(lambda text: parse_expression(text, REGION.by_name), texts)


@pytest.mark.parametrize("seed", SEEDS)
def test_conditions(seed):
    random = Random(seed)
    forms = ["{} < {}", "{} >= {} or p > 1/2", "not {} = {}", "0 < {} <= {}"]
    texts = (
        damaged(random, random.choice(forms).format(expression(random, 1), expression(random, 1)))
        for _ in range(150)
    )
    require_both_outcomes(lambda text: parse_condition(text, REGION.by_name), texts)


@pytest.mark.parametrize("seed", SEEDS)
def test_domains(seed):
    random = Random(seed)
    texts = (
        damaged(random, random.choice(DOMAINS).format(expression(random, 1), expression(random, 1)))
        for _ in range(300)
    )
    require_both_outcomes(lambda text: parse_region({"z": text}, REGION), texts)


@pytest.mark.parametrize("seed", SEEDS)
def test_model_files(seed, tmp_path):
    random, path = Random(seed), tmp_path / "model.toml"

    def text():
        entries = altered(random, random.choice(MODELS))
        pairs = entries.items() if isinstance(entries, dict) else ()
        whole = "\n".join(f"{key} = {toml(value)}" for key, value in pairs)
        return damaged(random, whole) if random.random() < 0.2 else whole

    def load(source):
        path.write_bytes(source.encode("utf-8", "surrogatepass"))
        return js.load(path)

    require_both_outcomes(load, (text() for _ in range(250)))
