import os
from pathlib import Path

import pytest

from tests.support.needs import lacking

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def datasets():
    """The folder of real recordings."""
    folder = Path(os.environ.get("DFL_DATASETS", ROOT.parent / "shared" / "data")).resolve()
    if not (folder / "outdoor").is_dir():
        lacking(f"the real recordings are not in {folder}; set DFL_DATASETS")
    return folder
