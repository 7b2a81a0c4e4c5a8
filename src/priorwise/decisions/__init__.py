"""Losses, decisions, comparisons and the value of information."""

from priorwise.decisions.comparing import Comparison, compare
from priorwise.decisions.custom import CustomLoss
from priorwise.decisions.deciding import Decision, decide, expected_loss
from priorwise.decisions.lift import Contrast, against_control
from priorwise.decisions.linear import AbsoluteLoss, LinearLoss
from priorwise.decisions.linex import LinexLoss
from priorwise.decisions.loss import Loss
from priorwise.decisions.matrix import LossMatrix
from priorwise.decisions.perfect_information import evpi
from priorwise.decisions.planning import Plan, plan
from priorwise.decisions.regret import Regret
from priorwise.decisions.sample_information import evsi
from priorwise.decisions.square import SquareLoss
from priorwise.decisions.threshold import ThresholdLoss
from priorwise.decisions.zero_one import ZeroOneLoss

__all__ = [
    "AbsoluteLoss",
    "Comparison",
    "Contrast",
    "CustomLoss",
    "Decision",
    "LinearLoss",
    "LinexLoss",
    "Loss",
    "LossMatrix",
    "Plan",
    "Regret",
    "SquareLoss",
    "ThresholdLoss",
    "ZeroOneLoss",
    "against_control",
    "compare",
    "decide",
    "evpi",
    "evsi",
    "expected_loss",
    "plan",
]
