from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from sites.accounts.services import reset_link, update_account, user_named
from sites.audit import COMMAND_LINE
from sites.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Print a single-use link that signs a user in, to set a password. Creates a new user."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--owner", action="store_true", help="give the user every site")
        parser.add_argument("--url", default=settings.PUBLIC_URL or "http://127.0.0.1:8000")

    def run(self, **options: Any) -> None:
        user = user_named(options["user"])
        if options["owner"]:
            update_account(user, actor=COMMAND_LINE, is_superuser=True, is_active=True)
        self.stdout.write(options["url"].rstrip("/") + reset_link(user, actor=COMMAND_LINE))
