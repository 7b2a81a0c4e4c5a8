"""Calling the library for a job, and delivering its result."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from priorwise import report
from priorwise.cli import screen
from priorwise.cli.options import Job, Output
from priorwise.tables import Reading, Request, Study, read_study, verbs, writing


def answer(job: Job, command: str) -> None:
    """Do the job. A state is saved only if the answer is found and any file written."""
    path, inputs = job.output.output, _inputs(job)
    is_page = Path(path or "").suffix.lower() == ".html"
    if path is not None:
        writing.check_output(path, inputs)
    if is_page:
        report.require_extra("A .html page")
    with screen.Progress() as progress, _worked_out(job, progress) as (result, study):
        progress.stage = "Writing"
        if is_page:
            _write_page(result, study, command, path, inputs)
        elif path is not None:
            writing.write_table(result.table, path, inputs)
    _print(result, job.output)


def _inputs(job: Job) -> list[Any]:
    """Every file that the job reads or keeps, which its output must not replace."""
    named = asdict(job.data) | job.asked
    return [
        *job.files,
        *map(named.get, ("save", "hypotheses", "loss")),
        *(named.get("check") or ()),
    ]


@contextmanager
def _worked_out(job: Job, progress: screen.Progress) -> Iterator[tuple[Any, Study | None]]:
    flags = asdict(job.data)
    if job.verb == "classify":
        from priorwise.classify import classify_tables

        progress.stage = "Classifying"
        yield classify_tables(*job.files, reading=Reading(**flags), **job.asked), None
        return
    save = flags.pop("save")
    request = Request(arm=job.asked.get("arm"), **flags)
    with read_study(job.files, request, save=save, progress=progress.reading) as study:
        progress.stage = "Working out the answer"
        yield getattr(verbs, job.verb)(study, **job.asked), study


def _write_page(result: Any, study: Study | None, command: str, path: Any, inputs: Any) -> None:
    from priorwise.report.page import page_of  # only a page needs Altair

    page = page_of(result, study, command)
    with writing.output_file(path, inputs) as file:
        file.write(page.encode())


def _print(result: Any, output: Output) -> None:
    """With ``--output``, the answer is printed too if asked for, or if a person is watching."""
    try:
        if output.format in ("csv", "json"):
            as_text = writing.to_csv if output.format == "csv" else writing.to_json
            screen.emit(as_text(result.table))
        elif output.format or output.output is None or sys.stdout.isatty():
            from priorwise.report import terminal  # a script's output need not wait for these
            from priorwise.report.stories import story_of

            story = story_of(result, terminal.ROOM)
            screen.show(terminal.lay_out(story, screen.width(), screen.takes_style(sys.stdout)))
    finally:  # a reader that stops early, such as `head`, still needs the notes
        for note in result.notes:
            screen.say("note", note)
