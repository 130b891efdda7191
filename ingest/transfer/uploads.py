"""Trials from uploaded recordings and dictionaries."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import BinaryIO, cast

import numpy as np
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from ingest.formats.folder import check_walk, read_path
from ingest.formats.matrices import read_dictionary
from ingest.formats.recordings import read_recording
from ingest.formats.tables import located
from locator.dictionaries.services import start_build
from locator.engine import codec, survey
from locator.engine.frames import Recording
from locator.live.state import live_state
from locator.models import Job
from sites.audit import Actor
from sites.layouts.services import current_layout, save_layout
from sites.models import Site, Trial
from sites.trials.services import add_trial

from .manifest import calibration_of


@dataclass(frozen=True)
class Uploaded:
    trials: list[Trial]
    warnings: list[str]
    job: Job | None


def upload_recording(
    site: Site,
    *,
    actor: Actor,
    file: UploadedFile,
    name: str = "",
    x: float | None = None,
    y: float | None = None,
    path: UploadedFile | None = None,
    format: str = "",
    calibrate: bool = False,
) -> Uploaded:
    """Add a vacant trial; with ``x`` and ``y``, a standing one; with ``path``, a walk."""
    nodes, vacant = current_layout(site).node_ids, _newest_vacant(site)
    position = None if x is None or y is None else (x, y)
    # A new vacant trial may bring new channels. Any other is of use only on the site's.
    channels = vacant.channels if vacant and (position or path) else None
    reading = read_recording(_bytes_of(file), nodes, channels, format or None, file.name)
    points = None
    if path is not None:
        points = read_path(_bytes_of(path), path.name)
        with located(str(path.name)):
            check_walk(reading.recording, points)
    name = name or PurePath(str(file.name)).stem
    trial = survey.Trial(name, reading.recording, position, points)
    packed = codec.pack(trial.recording)  # First, because live sites wait for the transaction.
    with transaction.atomic():
        row = add_trial(site, trial, actor=actor, simulated=reading.simulated, packed=packed)
        return Uploaded([row], reading.warnings, _queue_build(site, actor, calibrate))


def upload_dictionary(
    site: Site, *, actor: Actor, file: UploadedFile, variable: str = "", calibrate: bool = False
) -> Uploaded:
    """Add a standing trial for each of the dictionary's cells."""
    layout = current_layout(site)
    cells = np.array([(cell["x"], cell["y"]) for cell in layout.cells])
    trials, simulated = read_dictionary(
        _bytes_of(file), layout.node_ids, cells, _newest_vacant(site), variable or None, file.name
    )
    with transaction.atomic():
        if not layout.cells:
            places = [trial.position for trial in trials if trial.position]
            drawn = [{"x": x, "y": y} for x, y in places]
            save_layout(site, actor=actor, nodes=layout.nodes, cells=drawn, based_on=layout.version)
        rows = [add_trial(site, trial, actor=actor, simulated=simulated) for trial in trials]
        return Uploaded(rows, [], _queue_build(site, actor, calibrate))


def _bytes_of(upload: UploadedFile) -> BinaryIO:
    return cast(BinaryIO, upload.file)


def _newest_vacant(site: Site) -> Recording | None:
    trial = site.trials.filter(kind=Trial.Kind.VACANT, enabled=True).last()
    if trial is None:
        return None
    recording = trial.recording()
    return recording.aligned(current_layout(site).node_ids, recording.channels)


def _queue_build(site: Site, actor: Actor, wanted: bool) -> Job | None:
    """Build when asked, and also when the upload is what lets a new site locate at all."""
    calibration = calibration_of(site)
    building = site.jobs.filter(kind="dictionary", state__in=Job.UNFINISHED).exists()
    is_first = live_state(site).dictionary_id is None and not building
    if calibration is None or not (wanted or is_first):
        return None
    return start_build(site, actor=actor, activate=True, **calibration)
