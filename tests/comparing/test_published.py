"""Known answers on published data."""

import polars as pl
import pytest

import priorwise as pw


def rates(table, arm, outcome):
    totals = table.group_by(arm).agg(pl.col(outcome).sum(), pl.len()).sort(arm)
    return pw.BinomialModel().update(successes=totals[outcome], trials=totals["len"]).posterior


def test_cookie_cats(data):
    players = pl.read_csv(data / "cookie_cats.csv")
    week = pw.compare(rates(players, "version", "retention_7"))
    assert week.p_best[0] == pytest.approx(0.999222661335, abs=1e-10)
    assert week.expected_loss == pytest.approx([5.478131606e-7, 0.00820172596], rel=1e-7, abs=0)
    day = pw.compare(rates(players, "version", "retention_1"))
    assert day.p_best[0] == pytest.approx(0.962793974825, abs=1e-10)


def test_hillstrom(data):
    customers = pl.read_csv(data / "hillstrom_email.csv")
    conversion = pw.compare(rates(customers, "segment", "conversion"))
    assert conversion.p_best[0] == pytest.approx(0.999899123067, abs=1e-10)
    groups = customers.sort("segment").partition_by("segment")
    spend = pw.compare([pw.NormalModel().update(group["spend"]).posterior for group in groups])
    assert spend.p_best[0] == pytest.approx(0.98477, abs=1e-5)


def test_chemotherapy(data):
    benefit = pw.Draws(pl.read_csv(data / "chemo_net_benefit.csv").to_numpy().T)
    assert pw.evpi(benefit, pw.Regret()) == pytest.approx(368.6051, abs=5e-5)
