"""Probability distributions, one family a file."""

from priorwise.beliefs.base import Belief, Univariate
from priorwise.beliefs.beta import Beta
from priorwise.beliefs.beta_binomial import BetaBinomial
from priorwise.beliefs.beta_negative_binomial import BetaNegativeBinomial
from priorwise.beliefs.beta_prime import BetaPrime
from priorwise.beliefs.binomial import Binomial
from priorwise.beliefs.dirichlet import Dirichlet
from priorwise.beliefs.discrete import Discrete
from priorwise.beliefs.draws import Draws
from priorwise.beliefs.foreign import as_belief
from priorwise.beliefs.gamma import Gamma
from priorwise.beliefs.grid import Grid
from priorwise.beliefs.mixture import Mixture
from priorwise.beliefs.multivariate_t import MultivariateT
from priorwise.beliefs.negative_binomial import NegativeBinomial
from priorwise.beliefs.normal import Normal
from priorwise.beliefs.normal_inverse_gamma import NormalInverseGamma
from priorwise.beliefs.normal_inverse_wishart import NormalInverseWishart
from priorwise.beliefs.poisson import Poisson
from priorwise.beliefs.student_t import StudentT

__all__ = [
    "Belief",
    "Beta",
    "BetaBinomial",
    "BetaNegativeBinomial",
    "BetaPrime",
    "Binomial",
    "Dirichlet",
    "Discrete",
    "Draws",
    "Gamma",
    "Grid",
    "Mixture",
    "MultivariateT",
    "NegativeBinomial",
    "Normal",
    "NormalInverseGamma",
    "NormalInverseWishart",
    "Poisson",
    "StudentT",
    "Univariate",
    "as_belief",
]
