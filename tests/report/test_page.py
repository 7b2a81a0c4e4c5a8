"""Every verb's page, with labels that hold HTML, quotes and other scripts."""

import contextlib
import itertools
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from priorwise import __version__
from tests.cli.running import printed
from tests.report.browser import measured

ARMS = ["<script>go()</script>", "\"q\" & 'r' {{1}}", "東京 مرحبا שלום", "</svg><img src=x>"]
OUTCOME = "<b onclick=go()>sold"
DATA = "'<i>.csv' --outcome '<b onclick=go()>sold'"
COMMANDS = {
    "learn": f"learn {DATA} --by arm",
    "predict": f"predict {DATA} --by arm --next 20",
    "decide": f"decide {DATA} --by arm --loss absolute",
    "compare": f"compare {DATA} --arm arm --control '{ARMS[3]}'",
    "plan": f"plan {DATA} --arm arm --cost 1 --scale 1000",
    "classify": "classify '<i>.csv' '<i>.csv' --outcome arm --id arm",
}
PHONE, DESK = 360, 1100
every_verb = pytest.mark.parametrize("verb", COMMANDS)
every_width = pytest.mark.parametrize("width", [PHONE, DESK])


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    sold = np.random.default_rng(0).choice(["yes", "no"], 120).tolist()
    with contextlib.chdir(tmp_path_factory.mktemp("pages")):
        pl.DataFrame({"arm": ARMS * 30, OUTCOME: [None, *sold[1:]]}).write_csv("<i>.csv")
        for verb, command in COMMANDS.items():
            assert printed(command, "--output", f"{verb}.html") == ""
        return {verb: Path(f"{verb}.html").read_text("utf-8") for verb in COMMANDS}


@pytest.fixture(scope="module")
def shown(pages, tmp_path_factory):
    cases = list(itertools.product(COMMANDS, [PHONE, DESK]))
    frames = [(pages[verb], width) for verb, width in cases]
    return dict(zip(cases, measured(frames, tmp_path_factory.mktemp("browser")), strict=True))


@every_verb
def test_a_page_refers_to_nothing_outside_itself(pages, verb):
    assert not re.search(r"https?:|url\(|@import|<script|<img", pages[verb])
    assert "default-src 'none'" in pages[verb]


@every_verb
def test_labels_stay_text(shown, verb):
    page = shown[verb, DESK]
    assert not {"script", "img", "b", "i"} & set(page["tags"])
    assert not {"src", "onclick"} & set(page["attributes"])
    assert page["requests"] == 0
    assert set(ARMS) <= set(page["chart_text"])
    assert verb == "plan" or set(ARMS) <= set(page["cells"])


@every_verb
@every_width
def test_a_page_is_readable_at_any_width(shown, verb, width):
    page = shown[verb, width]
    assert page["charts"] >= 1
    assert (page["overflow"], page["clipped"]) == (0, [])
    assert 10.5 <= page["smallest_label"] <= 14


def test_a_page_says_how_it_was_reached(shown):
    text = " ".join(shown["decide", DESK]["text"].split())
    assert text.startswith(f"What do I do? For the rate of {OUTCOME}, the best action runs from")
    assert text.endswith(
        "How this was reached Data 120 rows of <i>.csv; 1 left out "
        "Model binomial, chosen from the data Prior Beta(1, 1), the default Loss absolute "
        f"Rows left out 1 Version priorwise {__version__} "
        f"Command priorwise {COMMANDS['decide']} --output decide.html"
    )


def test_nine_thousand_players_make_a_small_page(data, tmp_path):
    command = "learn --outcome H --trials AB --by playerID --prior 'learn(ml)' --output"
    printed(command, str(tmp_path / "page.html"), str(data / "lahman_career.csv"))
    page = (tmp_path / "page.html").read_bytes()
    assert len(page) < 500_000
    assert b"hornsro01" in page
