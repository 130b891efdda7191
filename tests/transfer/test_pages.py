import io
import shutil

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from ingest.formats.encoders import encode
from ingest.formats.recordings import read_recording
from sites.services import create_site, update_site
from tests.support.recordings import assert_same, noisy
from tests.support.sites import member

FILES = "/sites/barn/files/"


@pytest.fixture
def visit(barn, client):
    def sign_in(role, site=barn):
        client.force_login(member(site, role), "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


def test_a_position_is_typed_in_the_units_of_the_site(barn, visit, surveyed):
    update_site(barn, actor="test", units="ft")
    file = SimpleUploadedFile("a.csv", encode("rows", noisy(nodes=surveyed.nodes)))
    form = {"file": file, "x": 10, "y": 5, "name": "<b>door</b>", "path": "", "format": ""}
    response = visit("admin").post(FILES, form, follow=True)
    trial = barn.trials.last()
    assert (trial.x, trial.y) == pytest.approx((3.048, 1.524))
    assert "Added 1 trial." in response.text and "&lt;b&gt;door" in response.text


def test_a_dictionary_uploads_onto_the_cells_of_the_site(barn, visit):
    channels = len(barn.trials.first().recording().channels)
    np.savez(packed := io.BytesIO(), D=np.full((16 * channels, 20), -60))
    form = {"file": SimpleUploadedFile("d.npz", packed.getvalue()), "dictionary": "yes"}
    response = visit("admin").post(FILES, form | {"calibrate": "on"}, follow=True)
    assert "Added 4 trials. The dictionary is being built." in response.text
    assert "<job-progress" in response.text


@pytest.mark.parametrize("url", [FILES, "/import/"])
def test_a_refusal_shows_on_the_form(visit, url):
    response = visit("admin").post(url, {"file": SimpleUploadedFile("notes.txt", b"Dear all")})
    assert response.status_code == 400 and "Nothing was stored. notes.txt: " in response.text


def test_only_admins_upload_and_only_members_look(barn, visit):
    operator = visit("operator")
    shown = operator.get(FILES).text
    assert "Whole site" in shown and "Upload recording" not in shown
    assert operator.post(FILES).status_code == operator.get("/import/").status_code == 403
    outsider = visit("admin", create_site(actor="test", name="Bare"))
    assert outsider.get(FILES).status_code == 404
    assert "no nodes yet" in outsider.get("/sites/bare/files/").text


def test_a_site_goes_in_and_a_trial_comes_out_in_a_browser(stack, page, folder, surveyed):
    link = stack.run("sign_in_link", "owner", "--owner", "--url", stack.url)
    stack.start(command="web")
    page.goto(link)
    page.goto(f"{stack.url}/import/")
    page.get_by_label("Zipped site folder").set_input_files(
        shutil.make_archive(folder, "zip", folder)
    )
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported barn.")).to_be_visible()
    walk = surveyed.trials[-1]
    with page.expect_download() as download:
        page.get_by_label(f"{walk.name} as links").click()
    assert_same(read_recording(download.value.path(), surveyed.nodes).recording, walk.recording)
