"""The words of ``--help`` that surround the flags, and the layout of the whole."""

import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cyclopts.help import HelpPanel
    from rich.console import Console, ConsoleOptions

_WIDEST = 100
_NAMES = 26

LOSSES = """\
Losses:
  square                    Big misses cost most. Gives the mean.
  absolute                  A miss costs its size. Gives the median.
  "linear(under=9, over=1)" Each unit too few costs 9, and too many 1.
  zero-one                  Only being right counts. Gives the likeliest value.
  "zero-one(0.01)"          The same, where within 0.01 is right.
  "linex(0.5)"              Overshooting grows dear exponentially.
  "threshold(0.02, miss=50, false_alarm=1)"
                            Say "above" or "below" 0.02, at these costs.
  costs.csv                 A row for each action and a column for each state.
"""

EXAMPLES = {
    "": """\
Examples:
  priorwise learn users.csv --outcome bought --by country
  priorwise compare test.csv --outcome bought --arm variant --control A
  priorwise decide sales.csv --outcome demand --model count --on next \\
      --loss "linear(under=9, over=1)" --output report.html

Each verb has its own flags and examples: priorwise VERB --help
Results go to standard output and notes to standard error. Bad input ends with
exit status 2.
""",
    "learn": """\
Examples:
  # A rate for each group, from a yes/no column
  priorwise learn users.csv --outcome bought --by country
  # Rank many items, so that 1 of 1 does not come first
  priorwise learn ads.csv --outcome clicks --trials views --by ad --prior learn
  # Which hypothesis is true?
  priorwise learn draws.csv --outcome flavour --hypotheses bags.csv
  # A daily job: start a state, then add to it
  priorwise learn monday.csv --outcome bought --save state.parquet
  priorwise learn state.parquet tuesday.csv --save state.parquet
""",
    "predict": """\
Examples:
  # Clicks in each ad's next 1,000 views
  priorwise predict ads.csv --outcome clicks --trials views --by ad --next 1000
  # Tomorrow's demand. A plain column of numbers needs --model
  priorwise predict sales.csv --outcome demand --by item --model count
  # How long will a new fan last? Some are still running
  priorwise predict fans.csv --outcome hours --event failed
""",
    "decide": f"""\
{LOSSES}
Examples:
  # How many to stock, checked against later days
  priorwise decide sales.csv --outcome demand --by item --model count \\
      --on next --loss "linear(under=9, over=1)" --check later.csv
  # Which ads are clicked more than 2% of the time?
  priorwise decide ads.csv --outcome clicks --trials views --by ad \\
      --loss "threshold(0.02, miss=5, false_alarm=1)"
  # One number from the draws of Stan or PyMC
  priorwise decide chain.csv --outcome theta --draws --loss absolute
""",
    "compare": """\
Examples:
  # An A/B test, with a row for each user
  priorwise compare test.csv --outcome bought --arm variant --control A
  # Revenue per user, less what each arm costs
  priorwise compare test.csv --outcome spend --arm variant --costs B=0.05
  # Totals, where fewer is better
  priorwise compare lines.csv --outcome faults --trials made --arm line \\
      --lower-is-better
""",
    "plan": f"""\
{LOSSES}
Examples:
  # Keep testing? A test user costs 0.05. The winner will be shown to 100,000
  # users, and a purchase is worth 20, so the scale is 2,000,000
  priorwise plan test.csv --outcome bought --arm variant --cost 0.05 --scale 2e6
  # Inspect more parts before accepting each line's work?
  priorwise plan lines.csv --outcome faults --trials made --by line --cost 1 \\
      --loss "threshold(0.02, miss=5000, false_alarm=1000)"
""",
    "classify": """\
Examples:
  # The likeliest outcome of each new applicant
  priorwise classify past.csv new.csv --outcome repaid
  # The cheapest action, where costs.csv is such as:   action,good,bad
  #                                                    accept,0,5
  #                                                    reject,1,0
  priorwise classify past.csv new.csv --outcome repaid --loss costs.csv
""",
}


class Layout:
    """Plain help in two columns, which reads the same in a terminal, a pipe and a manual."""

    def __call__(self, console: Console, options: ConsoleOptions, panel: HelpPanel) -> None:
        if not panel.entries:
            return
        lines = [f"{panel.title}:"]
        indent = 14 if panel.format == "command" else _NAMES
        for entry in panel.entries:
            value = entry.metavar if entry.all_options else None
            name = " ".join(filter(None, [", ".join(entry.display_labels), value]))
            text = " ".join(_plain(entry.description).split()) + " Required." * entry.required
            lines += textwrap.wrap(
                f"  {name} ".ljust(indent) + text,
                min(console.width, _WIDEST),
                subsequent_indent=" " * indent,
                break_on_hyphens=False,
            )
        console.out("\n".join(lines), end="\n\n", highlight=False)

    def render_usage(self, console: Console, options: ConsoleOptions, usage: Any) -> None:
        console.out(f"Usage: {usage}", highlight=False)

    def render_description(self, console: Console, options: ConsoleOptions, text: Any) -> None:
        for paragraph in _plain(text).split("\n\n"):
            lines = textwrap.fill(paragraph, min(console.width, _WIDEST), break_on_hyphens=False)
            console.out(lines, end="\n\n", highlight=False)

    def render_epilogue(self, console: Console, options: ConsoleOptions, text: Any) -> None:
        console.out(_plain(text), highlight=False)


def _plain(text: Any) -> str:
    return str(text.primary_renderable).strip()
