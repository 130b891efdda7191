"""A real dflweb web process with one calibrated site, set up by its public commands."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import httpx

from ingest.formats.folder import write_folder
from locator.engine import codec
from locator.engine.frames import concatenate
from locator.engine.simulator import survey
from tests.support.radios import ROOT, wait_until

SITE = "lab"


class Installation:
    def __init__(self, folder, scene):
        self.folder = folder
        own = {name: value for name, value in os.environ.items() if not name.startswith("DFLWEB_")}
        self._environment = own | {"DFLWEB_DATA_DIR": str(folder / "data")}
        self._environment.pop("DJANGO_SETTINGS_MODULE", None)
        write_folder(folder / "site", survey(scene, frames=12))
        self._run("import_site", folder / "site", "--site", SITE)
        token = self._run("create_token", "owner", "--site", SITE, "--role", "admin")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(
            base_url=f"{self.url}/api/v1/sites/{SITE}/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
        )
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()
        self.api.close()

    def start(self):
        command = [sys.executable, ROOT / "manage.py", "web", "--port", str(self.port)]
        self._process = subprocess.Popen(command, env=self._environment)
        wait_until(self._answers, what="the server does not start")

    def kill(self):
        self._process.kill()
        self._process.wait()

    def gateway(self, name):
        """A new gateway's token."""
        return self.api.post("gateways/", json={"name": name}).raise_for_status().json()["token"]

    def frames(self):
        return self.api.get("state/").json()["frames"]

    def stored(self):
        """Every frame in the database, in the order of storing, and how many came late."""
        with closing(sqlite3.connect(self.folder / "data/db.sqlite3")) as db:
            blocks = db.execute("SELECT frames, late * count FROM locator_block ORDER BY number")
            frames, late = zip(*blocks, strict=True)
        return concatenate([codec.unpack(data) for data in frames]), sum(late)

    def _answers(self):
        assert self._process.poll() is None, "the server has ended"
        with suppress(httpx.TransportError):
            return self.api.get("state/").is_success

    def _run(self, *arguments):
        command = [sys.executable, ROOT / "manage.py", *arguments]
        return subprocess.check_output(command, env=self._environment, text=True).strip()
