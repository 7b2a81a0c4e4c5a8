import shutil

import pytest

from tests.docs.pages import ROOT


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """An 80-column terminal, in a copy of the folders that the examples use."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return tmp_path
