"""The verbs and their flags. Each only turns its words into a job."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Literal

from cyclopts import App, Group, Parameter

from priorwise import __version__
from priorwise.cli import guide, options
from priorwise.cli.options import (
    QUESTION,
    Arms,
    Data,
    Files,
    Interval,
    Job,
    Next,
    Output,
    Reading,
    flag,
)

app = App(
    name="priorwise",
    help="From data to a decision: exact Bayesian learning and the action of least expected loss.",
    usage="priorwise VERB FILE... --outcome COLUMN [FLAGS]",
    version=f"priorwise {__version__}",
    help_format="plaintext",
    help_formatter=guide.Layout(),
    help_epilogue=guide.EXAMPLES[""],
    group_commands=Group("Verbs", sort_key=0),
    default_parameter=Parameter(negative=(), show_default=False, json_list=False),
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
app["--help"].group = app["--version"].group = Group("Flags", sort_key=1)

_DATA, _INTERVAL, _OUTPUT, _ARMS, _READING = Data(), Interval(), Output(), Arms(), Reading()


def _verb(usage: str) -> Callable[[Callable[..., Job]], Callable[..., Job]]:
    def register(command: Callable[..., Job]) -> Callable[..., Job]:
        name, position = command.__name__, len(list(app))
        epilogue, full_usage = guide.EXAMPLES[name], f"priorwise {name} {usage} [FLAGS]"
        return app.command(command, usage=full_usage, help_epilogue=epilogue, sort_key=position)

    return register


@_verb("FILE... --outcome COLUMN")
def learn(
    files: Files,
    /,
    *,
    data: Data = _DATA,
    interval: Interval = _INTERVAL,
    output: Output = _OUTPUT,
) -> Job:
    """What is the truth? Estimate a rate, a mean or shares, with an interval.

    Gives n, mean, median, map, ml, sd, low and high for each group. With --hypotheses, gives each
    hypothesis's prior, log_likelihood, posterior, is_map and is_ml.
    """
    return Job("summary", files, data, output, asdict(interval))


@_verb("FILE... --outcome COLUMN")
def predict(
    files: Files,
    /,
    *,
    next: Next = None,
    data: Data = _DATA,
    interval: Interval = _INTERVAL,
    output: Output = _OUTPUT,
) -> Job:
    """What comes next? Give its probability, or its likely range.

    The Bayesian prediction comes beside those of the MAP and the maximum-likelihood estimate.
    Labels and yes/no give outcome, bayes, map and ml; numbers give method, mean, median, low and
    high.
    """
    return Job("predict", files, data, output, {"next": next, **asdict(interval)})


@_verb("FILE... --outcome COLUMN --loss LOSS")
def decide(
    files: Files,
    /,
    *,
    loss: Annotated[str, options.LOSS],
    on: Annotated[
        Literal["parameter", "next"],
        flag(QUESTION, "parameter|next", "Act on the truth (the default), or on the next value."),
    ] = "parameter",
    next: Next = None,
    actions: Annotated[
        list[str] | None,
        flag(QUESTION, "A,B,...", "Choose only among these.", allow_leading_hyphen=True),
    ] = None,
    check: Annotated[
        list[str] | None,
        flag(QUESTION, "LATER", "With --on next: a file of later rows, to try the action on."),
    ] = None,
    data: Data = _DATA,
    output: Output = _OUTPUT,
) -> Job:
    """What do I do? Find the action of least expected loss.

    Gives action, expected_loss and tied for each group. --check adds realised_loss, the mean loss
    on each later row.
    """
    asked = {"loss": loss, "on": on, "next": next, "check": check}
    return Job("decide", files, data, output, {**asked, "actions": options.actions_of(actions)})


@_verb("FILE... --outcome COLUMN --arm COLUMN")
def compare(
    files: Files,
    /,
    *,
    arm: Annotated[str | None, options.ARM] = None,
    control: Annotated[
        str | None, flag(QUESTION, "ARM", "Also compare each arm with this one alone.")
    ] = None,
    arms: Arms = _ARMS,
    data: Data = _DATA,
    interval: Interval = _INTERVAL,
    output: Output = _OUTPUT,
) -> Job:
    """Which is best? Say how sure, and what a wrong choice would cost.

    Gives n, mean, low, high, p_best, expected_loss and best for each arm. --control adds
    p_beats_control, lift, lift_low and lift_high.
    """
    asked = {"arm": arm, "control": control, **arms.keywords(), **asdict(interval)}
    return Job("compare", files, data, output, asked)


@_verb("FILE... --outcome COLUMN --cost C")
def plan(
    files: Files,
    /,
    *,
    cost: Annotated[float, flag(QUESTION, "C", "What one more observation costs.")],
    scale: Annotated[
        float,
        flag(
            QUESTION,
            "S",
            "What a unit of loss is worth, in the units of --cost: for arms, the users affected "
            "times the worth of a unit of the outcome. Default: 1.",
        ),
    ] = 1,
    loss: Annotated[str | None, options.LOSS] = None,
    arm: Annotated[str | None, options.ARM] = None,
    arms: Arms = _ARMS,
    data: Data = _DATA,
    output: Output = _OUTPUT,
) -> Job:
    """Is more data worth it? Find how much to gather, or that it is time to act.

    Give --arm for a choice among arms, or --loss for a decision about each group.

    Gives evpi (the value of knowing the truth), n (the best number of further observations, of
    each arm), evsi (their value) and net (scale × evsi, less their cost).
    """
    asked = {"loss": loss, "arm": arm, "cost": cost, "scale": scale, **arms.keywords()}
    return Job("plan", files, data, output, asked)


@_verb("TRAIN NEW --outcome COLUMN")
def classify(
    train: Annotated[str, flag(options.DATA, "", "A table of past rows, with their outcomes.")],
    new: Annotated[str, flag(options.DATA, "", "A table of rows to classify. Either may be -.")],
    /,
    *,
    outcome: Annotated[str, flag(options.DATA, "COLUMN", "The column of TRAIN to recognise.")],
    feature: Annotated[
        list[str] | None,
        flag(options.DATA, "COLUMN", "A column to go by. Repeat it. Default: all the others."),
    ] = None,
    id: Annotated[
        list[str] | None, flag(options.DATA, "COLUMN", "A column of NEW to copy to the result.")
    ] = None,
    loss: Annotated[
        str | None,
        flag(QUESTION, "FILE", "The cost of each action and cause. Default: any error costs 1."),
    ] = None,
    method: Annotated[
        Literal["bayes", "map"],
        flag(QUESTION, "bayes|map", "Integrate the parameters out (the default), or plug them in."),
    ] = "bayes",
    reading: Reading = _READING,
    output: Output = _OUTPUT,
) -> Job:
    """What caused this? Learn from labelled rows, and act on each new one.

    Gives p_<cause> for each cause, action and expected_loss. Features may be numbers or labels, and
    may be missing.
    """
    asked = {"outcome": outcome, "features": feature, "ids": id, "loss": loss, "method": method}
    return Job("classify", [train, new], reading, output, asked)
