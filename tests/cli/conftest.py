import pytest

from tests.cli.running import FILES, write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An 80-column terminal, in a folder of small files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    for name, text in FILES.items():
        write(name, text)
    return tmp_path
