import os
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from dflweb.ops.backups.archive import Manifest, is_backup
from dflweb.ops.backups.services import back_up
from locator.engine.errors import InputError
from sites.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Write everything stored to one file, secrets included. Safe while the server runs."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a folder gets a dated file; - is standard output")

    def run(self, **options: Any) -> None:
        if options["file"] == "-":
            if sys.stdout.isatty():
                raise InputError("standard output is a terminal; send it to a file")
            manifest = back_up(sys.stdout.buffer)
        else:
            path = destination(options["file"])
            manifest = write(path)
            self.stdout.write(str(path))
        rows = sum(table.rows for table in manifest.tables)
        self.stderr.write(f"Backed up {rows:,} rows. The file holds secrets: keep it private.", str)


def destination(name: str) -> Path:
    path = Path(name).resolve()
    if path.is_dir() or name.endswith("/"):
        path /= f"dflweb-{timezone.now():%Y%m%dT%H%M%SZ}.zip"
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if path.exists() and not (path.is_file() and _may_be_replaced(path)):
        raise InputError(f"{path} exists and is not a backup; choose another name")
    return path


def _may_be_replaced(path: Path) -> bool:
    with path.open("rb") as file:
        return not path.stat().st_size or is_backup(file)


def write(path: Path) -> Manifest:
    """The name appears, or an older backup of that name goes, only once the new one is whole."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".dflweb-") as folder:
        draft = Path(folder) / "draft"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            manifest = back_up(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return manifest
