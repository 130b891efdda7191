from argparse import ArgumentParser
from typing import Any

from ingest.gateways.services import create_gateway
from sites.audit import COMMAND_LINE
from sites.management.base import DatabaseCommand, add_site_option, site_named


class Command(DatabaseCommand):
    help = "Add a gateway to a site and print its token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        add_site_option(parser)

    def run(self, **options: Any) -> None:
        _, token = create_gateway(site_named(options["site"]), options["name"], actor=COMMAND_LINE)
        self.stdout.write(token)
