"""A site, a trial or a dictionary as a file."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from django.http import FileResponse

from ingest.formats.archive import pack_site
from ingest.formats.encoders import pieces
from ingest.formats.folder import TRIALS, file_stem, write_nodes, write_trials
from ingest.formats.mark import SIMULATED_MARK
from ingest.formats.matrices import write_dictionary
from locator.engine import survey
from locator.engine.errors import InputError
from sites import audit
from sites.audit import Actor
from sites.layouts.services import current_layout
from sites.models import Site, Trial
from sites.trials.services import survey_of

from .importing import DISABLED_TRIALS, scratch_folder
from .manifest import write_manifest

# Formats that keep every reading's channel and time, with their files' endings.
RECORDING_FORMATS = {"links": "txt", "csv": "csv"}
MAX_CSV_READINGS = 10_000_000  # Some 25 bytes each.


class Download(FileResponse):
    """Under ASGI, Django would read all of a file into memory before sending any."""

    block_size = 1 << 20

    async def __aiter__(self) -> AsyncIterator[bytes]:
        blocks = iter(self)
        while block := await asyncio.to_thread(next, blocks, b""):
            yield block


def write_site(site: Site, folder: Path, *, actor: Actor) -> None:
    layout = current_layout(site)
    write_nodes(folder, layout.node_ids, layout.positions)
    taken: set[str] = set()
    write_trials(folder / TRIALS, _trials(site, enabled=True), taken)
    if site.trials.filter(enabled=False).exists():
        write_trials(folder / DISABLED_TRIALS, _trials(site, enabled=False), taken)
    write_manifest(site, folder)
    audit.record(site, actor, "site.exported")


def _trials(site: Site, enabled: bool) -> Iterator[tuple[survey.Trial, bool]]:
    """One at a time, so that a site's readings are never all in memory."""
    for row in site.trials.filter(enabled=enabled).iterator(chunk_size=1):
        yield _on_current_nodes(site, row), row.simulated


def _on_current_nodes(site: Site, row: Trial) -> survey.Trial:
    trial = row.to_engine()
    recording = trial.recording.aligned(current_layout(site).node_ids, trial.recording.channels)
    return replace(trial, recording=recording)


def export_to(site: Site, target: Path, *, actor: Actor) -> None:
    """Write a new or empty folder, or a new file if the name ends in .zip. Nothing is replaced."""
    zipped = target.suffix.lower() == ".zip"
    if target.exists() and (zipped or not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} exists already; give a new name or an empty folder")
    with scratch_folder() as scratch:
        write_site(site, Path(scratch), actor=actor)
        (target.parent if zipped else target).mkdir(parents=True, exist_ok=True)
        if zipped:
            with target.open("xb") as file:
                pack_site(Path(scratch), file)
        else:
            for path in Path(scratch).iterdir():
                shutil.move(path, target)


def site_download(site: Site, *, actor: Actor) -> FileResponse:
    with scratch_folder() as scratch:
        write_site(site, Path(scratch), actor=actor)
        file = _scratch_file()
        pack_site(Path(scratch), file)
    return _download(file, site.slug, site.simulated, "zip")


def trial_download(site: Site, trial: Trial, format: str) -> FileResponse:
    recording = _on_current_nodes(site, trial).recording
    if format == "csv" and recording.rss.size > MAX_CSV_READINGS:
        raise InputError(f"csv is for up to {MAX_CSV_READINGS:,} readings; download it as links")
    file = _scratch_file()
    file.write(SIMULATED_MARK * trial.simulated)
    file.writelines(pieces(format, recording))
    return _download(file, file_stem(trial.name), trial.simulated, RECORDING_FORMATS[format])


def dictionary_download(site: Site, kind: str, eliminated: bool) -> FileResponse:
    trials = list(site.trials.filter(enabled=True).exclude(kind=Trial.Kind.WALK))
    loaded = survey_of(current_layout(site), trials)
    simulated = any(trial.simulated for trial in trials)
    file = _scratch_file()
    write_dictionary(file, loaded, kind, eliminated, simulated)
    return _download(file, f"{site.slug}-dictionary", simulated, kind)


def _scratch_file() -> IO[bytes]:
    return TemporaryFile(dir=settings.DATA_DIR)


def _download(file: IO[bytes], stem: str, simulated: bool, ending: str) -> FileResponse:
    file.seek(0)
    return Download(
        file,
        as_attachment=True,
        filename=f"{stem}{'-simulated' * simulated}.{ending}",
        content_type="application/octet-stream",
    )
