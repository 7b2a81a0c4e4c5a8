"""The loss of a choice among arms."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.decisions.comparing import side_of
from priorwise.numerics.arrays import Real
from priorwise.numerics.batch import Batched
from priorwise.numerics.checks import numbers


class Regret(Batched):
    """How much worse the chosen arm is than the best, for `evpi`, `evsi` and `plan`.

    The arms are on the last batch axis. The options are those of `compare`.

    >>> from priorwise import Normal, evpi
    >>> round(evpi(Normal([1, 0], [1, 2]), Regret()), 10)
    0.4798107063
    """

    _fields: ClassVar = {"costs": 0}
    lower_is_better: bool
    costs: Real

    def __init__(self, lower_is_better: bool = False, costs: ArrayLike = 0) -> None:
        self._hold(costs=numbers("costs", costs))
        self.__dict__["lower_is_better"] = side_of(lower_is_better) < 0

    def arguments(self) -> dict[str, Any]:
        return {"lower_is_better": self.lower_is_better, "costs": self.costs}

    def __str__(self) -> str:
        return repr(self) if self.lower_is_better or np.any(self.costs) else "regret"
