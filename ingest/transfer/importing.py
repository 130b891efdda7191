"""A new site from a site folder, zipped or not."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from ingest.formats.archive import unpack_site
from ingest.formats.folder import ListedTrial, SiteFolder
from locator.alarms import arming
from locator.dictionaries.services import fit, start_build, store_dictionary
from locator.engine import codec
from locator.engine.survey import Survey
from sites.audit import Actor
from sites.layouts.plans import save_floor_plan
from sites.layouts.services import current_layout, save_layout
from sites.models import Site, User
from sites.services import create_site
from sites.trials.services import add_trial
from sites.zones.services import create_zone

from .manifest import Manifest, read_manifest

DISABLED_TRIALS = "trials-disabled.csv"


@dataclass(frozen=True)
class Contents:
    """All of a site folder, read and checked. Nothing is stored yet.

    ``trials`` are the survey's and then the disabled ones. They are ``packed`` already, because
    on SQLite every live site waits for as long as the import's transaction lasts.
    """

    survey: Survey
    trials: list[ListedTrial]
    packed: list[bytes]
    manifest: Manifest
    warnings: list[str]


def scratch_folder() -> TemporaryDirectory[str]:
    """Beside the database, because /tmp is often a small memory disk."""
    return TemporaryDirectory(prefix="transfer-", dir=settings.DATA_DIR)


def read_contents(path: Path, prefix: str | None = None) -> Contents:
    folder = SiteFolder(path, prefix)
    manifest = read_manifest(folder)
    enabled = folder.trials(need_vacant=manifest.calibration is not None)
    has_disabled = (path / DISABLED_TRIALS).exists()
    disabled = folder.trials(DISABLED_TRIALS, need_vacant=False) if has_disabled else []
    if any(entry.trial.kind == "vacant" for entry in enabled):
        survey = folder.survey(enabled)
        manifest = replace(manifest, calibration=manifest.calibration or {})
    else:
        survey = Survey(folder.nodes, folder.positions, (), tuple(e.trial for e in enabled))
        folder.warnings.append("the site has no vacant trial; record one before it can locate")
    aligned = zip(enabled, survey.trials, strict=True)
    trials = [replace(entry, trial=trial) for entry, trial in aligned] + disabled
    packed = [codec.pack(entry.trial.recording) for entry in trials]
    return Contents(survey, trials, packed, manifest, folder.warnings)


def read_zip(file: BinaryIO, name: str) -> Contents:
    with scratch_folder() as scratch:
        return read_contents(unpack_site(file, Path(scratch), name), f"{name}: ")


def import_now(contents: Contents, *, actor: Actor, slug: str) -> Site:
    """Create the site, ready to locate. Calibrating comes first, so a failure stores nothing."""
    calibration = contents.manifest.calibration
    fitted = None if calibration is None else fit(contents.survey, **calibration)
    with transaction.atomic():
        site = _create(contents, actor, slug, contents.manifest.settings.get("name", slug))
        if fitted is not None:
            trials = list(site.trials.filter(enabled=True).only("simulated"))
            store_dictionary(fitted, current_layout(site), trials, actor=actor, activate=True)
    return site


def import_upload(
    *, actor: User, file: UploadedFile, slug: str = "", name: str = ""
) -> tuple[Site, list[str]]:
    """Create the site and leave its calibration to the worker. Also returns the warnings."""
    contents = read_zip(cast(BinaryIO, file.file), str(file.name))
    name = name or contents.manifest.settings.get("name") or PurePath(str(file.name)).stem[:100]
    with transaction.atomic():
        site = _create(contents, actor, slug, name)
        if contents.manifest.calibration is not None:
            start_build(site, actor=actor, **contents.manifest.calibration)
    return site, contents.warnings


def _create(contents: Contents, actor: Actor, slug: str, name: str) -> Site:
    manifest, survey = contents.manifest, contents.survey
    marks = [entry.simulated for entry in contents.trials[: len(survey.trials)]]
    simulated = manifest.simulated or (bool(marks) and all(marks))
    site = create_site(
        actor=actor, slug=slug, simulated=simulated, **manifest.settings | {"name": name}
    )
    places = zip(survey.nodes, survey.positions.tolist(), strict=True)
    nodes = [{"id": node, "x": x, "y": y} for node, (x, y) in places]
    stood = [{"x": x, "y": y} for x, y in survey.cells.tolist()]
    cells = stood if manifest.cells is None else manifest.cells
    save_layout(site, actor=actor, nodes=nodes, cells=cells)
    rows = [
        add_trial(site, entry.trial, actor=actor, simulated=entry.simulated, packed=packed)
        for entry, packed in zip(contents.trials, contents.packed, strict=True)
    ]
    site.trials.filter(pk__in=[row.pk for row in rows[len(survey.trials) :]]).update(enabled=False)
    for zone in manifest.zones:
        create_zone(site, actor=actor, **zone)
    if manifest.floor_plan:
        save_floor_plan(site, manifest.floor_plan, actor=actor)
    if any(manifest.arming.values()):
        arming.configure(site, actor=actor, **manifest.arming)
    return site
