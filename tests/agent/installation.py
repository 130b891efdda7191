"""A real dflweb web process with one calibrated site."""

import sqlite3
from contextlib import closing

from ingest.formats.folder import write_folder
from locator.engine import codec
from locator.engine.frames import concatenate
from locator.engine.simulator import survey
from tests.support.stack import Stack

SITE = "lab"


class Installation(Stack):
    def __init__(self, folder, scene):
        super().__init__(folder)
        write_folder(folder / "site", survey(scene, frames=12))
        self.run("import_site", folder / "site", "--site", SITE)
        self.site = self.api(self.run("create_token", "owner", "--site", SITE, "--role", "admin"))
        self.site.base_url = self.site.base_url.join(f"sites/{SITE}/")
        self.start()

    def start(self):
        return super().start(command="web")

    def gateway(self, name):
        """A new gateway's token."""
        return self.site.post("gateways/", json={"name": name}).raise_for_status().json()["token"]

    def frames(self):
        return self.site.get("state/").json()["frames"]

    def stored(self):
        """Every frame in the database, in the order of storing, and how many came late."""
        with closing(sqlite3.connect(self.folder / "data/db.sqlite3")) as db:
            blocks = db.execute("SELECT frames, late * count FROM locator_block ORDER BY number")
            frames, late = zip(*blocks, strict=True)
        return concatenate([codec.unpack(data) for data in frames]), sum(late)
