"""Learning the prior that a batch of groups share, from the groups themselves."""

from priorwise.models.pooling.learning import Learned, learn_prior

__all__ = ["Learned", "learn_prior"]
