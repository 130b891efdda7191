from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import transaction

from locator.engine.errors import InputError
from sites.accounts.services import reset_link, update_account, user_named
from sites.audit import COMMAND_LINE
from sites.management.base import DatabaseCommand
from sites.models import User


class Command(DatabaseCommand):
    help = "Print a single-use link that signs a user in, to set a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument(
            "--owner", action="store_true", help="give the user, who may be new, every site"
        )
        parser.add_argument(
            "--url",
            default=settings.PUBLIC_URL or "http://127.0.0.1:8000",
            help="the server's; default: %(default)s",
        )

    @transaction.atomic
    def run(self, **options: Any) -> None:
        if not (options["owner"] or User.objects.filter(username=options["user"]).exists()):
            raise InputError(f"there is no user '{options['user']}'; --owner would create one")
        user = user_named(options["user"])
        if options["owner"]:
            update_account(user, actor=COMMAND_LINE, is_superuser=True, is_active=True)
        self.stdout.write(options["url"].rstrip("/") + reset_link(user, actor=COMMAND_LINE))
