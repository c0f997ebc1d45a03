"""Reference and independence priors. The expected kernels were worked out apart from jeffsym."""

import numpy as np
import pytest
from scipy import integrate

import jeffsym as js

R, P, U = "real", "positive", "(0, 1)"


def normal():
    return js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])


def gamma():
    return js.Model("x ~ Gamma(shape=a, rate=b)", params=["a", "b"])


def trinomial():
    return js.Model(
        cells={"a": "p", "b": "q", "c": "1 - p - q"}, params={"p": U, "q": "(0, 1 - p)"}
    )


def random_effects():
    loglik = "-log(e (e + 2v))/2 - (x - y)^2/(4e) - (x + y - 2 mu)^2/(4(e + 2v))"
    return js.Model(loglik, data={"x": R, "y": R}, params={"mu": R, "e": P, "v": P})


def neyman_scott():
    pairs = "a ~ Normal(m, s); b ~ Normal(m, s); c ~ Normal(n, s); d ~ Normal(n, s)"
    return js.Model(pairs, params=["s", "m", "n"])


def background():
    return js.Model("x ~ Poisson(s + b); y ~ Poisson(b)", params={"s": P, "b": P})


def rates():
    return js.Model("x ~ Poisson(a); y ~ Poisson(b)", params=["a", "b"])


def regression():
    model = js.Model("y ~ Normal(a + b x, s)", params={"a": R, "b": R, "s": P}, constants={"x": R})
    return model.design({"x": [1, 2, 4]})


def assert_kernel(prior, kernel):
    claim = js.Density(kernel, dict.fromkeys(prior.params, R))
    points = [{s.name: v for s, v in p.items()} for p in prior.measure.params.test_points(4)]
    gaps = [prior.log_at(point) - claim.log_at(point) for point in points]
    assert np.ptp(gaps) < 1e-9, prior.kernel


@pytest.mark.parametrize(
    ("model", "order", "kernel"),
    [
        (normal, "mu sigma", "1/sigma"),
        (normal, "sigma", "1/sigma"),
        (normal, "mu,sigma", "1/sigma^2"),
        (
            lambda: normal().reparameterize("d = mu/sigma", replace="mu"),
            "d sigma",
            "1/(sigma sqrt(2 + d^2))",
        ),
        (
            lambda: normal().reparameterize("t = mu + sigma^2/2", replace="mu"),
            "t sigma",
            "sqrt(1 + 2/sigma^2)",
        ),
        (gamma, "a b", "sqrt(trigamma(a) - 1/a)/b"),
        (gamma, "b a", "sqrt(trigamma(a))/b"),
        (trinomial, "p q", "1/sqrt(p (1 - p) q (1 - p - q))"),
        (trinomial, "q p", "1/sqrt(p (1 - q) q (1 - p - q))"),
        (lambda: rates().reparameterize("r = a/b", replace="a"), "r b", "1/sqrt(r (1 + r) b)"),
        (neyman_scott, "s m,n", "1/s"),
        (neyman_scott, "s,m,n", "1/s^3"),
        (random_effects, "mu e v", "1/(e (e + 2v))"),
        (background, "b s", "1/sqrt(b (s + b))"),
        (background, "s b", "sqrt(1/b + 1/(s + b))"),
        (regression, "b a s", "1/s"),
    ],
)
def test_known_reference_priors(model, order, kernel):
    assert_kernel(model().reference(*order.split()), kernel)


def test_a_mean_over_a_proper_conditional_agrees_with_quadrature():
    model = js.Model("x ~ Binomial(3, p); y ~ Binomial(5, q)", params=["p", "q"])
    prior = model.reparameterize("psi = logit(p) - logit(q)", replace="p").reference("psi", "q")

    def weights(psi, q):
        p = q * np.exp(psi) / (1 - q + q * np.exp(psi))
        return 3 * p * (1 - p), 5 * q * (1 - q)

    def conditional(psi, q):
        return np.sqrt(sum(weights(psi, q))) / (q * (1 - q))

    def log_prior(psi, q):
        def over_q(f):
            return integrate.quad(lambda t: f(np.sin(t) ** 2) * np.sin(2 * t), 0, np.pi / 2)[0]

        def log_h(q):
            return -np.log(sum(1 / w for w in weights(psi, q)))

        mass = over_q(lambda q: conditional(psi, q))
        mean = over_q(lambda q: conditional(psi, q) * log_h(q)) / mass
        return np.log(conditional(psi, q) / mass) + mean / 2

    gaps = [prior.log_at({"psi": a, "q": q}) - log_prior(a, q) for a, q in ((0.3, 0.2), (-2, 0.7))]
    assert np.ptp(gaps) < 1e-6


def test_a_limit_agrees_with_a_large_compact_set():
    def log_prior(s, b):
        def conditional(b):
            return np.sqrt(1 / b + 1 / (s + b))

        def over_b(f):
            return integrate.quad(lambda u: f(np.exp(u)) * np.exp(u), -40, 40, limit=200)[0]

        mass = over_b(conditional)
        return np.log(conditional(b) / mass) - over_b(
            lambda b: conditional(b) * np.log(s + 2 * b)
        ) / (2 * mass)

    prior = background().reference("s", "b")
    gaps = [prior.log_at({"s": s, "b": b}) - log_prior(s, b) for s, b in ((0.3, 2), (9, 0.1))]
    assert np.ptp(gaps) < 1e-5


def test_a_mass_that_grows_like_a_logarithm_moves_the_mean():
    """On 0 < v < U the mean of log(e + 2v) is exactly half of log(e) + log(e + 2U)."""
    assert_kernel(random_effects().reference(["mu", "e"], "v"), "1/(e^(5/4) (e + 2v))")


def test_a_limit_that_depends_on_the_compact_sets_is_not_given():
    with pytest.raises(js.UndecidedError, match="depends on the compact sets"):
        random_effects().reference("v", "e", "mu")


def test_the_result_states_its_order_and_compact_sets():
    text = " ".join(str(normal().reference("sigma", "mu")).split())
    assert "order of importance is σ; then μ" in text
    assert "compact sets are products of closed intervals" in text


@pytest.mark.parametrize(
    ("groups", "words"),
    [
        ((), "depends on the order"),
        (("mu", "mu"), "twice"),
        (("sigm",), "Did you mean sigma"),
        (([],), "empty"),
    ],
)
def test_bad_groups(groups, words):
    with pytest.raises(js.ModelError, match=words):
        normal().reference(*groups)


def test_an_unidentified_model_has_no_reference_prior():
    model = js.Model("x ~ Normal(a + b, 1)", params={"a": R, "b": R})
    for derive in (lambda: model.reference("a", "b"), model.independence_jeffreys):
        with pytest.raises(js.NotIdentifiedError):
            derive()


@pytest.mark.parametrize(
    ("model", "blocks", "kernel"),
    [
        (normal, [], "1/sigma"),
        (gamma, [], "sqrt(trigamma(a))/b"),
        (regression, [["a", "b"]], "1/s"),
        (random_effects, [["e", "v"]], "1/(e (e + 2v))"),
    ],
)
def test_independence_priors(model, blocks, kernel):
    assert_kernel(model().independence_jeffreys(*blocks), kernel)


def test_an_ambiguous_independence_prior_says_so():
    with pytest.raises(js.UndecidedError, match=r"ambiguous.*does not separate from q"):
        trinomial().independence_jeffreys()
