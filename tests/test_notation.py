import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import priorwise as pw
from priorwise.notation import LearnPrior, parse_loss, parse_prior


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("square", "square"),
        (" Absolute() ", "absolute"),
        ("zero_one", "zero-one"),
        ("0-1(1%)", "zero-one(tolerance=0.01)"),
        ("linear(over=1, under = 9)", "linear(under=9, over=1)"),
        ("linex(−.5)", "linex(c=-0.5)"),
        ("threshold(2e-2, miss=50, false-alarm=1)", "threshold(at=0.02, miss=50, false_alarm=1)"),
    ],
)
def test_losses(text, spelled):
    assert str(parse_loss(text)) == spelled == str(parse_loss(spelled))


def test_priors():
    assert repr(parse_prior("Beta(75, 222)")) == "Beta(a=75, b=222)"
    assert repr(parse_prior("student-t(3, scale=2)")) == "StudentT(df=3, loc=0, scale=2)"
    assert parse_prior("learn") == LearnPrior("hierarchical")
    assert parse_prior("learn(ml)") == LearnPrior("ml")


@pytest.mark.parametrize("ends", [(0.01, 0.05), (1e-9, 0.9), (0.4999, 0.5001), (0.9, 0.999)])
def test_between_gives_the_conjugate_prior_with_that_interval(ends):
    text = "between({}, {})".format(*ends)
    beta, gamma, normal = (
        parse_prior(text, model) for model in (pw.BinomialModel, pw.PoissonModel, pw.NormalModel)
    )
    laws = (
        stats.beta(beta.a, beta.b),
        stats.gamma(gamma.shape, scale=1 / gamma.rate),
        stats.norm(normal.mu, normal.sigma),
    )
    for law in laws:
        assert law.cdf(ends) == pytest.approx([0.025, 0.975], abs=1e-8)


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_loss, "absolut", "Did you mean absolute"),
        (parse_loss, "linear(9, 1)", r"linear\(under=…, over=…\)"),
        (parse_loss, "linex(nan)", "'nan' is not a number"),
        (parse_loss, "__import__('os').getcwd()", "cannot be read"),
        (parse_loss, "square" + " " * 10_000, "cannot be read"),
        (parse_prior, "gamma(1, 0.1)", r"gamma\(shape, rate=…\)"),
        (parse_prior, "beta(0, 1)", "positive"),
        (parse_prior, "beta(a=1, a=2)", "repeated"),
        (parse_prior, "learn(map)", r"learn\(ml\)"),
        (lambda text: parse_prior(text, pw.BinomialModel), "between(0.5, 0.1)", "swapped"),
        (lambda text: parse_prior(text, pw.RevenueModel), "between(1, 2)", "needs a binomial"),
    ],
)
def test_mistakes_are_explained(parse, text, message):
    with pytest.raises(pw.InputError, match=message):
        parse(text)


NAMES = "square absolute linear linex zero-one threshold beta gamma normal between student-t learn"
amounts = st.one_of(st.floats(), st.floats(0, 1), st.integers(-2, 50)).map(str)
keywords = st.sampled_from(["", "", "", "under=", "over=", "rate=", "miss=", "x="])
calls = st.builds(
    lambda name, arguments: f"{name}({', '.join(arguments)})",
    st.sampled_from(NAMES.split()),
    st.lists(st.builds(str.__add__, keywords, amounts), max_size=3),
)
pairs = st.builds(
    "{}({}, {})".format, st.sampled_from(["between", "beta", "normal"]), amounts, amounts
)
texts = st.one_of(calls, pairs, st.text(max_size=30))


@settings(max_examples=400)
@given(texts)
def test_any_loss_text_gives_an_answer_or_our_error(text):
    with contextlib.suppress(pw.PriorwiseError):
        assert np.isfinite(pw.decide(pw.Beta(2, 5), parse_loss(text)).expected_loss)


@settings(max_examples=400)
@given(texts, st.sampled_from([pw.BinomialModel, pw.PoissonModel, pw.NormalModel]))
def test_any_prior_text_gives_an_answer_or_our_error(text, model):
    with contextlib.suppress(pw.PriorwiseError):
        prior = parse_prior(text, model)
        if not isinstance(prior, LearnPrior):
            assert not np.isnan(model(prior).update([1, 0, 1]).posterior.interval()).any()
