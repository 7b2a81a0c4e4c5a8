"""From data to a decision."""

__version__ = "0.1.0"
