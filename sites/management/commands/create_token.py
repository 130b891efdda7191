from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from locator.engine.errors import InputError
from sites.accounts.services import create_token, user_named
from sites.audit import COMMAND_LINE
from sites.management.base import DatabaseCommand, add_site_option, site_named
from sites.members.services import grant
from sites.models import Role


class Command(DatabaseCommand):
    help = "Print an API token for a user, who is created if new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        add_site_option(parser, required=False)
        parser.add_argument("--role", choices=Role.values, help="default for a new member: viewer")
        parser.add_argument("--name", default=COMMAND_LINE, help="what the token is for")

    @transaction.atomic
    def run(self, **options: Any) -> None:
        if options["role"] and not options["site"]:
            raise InputError("--role needs --site")
        user = user_named(options["user"])
        if options["site"]:
            site = site_named(options["site"])
            if options["role"] or not site.memberships.filter(user=user).exists():
                grant(site, user, Role(options["role"] or Role.VIEWER), actor=COMMAND_LINE)
        self.stdout.write(create_token(user, options["name"], actor=COMMAND_LINE)[1])
