"""Numbers for people: as few digits as tell them apart, and no more than are known."""

import math
from collections.abc import Sequence
from statistics import median_high

Number = float | None

SIGNIFICANT = 4
P_BEST_ERROR = 1e-9
_MOST_SIGNIFICANT = 15
_MOST_DECIMALS = 7
_ALIGNED_PLACES = 2
_SMALLEST_FIXED = 1e-4
_LOG_TINY = -700.0


def figures(
    rows: Sequence[Sequence[Number]],
    spreads: Sequence[Number] | None = None,
    significant: int = SIGNIFICANT,
) -> list[list[str]]:
    """Rows of related values, each fine enough to show two digits of its row's spread.

    Rows of a like size share their number of decimals, so that the points line up.

    >>> figures([[1e9 + 0.123, 1e9 - 1.8]], [0.97])
    [['1,000,000,000.12', '999,999,998.20']]
    >>> figures([[1.23456e-8], [0.25], [None]])
    [['1.235e-8'], ['0.25'], ['']]
    """
    pairs = list(zip(rows, spreads or [None] * len(rows), strict=True))
    places = [_last_place(*pair, significant) for pair in pairs]
    known = [place for place in places if place is not None]
    if known and max(known) - min(known) <= _ALIGNED_PLACES:
        # The smallest rows give up a digit, so that the largest are not padded with noise.
        needed = [_last_place(*pair, significant - 1) for pair in pairs]
        shared = min(max(known), *(place for place in needed if place is not None))
        shared = _without_zeros([value for row in rows for value in row], shared)
        return [[_rounded(value, shared) for value in row] for row in rows]
    return [
        [_rounded(value, _without_zeros(row, place or 0)) for value in row]
        for row, place in zip(rows, places, strict=True)
    ]


def figure(value: Number, spread: Number = None) -> str:
    """One value, as `figures` shows it."""
    return figures([[value]], [spread])[0][0]


def rough(value: float, spread: Number = None) -> str:
    """An amount for a sentence: to three digits, or as many as show two of its ``spread``.

    >>> rough(5.478e-7), rough(0.0082017), rough(17384.9)
    ('5.48e-7', '0.00820', '17,385')
    """
    return figures([[value]], [spread], 3)[0][0]


def chances(column: Sequence[Number], error: float = 0.0, significant: int = 2) -> list[str]:
    """Probabilities, with digits enough to show how near each is to 0 or to 1.

    Those that are within ``error`` of either are given as bounds.

    >>> chances([0.9992227, 0.0007773, 3e-12], error=1e-9)
    ['0.99922', '0.00078', '<1e-9']
    """
    plain = [p for p in column if p is not None and _SMALLEST_FIXED <= p <= 1 - _SMALLEST_FIXED]
    shared = min((_chance_place(p, significant) for p in plain), default=-SIGNIFICANT)
    shared = _without_zeros([*plain, *(p for p in column if p and p > 0.5)], shared)
    return [_chance(p, shared, error) for p in column]


def chance(p: float) -> str:
    """One probability, as `chances` shows it."""
    return chances([p])[0]


def from_logs(logs: Sequence[float]) -> list[str]:
    """Probabilities from their logs, which may be far too small for a float.

    >>> from_logs([-1455.6, -math.inf])
    ['6.93e-633', '0']
    """
    cells = chances([math.exp(log) if log > _LOG_TINY else 0.0 for log in logs], 0, SIGNIFICANT)
    return [
        _tiny(log) if -math.inf < log <= _LOG_TINY else cell
        for log, cell in zip(logs, cells, strict=True)
    ]


def percent(p: float) -> str:
    """A probability in a sentence, which never rounds to certainty.

    >>> percent(0.6234), percent(0.9992227), percent(1.0), percent(2e-7)
    ('62.3%', '99.92%', 'over 99.99%', 'under 0.01%')
    """
    nearest = min(p, 1 - p)
    if nearest < _SMALLEST_FIXED:
        return "over 99.99%" if p > 0.5 else "under 0.01%"
    return f"{100 * p:.{2 if nearest < 0.01 else 1}f}".removesuffix(".0") + "%"


def level(mass: float) -> str:
    """An interval's mass as the user gave it, such as 95%."""
    return f"{100 * mass:.10g}%"


def changes(row: Sequence[Number]) -> list[str]:
    """A relative change and the ends of its interval, as signed percentages.

    >>> changes([-0.04312, -0.0688, -0.01672])
    ['-4.3%', '-6.9%', '-1.7%']
    """
    known = [100 * value for value in row if value is not None and math.isfinite(value)]
    width = max(known, default=0.0) - min(known, default=0.0)
    place = _magnitude(width) - 1 if width else -1
    cells = ["" if value is None else _rounded(100 * value, place) + "%" for value in row]
    return [
        f"+{cell}" if (value or 0) > 0 else cell for value, cell in zip(row, cells, strict=True)
    ]


def bound(limit: float) -> str:
    """Less than the next power of ten above ``limit``."""
    return f"<1e{math.ceil(round(math.log10(limit), 9))}"


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _last_place(row: Sequence[Number], spread: Number, significant: int) -> int | None:
    """The power of ten of the last digit worth showing."""
    sizes = [abs(value) for value in row if value and math.isfinite(value)]
    if not sizes:
        return None
    size = _magnitude(median_high(sizes))
    place = size - significant + 1
    if spread and math.isfinite(spread):
        finest = _magnitude(spread) - 1
        if finest > size - _MOST_SIGNIFICANT:
            place = min(place, finest)
    return min(place, 0) if size < _MOST_SIGNIFICANT else place


def _without_zeros(values: Sequence[Number], place: int) -> int:
    """A coarser place, if only zeros are lost: 0.75 is not 0.7500."""
    known = [value for value in values if value and math.isfinite(value)]
    noise = 10.0 ** (place - 6)
    while place < 0 and all(abs(round(value, -place - 1) - value) <= noise for value in known):
        place += 1
    return place


def _rounded(value: Number, place: int) -> str:
    if value is None or math.isnan(value):
        return ""
    if math.isinf(value):
        return str(value)
    is_small = place < -_MOST_DECIMALS and abs(value) < _SMALLEST_FIXED
    if is_small and abs(value) < 10.0**place / 2:
        return "0"
    if is_small or abs(value) >= 10.0**_MOST_SIGNIFICANT:
        digits = min(_magnitude(value) - place, _MOST_SIGNIFICANT - 1)
        return _scientific(value, max(digits, 0) if is_small or place > 0 else SIGNIFICANT - 1)
    return f"{value:z,.{max(-place, 0)}f}"


def _scientific(value: float, decimals: int) -> str:
    mantissa, exponent = f"{value:.{decimals}e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def _chance_place(p: float, significant: int = 2) -> int:
    place = _magnitude(p) - significant + 1 if p < 0.5 else _magnitude(1 - p) - 1
    return min(place, -SIGNIFICANT)


def _chance(p: Number, shared: int, error: float) -> str:
    if p is None:
        return ""
    if p < error:
        return bound(error)
    if p > 1 - P_BEST_ERROR and (error or p < 1 - 1e-15):
        return ">0.999999999"
    if 0 < p < _SMALLEST_FIXED:
        return _scientific(p, 2)
    if 1 - _SMALLEST_FIXED < p < 1 - 1e-15:
        return _rounded(p, _chance_place(p))
    return _rounded(p, shared) if p else "0"


def _tiny(log: float) -> str:
    exponent, fraction = divmod(log / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.2e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carry)}"
