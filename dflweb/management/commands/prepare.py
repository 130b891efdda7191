from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from redis import Redis, RedisError

from ingest.demo.services import demo_site
from sites.accounts import welcome
from sites.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Check the settings, migrate the database, and print the way in."
    requires_system_checks = ["dflweb"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a simulated site")
        parser.add_argument("--url", default="http://127.0.0.1:8000", help="without a public URL")

    def run(self, **options: Any) -> None:
        url = settings.PUBLIC_URL or options["url"]
        link = welcome.start_up_link(demo_site() if options["demo"] else None)
        self.stderr.write(f"dflweb is at {url}/ with its data in {settings.DATA_DIR}", str)
        if link:
            self.stdout.write(f"Open this link, which works once: {url}{link}")
        if welcome.real_accounts().exists() and not welcome.has_owner():
            self.stderr.write("To sign in as the owner: dflweb sign_in_link NAME --owner", str)
        if settings.REDIS_URL:
            try:
                Redis.from_url(settings.REDIS_URL, socket_timeout=2, retry=None).ping()
            except RedisError as error:
                self.stderr.write(f"DFLWEB_REDIS_URL fails, so jobs will wait: {error}", str)
