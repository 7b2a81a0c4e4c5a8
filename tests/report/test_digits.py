"""Numbers and labels as they are shown."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from priorwise.report import digits, text

sizes = st.floats(1e-300, 1e300) | st.floats(-1e300, -1e-300)


def read(cell):
    return float(cell.replace(",", ""))


@given(sizes)
def test_a_figure_keeps_four_digits(value):
    assert read(digits.figure(value)) == pytest.approx(value, rel=5.01e-4, abs=0)


@given(st.floats(1e-30, 1e14), st.floats(1e-12, 1))
def test_a_figure_resolves_its_spread(value, share):
    spread = value * share
    assert abs(read(digits.figure(value, spread)) - value) <= 0.06 * spread


@given(st.lists(sizes, min_size=1, max_size=6))
def test_a_column_keeps_three_digits_of_every_row(values):
    cells = digits.figures([[value] for value in values])
    assert [read(cell) for (cell,) in cells] == pytest.approx(values, rel=5.01e-3, abs=0)


@pytest.mark.parametrize(
    ("value", "cell"),
    [(None, ""), (math.nan, ""), (math.inf, "inf"), (-0.0, "0"), (12364, "12,364"), (0.75, "0.75")],
)
def test_special_figures(value, cell):
    assert digits.figure(value) == cell


@given(st.floats(1e-300, 1 - 1e-9))
def test_a_chance_is_never_rounded_to_certainty(p):
    assert 0 < read(digits.chance(p)) < 1
    assert digits.percent(p) not in ("0%", "100%", "0.00%", "100.00%")


def test_chances_within_the_error_are_bounds():
    cells = digits.chances([0.0, 9e-10, 2e-9, 1 - 1e-12, 1.0], error=1e-9)
    assert cells == ["<1e-9", "<1e-9", "2.00e-9", ">0.999999999", ">0.999999999"]


def test_logs_far_below_the_smallest_float():
    logs = [-1000 * math.log(10), math.log(9.9999) - 1000 * math.log(10), math.log(0.5)]
    assert digits.from_logs(logs) == ["1.00e-1000", "1.00e-999", "0.5"]


@given(st.text(), st.integers(3, 30))
def test_any_label_is_one_harmless_line_that_fits(value, width):
    shown = text.label(value, width)
    assert cell_len(shown) <= width
    assert len(shown.splitlines()) <= 1
    assert "\x1b" not in shown


@pytest.mark.parametrize("value", ["東京", "می\u200cخواهم", "👩\u200d🔬", "a\u00a0b", "[red]"])
def test_other_scripts_are_left_alone(value):
    assert text.label(value) == value
