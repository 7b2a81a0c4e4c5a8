from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")

PUBLISHED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of published data sets, which are not ours to ship."""
    if not PUBLISHED_DATA.is_dir():
        pytest.skip("the published data sets are not beside this checkout")
    return PUBLISHED_DATA
