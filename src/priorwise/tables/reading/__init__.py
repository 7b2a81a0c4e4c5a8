"""One reader for every table: files as people save them, and dataframes."""

from priorwise.tables.reading.opening import is_path, open_source
from priorwise.tables.reading.source import Reading, Source
from priorwise.tables.reading.whole import read_table

__all__ = ["Reading", "Source", "is_path", "open_source", "read_table"]
