"""The phrases that messages and notes share."""

import difflib
from collections.abc import Iterable, Sequence

_LONGEST_VALUE = 60


def shown(value: object) -> str:
    """A user's value as a message quotes it: short, with control codes spelled out."""
    if value is None:
        return "(empty)"
    if isinstance(value, float):
        return f"{value:.15g}"
    if not isinstance(value, str):
        return str(value)
    if len(value) > _LONGEST_VALUE:
        value = value[:_LONGEST_VALUE] + "…"
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in value) + '"'


def listed(phrases: Sequence[str], total: int | None = None, most: int = 5) -> str:
    """The first few phrases, and how many more there are of ``total``."""
    more = (total or len(phrases)) - min(len(phrases), most)
    return ", ".join(phrases[:most]) + (f" and {more:,} more" if more else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def nearest(wrong: str, choices: Iterable[str]) -> str | None:
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(wrong.casefold(), by_folded, n=1)
    return by_folded[close[0]] if close else None


def choices_hint(wrong: str, choices: Sequence[str], noun: str) -> str:
    """The nearest right name, if there is one, and the names to choose from."""
    guess = nearest(wrong, choices[:10_000])
    question = f"Did you mean {shown(guess)}? " if guess else ""
    names = listed([shown(choice) for choice in choices[:12]], len(choices), most=12)
    return f"{question}The {noun} are {names or 'none'}."
