import warnings

import pytest

from priorwise.tables import PriorwiseWarning
from priorwise.tables.reading import source


@pytest.fixture(autouse=True)
def _notes_are_checked_where_they_matter():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PriorwiseWarning)
        yield


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a new file, and give its path."""

    def write(contents, name=None):
        path = tmp_path / (name or f"data{len(list(tmp_path.iterdir()))}.csv")
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write


@pytest.fixture(params=["whole", "in pieces"])
def either_size(request, monkeypatch):
    """Run a test as a small file is read, and again as a huge one is."""
    if request.param == "in pieces":
        monkeypatch.setattr(source, "SMALL_BYTES", 0)
        monkeypatch.setattr(source, "SMALL_CELLS", 0)
        monkeypatch.setattr(source, "PIECE_BYTES", 48)
        monkeypatch.setattr(source, "PIECE_ROWS", 3)
