"""Beliefs about several quantities at once."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.base import Belief, Univariate
from priorwise.numerics.arrays import Real, plain, quiet


class Joint(Belief):
    """Its values have the quantities on the last axis; ``belief["name"]`` is a marginal."""

    @abstractmethod
    def marginal(self, name: Any) -> Univariate:
        """The belief about one of the quantities."""

    @abstractmethod
    def mode(self) -> Any:
        """The likeliest combination of the quantities."""

    @abstractmethod
    def logpdf(self, x: ArrayLike) -> Real:
        """The log of the joint density."""

    @quiet
    def pdf(self, x: ArrayLike) -> Real:
        """The joint density."""
        return plain(np.exp(self.logpdf(x)))

    def __getitem__(self, index: Any) -> Any:
        return self.marginal(index) if isinstance(index, str) else super().__getitem__(index)
