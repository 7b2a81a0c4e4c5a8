"""Each verb's result, told in words and a table."""

from dataclasses import replace
from typing import Any

from priorwise.report.stories import classify, compare, decide, learn, plan, predict
from priorwise.report.stories.basis import basis_of
from priorwise.report.story import Room, Story

_TELLERS = {
    "learn": learn.tell,
    "predict": predict.tell,
    "decide": decide.tell,
    "compare": compare.tell,
    "plan": plan.tell,
}


def story_of(result: Any, room: Room) -> Story:
    """The answer in a sentence, as much of its table as there is room for, and its basis."""
    if result.verb == "classify":
        return classify.tell(result, room)
    return replace(_TELLERS[result.verb](result, room), basis=basis_of(result))
