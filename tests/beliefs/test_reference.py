"""The hard cases, alone and inside a batch large enough to take the fast path."""

import numpy as np
import pytest

import priorwise as pw
from tests.reference import cases

pytestmark = pytest.mark.parametrize("batch", [(), (600,)], ids=["alone", "batch"])


def close(actual, expect, rtol=1e-9):
    np.testing.assert_allclose(actual, expect, rtol=rtol, atol=0)


def beta(args, batch):
    return pw.Beta(np.full(batch, args["a"]), args["b"])


def gamma(args, batch):
    return pw.Gamma(np.full(batch, args["shape"]), rate=args["rate"])


def quantile_tolerance(level, *shapes):
    usual = 0.001 <= level <= 0.999 and all(0.5 <= shape <= 1e8 for shape in shapes)
    return 1e-12 if usual else 1e-9


def check_linear(belief, args, expect):
    loss = pw.LinearLoss(under=args["under"], over=args["over"])
    decision = pw.decide(belief, loss)
    close(decision.action, expect[0])
    close(decision.expected_loss, expect[1])
    close(pw.expected_loss(belief, loss, expect[0]), expect[1])


@cases("beta_quantile")
def test_beta_quantile(args, expect, batch):
    tolerance = quantile_tolerance(args["q"], args["a"], args["b"])
    close(beta(args, batch).icdf(args["q"]), expect, tolerance)


@cases("beta_cdf")
def test_beta_cdf(args, expect, batch):
    close(beta(args, batch).cdf(args["x"]), expect)


@cases("gamma_quantile")
def test_gamma_quantile(args, expect, batch):
    tolerance = quantile_tolerance(args["q"], args["shape"])
    close(gamma(args, batch).icdf(args["q"]), expect, tolerance)


@cases("beta_absolute_risk")
def test_beta_absolute_risk(args, expect, batch):
    close(pw.decide(beta(args, batch), pw.AbsoluteLoss()).expected_loss, expect)


@cases("beta_pinball")
def test_beta_pinball(args, expect, batch):
    check_linear(beta(args, batch), args, expect)


@cases("gamma_pinball")
def test_gamma_pinball(args, expect, batch):
    check_linear(gamma(args, batch), args, expect)


@cases("nbinom_newsvendor")
def test_stocking(args, expect, batch):
    demand = pw.PoissonModel(gamma(args, batch)).predictive()
    check_linear(demand, args, expect)
    loss = pw.LinearLoss(under=args["under"], over=args["over"])
    assert np.all(pw.decide(demand, loss).action == expect[0])


@cases("beta_hdi")
def test_beta_hdi(args, expect, batch):
    width = expect[1] - expect[0]
    for end, truth in zip(beta(args, batch).hdi(args["mass"]), expect, strict=True):
        np.testing.assert_allclose(end, truth, rtol=0, atol=1e-9 * width)


@cases("beta_binomial_log_evidence")
def test_beta_binomial(args, expect, batch):
    future = pw.BinomialModel(beta(args, batch)).predictive(trials=args["trials"])
    close(future.logpmf(args["successes"]), expect)
