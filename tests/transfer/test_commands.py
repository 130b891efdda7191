import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from PIL import Image

from ingest.formats.folder import read_folder, write_folder
from locator.alarms import arming
from locator.dictionaries import services as dictionaries
from locator.engine.errors import InputError
from locator.models.alarms import Panel
from sites.layouts.services import save_layout
from sites.models import AuditEntry, FloorPlan, Layout, Site, Trial, Zone
from sites.services import update_site
from tests.support.recordings import assert_same

pytestmark = pytest.mark.django_db


def run(command, path, site):
    errors = io.StringIO()
    call_command(command, path, site=site, stdout=io.StringIO(), stderr=errors)
    return errors.getvalue()


def assert_nothing_stored():
    assert not any(model.objects.exists() for model in (Site, Layout, Trial, AuditEntry))
    assert not list(settings.DATA_DIR.glob("transfer-*"))


def test_an_imported_site_is_ready_to_locate(barn, surveyed):
    assert barn.layout.node_ids == surveyed.nodes and len(barn.layout.cells) == 4
    assert [trial.kind for trial in barn.trials.all()] == [t.kind for t in surveyed.trials]
    assert dictionaries.active_dictionary(barn).trials.count() == len(surveyed.trials)
    assert not barn.simulated


def test_a_real_site_imports_with_its_warnings(datasets):
    warnings = run("import_site", datasets / "rooftop", "roof")
    assert "empty-1.csv, line 6728" in warnings and "skipped 8 damaged" in warnings
    assert Trial.objects.get().frame_count == 394


def test_a_simulated_folder_is_labelled_and_so_is_its_export(surveyed, tmp_path):
    write_folder(tmp_path / "in", surveyed, simulated=True)
    run("import_site", tmp_path / "in", "one")
    run("export_site", tmp_path / "out", "one")
    (tmp_path / "out" / "site.json").unlink()
    run("import_site", tmp_path / "out", "two")
    assert list(Site.objects.values_list("simulated", flat=True)) == [True, True]
    assert not Trial.objects.filter(simulated=False).exists()


def png():
    Image.new("RGB", (40, 30), "white").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def described(site):
    site.refresh_from_db()
    plan, dictionary = site.floor_plan, dictionaries.active_dictionary(site)
    trial_fields = "name", "kind", "x", "y", "path", "enabled", "simulated", "duration"
    return [
        (site.name, site.time_zone, site.units, site.keep_frames_days),
        (site.layout.nodes, site.layout.cells),
        list(site.zones.values("name", "kind", "polygon", "dwell")),
        Panel.objects.values("exit_delay", "entry_delay", "schedule").get(site=site),
        (plan.width, plan.height, plan.metres_per_pixel, plan.x, plan.y, plan.content_type),
        Image.open(io.BytesIO(plan.image)).tobytes(),
        (dictionary.method, dictionary.options),
        list(site.trials.order_by("name").values(*trial_fields)),
        [bytes(trial.frames) for trial in site.trials.order_by("name")],
    ]


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_an_export_imports_back_whole(barn, tmp_path, name):
    update_site(
        barn, actor="test", name="Låve", time_zone="Europe/Oslo", units="ft", keep_frames_days=3
    )
    save_layout(barn, actor="test", nodes=barn.layout.nodes, cells=[{"x": 1 / 3, "y": 2}])
    Zone.objects.create(
        site=barn, name="=Door", kind="ignore", polygon=[[0, 0], [1, 0], [1, 1]], dwell=2
    )
    FloorPlan.objects.create(
        site=barn,
        content_type="image/png",
        width=40,
        height=30,
        metres_per_pixel=0.1,
        x=-1,
        image=png(),
    )
    barn.trials.filter(kind="walk").update(enabled=False, simulated=True, name="@walk, again")
    nights = [{"days": [0, 4], "arm": "22:00", "disarm": "06:30"}]
    arming.configure(barn, actor="test", exit_delay=30, entry_delay=15, schedule=nights)
    dictionaries.build_now(barn, actor="test", method="knn")
    run("export_site", tmp_path / name, "barn")
    run("import_site", tmp_path / name, "copy")
    assert described(Site.objects.get(slug="copy")) == described(barn)


def test_an_export_is_a_site_folder_on_the_current_nodes(barn, surveyed, tmp_path):
    save_layout(barn, actor="test", nodes=barn.layout.nodes[::-1])
    run("export_site", tmp_path / "out", "barn")
    exported, _ = read_folder(tmp_path / "out")
    np.testing.assert_array_equal(exported.positions, surveyed.positions[::-1])
    for trial, original in zip(exported.trials, surveyed.trials, strict=True):
        assert_same(trial.recording.aligned(surveyed.nodes, surveyed.channels), original.recording)


def test_a_site_that_is_not_yet_calibrated_moves_too(barn, tmp_path):
    barn.trials.filter(kind="vacant").delete()
    run("export_site", tmp_path / "out", "barn")
    assert "no vacant trial" in run("import_site", tmp_path / "out", "copy")
    assert Trial.objects.filter(site__slug="copy").count() == barn.trials.count()


def test_nothing_is_replaced(barn, folder):
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(CommandError, match="exists already"):
        run("export_site", folder, "barn")
    with pytest.raises(CommandError, match="there is a site 'barn' already"):
        run("import_site", folder, "barn")
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("{", "site.json: not JSON"),
        ([], "site.json: its format is None"),
        ({"format": 2}, "site.json: its format is 2; this version reads format 1"),
        ({"format": 1, "settings": {"time_zone": "Mars"}}, "site.json: settings.time_zone"),
        ({"format": 1, "calibration": {"method": "magic"}}, "site.json: .*magic"),
        (
            {"format": 1, "zones": [{"name": "A", "polygon": [[0, 0]]}]},
            "site.json: zones.0.polygon",
        ),
        ({"format": 1, "floor_plan": {"file": "../x.png", "metres_per_pixel": 1}}, "outside"),
        ({"format": 1, "floor_plan": {"file": "nodes.csv", "metres_per_pixel": 1}}, "nodes.csv: "),
    ],
)
def test_a_wrong_manifest_leaves_nothing_behind(folder, manifest, message):
    (folder / "site.json").write_text(manifest if manifest == "{" else json.dumps(manifest))
    with pytest.raises(CommandError, match=message):
        run("import_site", folder, "barn")
    assert_nothing_stored()


def test_a_wrong_last_recording_leaves_nothing_behind(folder):
    listed = (folder / "trials.csv").read_text().splitlines()[-1].split(",")[0]
    (folder / listed).write_text("1,-50,-50,-50,-50,-50,-50,-50,-50,-50,1,2,3\n" * 9)
    with pytest.raises(CommandError, match=f"{listed}, line 1: 13 columns"):
        run("import_site", shutil.make_archive(folder, "zip", folder), "barn")
    assert_nothing_stored()


def test_a_folder_without_a_vacant_trial_leaves_nothing_behind(surveyed, tmp_path):
    write_folder(tmp_path, replace(surveyed, trials=tuple(surveyed.of_kind("standing"))))
    with pytest.raises(CommandError, match=r"trials\.csv: no vacant trial"):
        run("import_site", tmp_path, "barn")
    assert_nothing_stored()


def test_a_failed_calibration_leaves_nothing_behind(folder, monkeypatch):
    def fail(*arguments):
        raise InputError("too few frames")

    monkeypatch.setattr(dictionaries, "calibrate", fail)
    with pytest.raises(CommandError, match="too few frames"):
        run("import_site", folder, "barn")
    assert_nothing_stored()


def test_a_bad_slug_leaves_nothing_behind(folder):
    with pytest.raises(CommandError, match="slug"):
        run("import_site", folder, "my barn")
    assert_nothing_stored()
