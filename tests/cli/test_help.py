"""The help is enough to work from."""

import re
import shlex

import pytest

from priorwise import __version__, notation
from priorwise.cli import guide
from priorwise.cli.commands import app
from tests.cli.running import printed

VERBS = ["learn", "predict", "decide", "compare", "plan", "classify"]


def test_no_words_give_the_verbs_in_order():
    assert re.findall(r"^  ([a-z]+)  ", printed(""), re.MULTILINE) == VERBS


def test_version():
    assert printed("--version") == f"priorwise {__version__}\n"


@pytest.mark.parametrize("verb", VERBS)
def test_every_flag_is_explained_within_80_columns(verb):
    text = printed(f"{verb} --help")
    arguments = app[verb].assemble_argument_collection()
    flags = [argument.name for argument in arguments if argument.name.startswith("--")]
    assert "--outcome" in flags
    assert [flag for flag in flags if not re.search(rf"^  {flag} .*\w\w", text, re.M)] == []
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("verb", guide.EXAMPLES)
def test_every_example_parses(verb):
    examples = re.findall(r"^  priorwise (.*)", guide.EXAMPLES[verb].replace("\\\n", ""), re.M)
    assert examples
    for example in examples:
        assert app(shlex.split(example)).files


def test_every_listed_loss_can_be_spelled_so():
    spelled = re.findall(r'^  (?:"(.+?)"|([a-z-]+) )', guide.LOSSES, re.MULTILINE)
    words = {notation.parse_loss(quoted or bare).word for quoted, bare in spelled}
    assert words == {"square", "absolute", "linear", "zero-one", "linex", "threshold"}
