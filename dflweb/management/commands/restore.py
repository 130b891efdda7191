import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import IO, Any

from django.conf import settings

from dflweb import environment
from dflweb.ops.backups.services import restore
from sites.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Load a backup, from SQLite or PostgreSQL, into an installation with no site or account."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="- is standard input")

    def run(self, **options: Any) -> None:
        # A running server would go on with the old secret key.
        with environment.claim_data_dir(), opened(options["file"]) as file:
            manifest = restore(file)
        if not environment.text("SECRET_KEY"):
            environment.replace_secret_key(manifest.secret_key)
        elif manifest.secret_key != settings.SECRET_KEY:
            self.stderr.write("DFLWEB_SECRET_KEY is not the backup's: all must sign in again.", str)
        rows = sum(table.rows for table in manifest.tables)
        self.stderr.write(f"Restored {rows:,} rows, as they were at {manifest.created}.", str)


def opened(name: str) -> IO[bytes]:
    if name != "-":
        return Path(name).open("rb")
    copy = tempfile.TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115  A zip is read from its end.
    shutil.copyfileobj(sys.stdin.buffer, copy)
    return copy
