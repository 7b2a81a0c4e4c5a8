"""Any likelihood of a few parameters, integrated on a grid that closes in on the posterior."""

from priorwise.models.custom.model import CustomModel

__all__ = ["CustomModel"]
