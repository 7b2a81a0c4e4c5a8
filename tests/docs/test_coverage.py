"""The manual names everything that a user can call, and its links lead somewhere."""

import re

import pytest

import priorwise as pw
from priorwise import notation
from priorwise.beliefs import lattice
from priorwise.classify import causes
from priorwise.cli.commands import app
from priorwise.decisions import arms
from priorwise.models import preposterior
from priorwise.models.custom import model as custom
from priorwise.numerics import checks
from priorwise.tables import limits
from tests.docs.pages import FENCE, PAGES, ROOT, text_of

VERBS = [name for name in app if not name.startswith("-")]


def words_in_code(*pages):
    prose = "".join(FENCE.sub("", text_of(page)) for page in pages)
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", prose))))


def test_every_verb_has_a_row():
    assert "learn" in VERBS
    assert [
        verb for verb in VERBS if f"\n| `{verb}` |" not in text_of("docs/command-line.md")
    ] == []


def test_the_flags_are_those_of_the_command():
    arguments = (a for verb in VERBS for a in app[verb].assemble_argument_collection())
    flags = {a.name for a in arguments if a.name.startswith("--") and not a.children}
    documented = {word for word in words_in_code("docs/command-line.md") if word.startswith("--")}
    assert documented == flags | {"--help", "--version"}


def test_every_public_name_is_in_the_reference():
    public = {name for name in dir(pw) if not name.startswith("_")}
    assert public - words_in_code("docs/library.md", "docs/choosing.md") == set()


def test_the_limits_are_those_of_the_code():
    enforced = {value for name, value in vars(limits).items() if name.isupper()} | {
        arms.MAX_ARMS,
        arms.MAX_COUNTS,
        arms.MAX_MIXED_ARMS,
        causes.MAX_CAUSES,
        checks.MAX_CELLS,
        custom.MAX_GRID_CELLS,
        lattice.MAX_LISTED,
        notation.MAX_LENGTH,
        preposterior.MAX_SIZE,
        preposterior.MAX_TALLIES,
        preposterior.MAX_TALLY_CELLS,
    }
    table = text_of("docs/command-line.md").partition("## Limits")[2]
    stated = re.findall(r"\| ([\d,e]+) \|$", table, re.MULTILINE)
    assert {float(number.replace(",", "")) for number in stated} == enforced


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page}) |" not in text_of("README.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", text_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
