"""What the commands that work on the database share."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from locator.engine.errors import InputError
from sites.models import Site


def migrate() -> None:
    """Bring the database up to date, so that any command can be the first one run."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


class DatabaseCommand(BaseCommand):
    """Migrates first, and reports bad input in one line. Subclasses implement ``run``."""

    requires_system_checks: Any = []
    migrates = True

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if self.migrates:
                migrate()
            self.run(**options)
        except InputError as error:
            raise CommandError(error) from None
        except ValidationError as error:
            by_field = getattr(error, "message_dict", {"": error.messages})
            field, messages = next(iter(by_field.items()))
            raise CommandError(f"{field}: {messages[0]}".lstrip(": ")) from None


def add_site_option(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument("--site", required=required, metavar="SLUG", help="its name in URLs")


def site_named(slug: str) -> Site:
    site = Site.objects.filter(slug=slug).first()
    if site is None:
        raise InputError(f"there is no site '{slug}'")
    return site
