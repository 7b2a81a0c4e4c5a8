"""What caused this?"""

from typing import TYPE_CHECKING

from priorwise.report import digits
from priorwise.report.stories import phrases
from priorwise.report.stories.basis import data_of, loss_of
from priorwise.report.story import Column, Excerpt, Room, Story
from priorwise.report.text import joined, label
from priorwise.tables.wording import counted

if TYPE_CHECKING:
    from priorwise.classify import Classification

_MOST_CAUSES = 12


def tell(result: Classification, room: Room) -> Story:
    shown = Excerpt.of(result.table, result.keys, room)
    causes = sorted(result.shares, key=lambda cause: -result.shares[cause])[:_MOST_CAUSES]
    chances = [shown.chances(f"p_{cause}") for cause in result.shares if cause in causes]
    is_number = result.table["action"].dtype.is_numeric()
    action = shown.amounts("action") if is_number else shown.labels("action")
    legend = f"Each p_ is the probability of that {label(result.outcome)}."
    if len(causes) < len(result.shares):
        legend += f" These are the {len(causes)} commonest of {len(result.shares):,}."
    grid = shown.grid([*chances, action, shown.amounts("expected_loss", significant=3)], legend)
    if not result.keys:
        grid.keys.append(
            Column("row", [str(position + 1) for position in shown.positions], is_text=True)
        )
    return Story(*_verdict(result), [grid], basis=_basis(result))


def _verdict(result: Classification) -> tuple[str, list[str]]:
    table = result.table
    if table.is_empty():
        return "There are no new rows to classify.", []
    loss = digits.figure(float(table["expected_loss"].sum()) / table.height)
    if table.height == 1:
        return f"The best action is {label(table['action'][0])}, with expected loss {loss}.", []
    actions = phrases.tally(table["action"], "row", "for")
    return f"The best action is {actions}.", [f"The expected loss is {loss} a row."]


def _basis(result: Classification) -> dict[str, str]:
    kinds = {"multivariate normal": result.numeric_features, "categorical": result.label_features}
    models = [f"{kind} for {joined([*map(label, of)])}" for kind, of in kinds.items() if of]
    method = "integrated out" if result.method == "bayes" else "plugged in (MAP)"
    past, new = result.inputs
    return {
        "Data": f"learned from {data_of([past])}; applied to {data_of([new])}",
        "Model": f"{'; '.join(models) or 'no features'}; parameters {method}",
        "Prior": f"flat on the shares of {counted(len(result.shares), 'cause')} and of labels; "
        "weak and without units on numbers",
        "Loss": loss_of(result.loss),
    }
