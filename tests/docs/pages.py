"""The manual's pages, and running the examples on them."""

import doctest
import re
from pathlib import Path

from tests.cli.running import run

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(str(p.relative_to(ROOT)) for p in ROOT.glob("docs/**/*.md"))]
SPARK_GUIDE = "docs/guides/spark.md"

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    """Each fenced block's language and text."""
    return FENCE.findall(text_of(page))


def output_of(command):
    program, _, words = command.replace("\\\n", "").partition(" ")
    if program == "cat":
        return Path(words).read_text(encoding="utf-8")
    assert program == "priorwise"
    status, out, err = run(words)
    assert status == (2 if err.startswith("error:") else 0)
    return out + err


def check_console(session):
    assert session.startswith("$ ")
    for command, shown in COMMAND.findall(session):
        printed = output_of(command)
        matches = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        assert matches, f"$ {command}\n{printed}"


def check_python(code, names, page):
    """Run a doctest, or else a module, leaving what it defines in ``names``."""
    if not code.startswith(">>> "):
        exec(code, names)
        return
    test = doctest.DocTestParser().get_doctest(code, names, page, page, 0)
    report = []
    results = doctest.DocTestRunner(verbose=False).run(test, out=report.append, clear_globs=False)
    assert not results.failed, "".join(report)
    names.update(test.globs)


def check_examples(page, **names):
    """Run a page from top to bottom, as a reader would."""
    for language, text in blocks(page):
        assert language in ("console", "python", "sh", "text")
        if language == "console":
            check_console(text)
        elif language == "python":
            check_python(text, names, page)
