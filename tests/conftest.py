import os
from pathlib import Path

import pytest

from tests.support.browser import browser, new_page, page  # noqa: F401
from tests.support.needs import lacking
from tests.support.sites import api, signed_in, site  # noqa: F401
from tests.support.stack import Stack

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def datasets():
    """The folder of real recordings."""
    folder = Path(os.environ.get("DFL_DATASETS", ROOT.parent / "shared" / "data")).resolve()
    if not (folder / "outdoor").is_dir():
        lacking(f"the real recordings are not in {folder}; set DFL_DATASETS")
    return folder


@pytest.fixture
def stack(tmp_path):
    """An installation of its own, not yet started."""
    with Stack(tmp_path / "stack") as installation:
        yield installation
