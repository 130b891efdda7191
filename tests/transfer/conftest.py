import io

import pytest
from django.core.management import call_command

from ingest.formats.folder import write_folder
from locator.engine.simulator import preset, route, survey
from sites.models import Site


@pytest.fixture(scope="session")
def surveyed():
    """Four nodes, with a vacant trial, four standing trials and a walk."""
    scene = preset("living-room")
    walk = route([(0.5, 0.5), (2.0, 0.5), (2.0, 2.0)])
    return survey(scene, frames=12, vacant_frames=30, walks=[walk])


@pytest.fixture
def folder(surveyed, tmp_path):
    write_folder(tmp_path / "barn", surveyed)
    return tmp_path / "barn"


@pytest.fixture
def barn(db, folder):
    call_command("import_site", folder, site="barn", stdout=io.StringIO())
    return Site.objects.get(slug="barn")
