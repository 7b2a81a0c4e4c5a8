"""Every example in the manual runs, and prints what its page shows."""

import os
import runpy
import shutil
import tomllib

import pytest

from tests.docs import pages
from tests.docs.pages import PAGES, ROOT, SPARK_GUIDE
from tests.tables.test_spark import spark  # noqa: F401


@pytest.mark.parametrize("page", [page for page in PAGES if page != SPARK_GUIDE])
def test_page(page, clone):
    pages.check_examples(page)


@pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java 17")
def test_spark_guide(spark, clone):  # noqa: F811
    pages.check_examples(SPARK_GUIDE, spark=spark)


def test_a_wrong_output_is_noticed(clone):
    with pytest.raises(AssertionError, match="priorwise 0"):
        pages.check_console("$ priorwise --version\npriorwise 9\n")
    with pytest.raises(AssertionError, match="Got"):
        pages.check_python(">>> 1 + 1\n3\n", {}, "page")


def test_the_set_up_commands_match_the_project(clone):
    set_up, install = (text for language, text in pages.blocks("README.md") if language == "sh")
    example, tests = set_up.splitlines()
    for script, runs in [(example.split()[0], '/priorwise" "$@"'), (tests, "-m pytest")]:
        assert os.access(ROOT / script, os.X_OK)
        assert runs in pages.text_of(script)
    assert "h5 is the likeliest" in pages.output_of(example.removeprefix("scripts/"))
    extras = tomllib.loads(pages.text_of("pyproject.toml"))["project"]["optional-dependencies"]
    assert install in [f'pip install ".[{extra}]"\n' for extra in extras]


def test_the_simulated_data_come_from_their_script(tmp_path):
    runpy.run_path(ROOT / "examples" / "simulate.py")["write"](tmp_path)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made
    assert made == {name: pages.text_of(f"examples/{name}") for name in made}
