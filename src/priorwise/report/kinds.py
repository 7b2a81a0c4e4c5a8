"""What sort of thing a belief is about, which decides how it is shown."""

from typing import Any

from priorwise.beliefs import Discrete


def has_labels(belief: Any) -> bool:
    """Whether its values are names, such as hypotheses or categories."""
    return isinstance(belief, Discrete) and not belief.is_numeric


def has_numbers(belief: Any) -> bool:
    """Whether it has a mean and quantiles, as hypotheses with values do."""
    return not has_labels(belief) or belief.scores is not None
