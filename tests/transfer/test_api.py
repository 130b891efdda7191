import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from scipy.io import loadmat

from ingest.formats.encoders import encode
from ingest.formats.mark import SIMULATED_MARK
from ingest.formats.recordings import read_recording
from locator.dictionaries.services import active_dictionary
from locator.engine import codec
from locator.jobs.running import run_next
from sites.layouts.services import save_layout
from sites.models import Site, Trial
from sites.services import create_site
from tests.support.recordings import assert_same, noisy
from tests.support.sites import api_as, member

BARN = "/api/v1/sites/barn"


def member_api(site, role):
    client = api_as(member(site, role))
    client.default_format = "multipart"
    return client


def upload(content, name="take 1.csv"):
    return SimpleUploadedFile(name, content)


def body(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content)


@pytest.fixture
def admin(barn):
    return member_api(barn, "admin")


@pytest.fixture
def rows(surveyed):
    return encode("rows", noisy(nodes=surveyed.nodes))


def test_uploads_are_compressed_before_the_database_is_locked(admin, rows, folder, monkeypatch):
    depths, pack, outside = [], codec.pack, len(connection.atomic_blocks)

    def watched(recording):
        depths.append(len(connection.atomic_blocks))
        return pack(recording)

    monkeypatch.setattr(codec, "pack", watched)
    zipped = upload(Path(shutil.make_archive(folder, "zip", folder)).read_bytes(), "copy.zip")
    assert admin.post(f"{BARN}/uploads/recording/", {"file": upload(rows)}).status_code == 201
    assert admin.post("/api/v1/imports/", {"file": zipped}).status_code == 201
    assert set(depths) == {outside}


@pytest.mark.parametrize(
    ("given", "kind"),
    [
        ({}, "vacant"),
        ({"x": 1, "y": 2}, "standing"),
        ({"path": b"time;x;y\n100;0;0\n102;1,5;1"}, "walk"),
    ],
)
def test_a_recording_becomes_a_trial(admin, rows, surveyed, given, kind):
    given = {key: upload(value) if key == "path" else value for key, value in given.items()}
    response = admin.post(
        f"{BARN}/uploads/recording/", {"file": upload(rows + b"1,2,3\n"), **given}
    )
    assert response.status_code == 201
    result = response.json()
    assert (result["trials"][0]["name"], result["trials"][0]["kind"]) == ("take 1", kind)
    assert result["warnings"][0].startswith("take 1.csv, line 49: 3 columns") and not result["job"]
    stored = Trial.objects.get(pk=result["trials"][0]["id"]).recording()
    np.testing.assert_array_equal(stored.rss, noisy(nodes=surveyed.nodes).rss)


def test_an_upload_can_recalibrate_and_keeps_its_simulated_label(admin, barn, rows):
    given = {"file": upload(SIMULATED_MARK + rows), "calibrate": True}
    result = admin.post(f"{BARN}/uploads/recording/", given).json()
    assert result["trials"][0]["simulated"] and result["job"] and run_next()
    assert (active_dictionary(barn).number, active_dictionary(barn).simulated) == (2, True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"file": encode("rows", noisy(nodes=9))}, "take 1.csv, line 1: 14 columns"),
        ({"file": b""}, "empty"),
        ({"x": 1}, "both x and y"),
        ({"x": "nan", "y": 1}, "x: "),
        ({"path": b"time,x,y\n0,0,0\n5,1,1\n"}, "the path runs from 0.0 to 5.0 s"),
        ({"format": "links"}, "take 1.csv, line 1: "),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_recording_is_refused_and_stores_nothing(admin, barn, rows, given, message):
    before, given = barn.trials.count(), {"file": rows} | given
    files = {key: upload(value) for key, value in given.items() if isinstance(value, bytes)}
    response = admin.post(f"{BARN}/uploads/recording/", given | files)
    assert response.status_code == 400 and message in response.json()["detail"]
    assert barn.trials.count() == before


@pytest.mark.parametrize("kind", ["links", "csv"])
def test_a_trial_downloads_as_a_recording(admin, barn, surveyed, kind):
    trial = barn.trials.get(kind="walk")
    response = admin.get(f"{BARN}/trials/{trial.pk}/recording/?kind={kind}", HTTP_ACCEPT="text/csv")
    assert response["Content-Disposition"].startswith("attachment")
    assert_same(
        read_recording(io.BytesIO(body(response)), surveyed.nodes).recording, trial.recording()
    )


def test_a_downloaded_site_uploads_as_a_new_one(admin, barn):
    packed = body(admin.get(f"{BARN}/export/"))
    assert {"nodes.csv", "trials.csv", "site.json"} < set(
        zipfile.ZipFile(io.BytesIO(packed)).namelist()
    )
    response = admin.post("/api/v1/imports/", {"file": upload(packed, "barn.zip")})
    assert response.status_code == 201 and response.json()["slug"] == "barn-2" and run_next()
    copy = Site.objects.get(slug="barn-2")
    assert active_dictionary(copy).trials.count() == barn.trials.count()
    assert admin.get("/api/v1/sites/barn-2/").json()["role"] == "admin"


def test_a_zip_is_refused_by_its_own_name_and_creates_nothing(admin, folder):
    packed = Path(shutil.make_archive(folder, "zip", folder)).read_bytes()
    assert (
        admin.post("/api/v1/imports/", {"file": upload(packed), "slug": "barn"}).status_code == 409
    )
    (folder / "nodes.csv").write_text("id,x,y\n1,0,zero\n")
    packed = Path(shutil.make_archive(folder, "zip", folder.parent, "barn")).read_bytes()
    response = admin.post("/api/v1/imports/", {"file": upload(packed, "b.zip")})
    assert response.json()["detail"] == "b.zip: nodes.csv, line 2: y is 'zero', not a number"
    assert Site.objects.count() == 1


@pytest.mark.parametrize("query", ["kind=npz", "kind=mat&raw=true"])
def test_a_dictionary_calibrates_a_site_that_has_only_nodes(barn, admin, query):
    content = body(admin.get(f"{BARN}/export/dictionary/?{query}"))
    arrays = np.load(io.BytesIO(content)) if "npz" in query else loadmat(io.BytesIO(content))
    assert arrays["dictionary"].shape == (16 * len(active_dictionary(barn).channels), 48)
    shed = create_site(actor="test", name="Shed")
    save_layout(shed, actor="test", nodes=barn.layout.nodes)
    response = member_api(shed, "admin").post(
        "/api/v1/sites/shed/uploads/dictionary/", {"file": upload(content)}
    )
    assert [trial["kind"] for trial in response.json()["trials"]] == ["vacant"] + ["standing"] * 4
    shed.refresh_from_db()
    assert shed.layout.cells == barn.layout.cells
    assert run_next() and active_dictionary(shed).number == 1


def test_viewers_download_but_do_not_upload_and_outsiders_see_nothing(barn, client, rows):
    other = create_site(actor="test", name="Other")
    viewer, operator = member_api(barn, "viewer"), member_api(barn, "operator")
    outsider, trial = member_api(other, "admin"), barn.trials.first().pk
    for url in "export/", "export/dictionary/", f"trials/{trial}/recording/":
        statuses = [who.get(f"{BARN}/{url}").status_code for who in (viewer, outsider, client)]
        assert statuses == [200, 404, 401]
    assert outsider.get(f"/api/v1/sites/other/trials/{trial}/recording/").status_code == 404
    for url in "uploads/recording/", "uploads/dictionary/":
        responses = [
            who.post(f"{BARN}/{url}", {"file": upload(rows)}) for who in (operator, outsider)
        ]
        assert [response.status_code for response in responses] == [403, 404]
    assert operator.post("/api/v1/imports/", {}).status_code == 403
