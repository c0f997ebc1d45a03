import pytest

import jeffsym as js


def model(loglik, x, **params):
    return js.Model(loglik, data={"x": x}, params=params)


@pytest.mark.parametrize(
    ("kernel", "omitted", "x", "params"),
    [
        ("x log(t) - t", "-log(x!)", "0..oo", {"t": "positive"}),
        ("x log(t) + (9 - x) log(1 - t)", "log(choose(9, x))", "0..9", {"t": "(0, 1)"}),
        ("x log(t) - log(-log(1 - t))", "-log(x)", "1..oo", {"t": "(0, 1)"}),
        ("3 log(t) - t x", "2 log(x)", "positive", {"t": "positive"}),
        ("t x - t^2/2", "-x^2/2", "real", {"t": "real"}),
        ("log(t) - t/x^2", "-3 log(x)", "positive", {"t": "positive"}),
        ("2 log(t) - log(1 + t) - t/x", "log(1 + x) - 3 log(x)", "positive", {"t": "positive"}),
        ("2 log(t) - log(1 + t) - t x/(1 - x)", "-3 log(1 - x)", "(0, 1)", {"t": "positive"}),
    ],
)
def test_an_omitted_term_changes_nothing(kernel, omitted, x, params):
    short, whole = (model(text, x, **params) for text in (kernel, f"{kernel} + ({omitted})"))
    assert short.fisher().at({"t": "2/5"}) == pytest.approx(whole.fisher().at({"t": "2/5"}))
    assert "omitted-term" in [each.rule for each in short.fisher().steps]


@pytest.mark.parametrize(
    ("loglik", "x", "t", "words"),
    [
        ("-t x", "positive", "positive", "depends on t"),
        ("-log(t) + x/t", "positive", "positive", "no probability model"),
        ("x log(t)", "0..1", "(0, 1)", "depends on t"),
        ("log(Phi(t x))", "real", "real", "may decide the answer"),
        ("log(x - t)", "(0, 1)", "(0, 1)", "not real"),
    ],
)
def test_what_is_no_model_is_refused(loglik, x, t, words):
    with pytest.raises(js.ModelError, match=words):
        model(loglik, x, t=t).fisher()
