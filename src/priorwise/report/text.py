"""Users' text, made harmless to a screen and cut to fit it."""

import re

from rich.cells import cell_len

# Control codes, the marks that reorder or break a line, and what cannot be encoded.
_ACTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
NO_LABEL = "(empty)"


def inert(text: str) -> str:
    r"""The text with every code that a terminal would obey spelled out.

    >>> print(inert("\x1b[2Jnaïve\n"))
    \x1b[2Jnaïve\n
    """
    return _ACTIVE.sub(lambda code: repr(code[0])[1:-1], text)


def label(value: object, width: int = 60) -> str:
    """A group, an outcome or an action as it is shown."""
    if value is None:
        return NO_LABEL
    return shortened(inert(f"{value:.15g}" if isinstance(value, float) else str(value)), width)


def shortened(text: str, width: int) -> str:
    """At most ``width`` cells. The middle goes, since long names often differ at the end.

    >>> shortened("campaign-2026-variant-b", 12)
    'campai…ant-b'
    """
    if cell_len(text) <= width:
        return text
    start = _first_cells(text, width // 2)
    end = _first_cells(text[::-1], width - cell_len(start) - 1)[::-1]
    return f"{start}…{end}"


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most ``width`` cells. A word is never split, so nor is a number."""
    lines: list[str] = []
    for word in text.split(" "):
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def joined(phrases: list[str], most: int = 4, total: int | None = None) -> str:
    """The first few phrases, of ``total`` if there are more, as a list in a sentence.

    >>> joined(["a", "b", "c"]), joined(list("abcdef"), most=2)
    ('a, b and c', 'a, b and 4 more')
    """
    total = total or len(phrases)
    if total > most + 1:
        phrases = [*phrases[:most], f"{total - most:,} more"]
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _first_cells(text: str, width: int) -> str:
    text = text[: 4 * width]
    while cell_len(text) > width:
        text = text[:-1]
    return text
