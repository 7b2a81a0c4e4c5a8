"""Likelihoods, their mergeable statistics, updating, and learning the prior."""

from priorwise.models.base import Model
from priorwise.models.binomial import BinomialModel
from priorwise.models.categorical import CategoricalModel
from priorwise.models.count import CountModel
from priorwise.models.custom import CustomModel
from priorwise.models.hypotheses import HypothesesModel
from priorwise.models.multivariate_normal import MultivariateNormalModel
from priorwise.models.normal import NormalModel
from priorwise.models.rates import ExponentialModel, PoissonModel
from priorwise.models.revenue import RevenueModel
from priorwise.models.weighing import weigh_models

__all__ = [
    "BinomialModel",
    "CategoricalModel",
    "CountModel",
    "CustomModel",
    "ExponentialModel",
    "HypothesesModel",
    "Model",
    "MultivariateNormalModel",
    "NormalModel",
    "PoissonModel",
    "RevenueModel",
    "weigh_models",
]
