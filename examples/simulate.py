"""Write the simulated example data. Every number in them is made up, from fixed seeds."""

from pathlib import Path

import numpy as np
import polars as pl


def shop(rng):
    """Daily totals of two checkout pages, which convert at 4.0% and 4.5%."""
    visitors = rng.poisson(600, 14)
    return {
        "day": np.repeat(np.arange(1, 8), 2),
        "page": ["old", "new"] * 7,
        "visitors": visitors,
        "orders": rng.binomial(visitors, [0.04, 0.045] * 7),
    }


def spend(rng):
    """What 600 customers spent, of whom half had a coupon. Most spent nothing."""
    buys = rng.random(600) < np.tile([0.1, 0.2], 300)
    return {"offer": ["none", "coupon"] * 300, "spend": (buys * rng.gamma(2, 20, 600)).round(2)}


def ads(rng):
    """Clicks on 40 ads whose rates are near 5%, seen from twice to 5,000 times."""
    views = np.geomspace(2, 5000, 40).round().astype(int)
    clicks = rng.binomial(views, rng.beta(5, 95, 40))
    return {"ad": [f"ad{i:02}" for i in range(1, 41)], "views": views, "clicks": clicks}


def bakery(rng, first_day, days):
    """Daily demand for three items, more variable than Poisson."""
    means = np.tile([40, 12, 25], days)
    return {
        "day": np.repeat(first_day + np.arange(days), 3),
        "item": ["bread", "cake", "rolls"] * days,
        "demand": rng.negative_binomial(8, 8 / (8 + means)),
    }


def pumps(rng):
    """Lifetimes of two makes, which last 9,000 and 20,000 hours. Most are still running."""
    life, watched = rng.exponential([9000, 20000] * 20), rng.uniform(2000, 9000, 40)
    hours = np.minimum(life, watched).round().astype(int)
    return {"make": ["A", "B"] * 20, "hours": hours, "failed": (life < watched).astype(int)}


def loans(rng):
    """200 loans, a quarter of them bad."""
    bad = rng.random(200) < 0.25
    return {
        "income": rng.normal(np.where(bad, 38, 52), 11).round().astype(int),
        "debt": rng.normal(np.where(bad, 24, 17), 5).round().astype(int),
        "home": np.where(rng.random(200) < np.where(bad, 0.25, 0.6), "owns", "rents"),
        "result": np.where(bad, "bad", "good"),
    }


def chain(rng):
    """Skewed draws of a duration in days, standing in for a sampler's output."""
    return {"days": rng.lognormal(3, 0.4, 500).round(2)}


def orders(rng):
    """One day's visitors and orders in three countries."""
    visitors = rng.poisson([300, 200, 40])
    return {
        "country": ["DE", "FR", "NO"],
        "visitors": visitors,
        "orders": rng.binomial(visitors, [0.05, 0.04, 0.07]),
    }


def write(folder):
    seeded = np.random.default_rng
    tables = {
        "shop": shop(seeded(1)),
        "spend": spend(seeded(2)),
        "ads": ads(seeded(3)),
        "sales": bakery(seeded(4), 1, 56),
        "later_sales": bakery(seeded(5), 57, 28),
        "pumps": pumps(seeded(6)),
        "loans": loans(seeded(7)),
        "chain": chain(seeded(8)),
        "monday": orders(seeded(9)),
        "tuesday": orders(seeded(10)),
    }
    for name, columns in tables.items():
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv")


if __name__ == "__main__":
    write(Path(__file__).parent)
