from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ingest.transfer.exporting import export_to
from sites.audit import COMMAND_LINE
from sites.management.base import DatabaseCommand, add_site_option, site_named


class Command(DatabaseCommand):
    help = "Write a site to a site folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a new or empty folder, or a new NAME.zip")
        add_site_option(parser)

    def run(self, **options: Any) -> None:
        export_to(site_named(options["site"]), Path(options["folder"]), actor=COMMAND_LINE)
        self.stdout.write(f"Exported {options['site']} to {options['folder']}")
