"""Altair charts. Only these modules and the page need the report extra."""
