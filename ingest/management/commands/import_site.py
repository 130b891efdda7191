from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ingest.transfer.importing import import_now, read_contents, read_zip
from sites.audit import COMMAND_LINE
from sites.errors import Conflict
from sites.management.base import DatabaseCommand, add_site_option
from sites.models import Site


class Command(DatabaseCommand):
    help = "Create a site from a site folder, ready to locate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a site folder, or a zip file of one")
        add_site_option(parser)

    def run(self, **options: Any) -> None:
        source, slug = Path(options["folder"]), options["site"]
        if Site.objects.filter(slug=slug).exists():
            raise Conflict(f"there is a site '{slug}' already; import under another slug")
        if source.is_file():
            with source.open("rb") as file:
                contents = read_zip(file, str(source))
        else:
            contents = read_contents(source)
        site = import_now(contents, actor=COMMAND_LINE, slug=slug)
        for warning in contents.warnings:
            self.stderr.write(f"warning: {warning}")
        nodes, trials = len(contents.survey.nodes), site.trials.count()
        self.stdout.write(
            f"Imported {site.slug}: {nodes} nodes, {trials} trial{'s' * (trials != 1)}"
        )
