"""Values computed in 256-bit arithmetic by make_cases.py."""

import json
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parent / "cases.json").read_text(encoding="utf-8"))


def cases(kind):
    """Parametrise a test by the `args` and `expect` of every case of one kind."""
    chosen = [case for case in CASES if case["kind"] == kind]
    assert chosen
    return pytest.mark.parametrize(
        ("args", "expect"),
        [pytest.param(case["args"], case["expect"], id=case["why"]) for case in chosen],
    )
