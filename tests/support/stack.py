"""A real installation: ``dflweb serve`` and the other commands as processes."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import httpx
import psutil

from tests.support.waiting import free_port, wait_until


class Stack:
    """``settings`` are DFLWEB_* variables without the prefix, such as ``REDIS_URL``."""

    def __init__(self, folder, **settings):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / "server.log"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("DJANGO_", "DFLWEB_"))}
        settings = {"DATA_DIR": folder / "data", **settings}
        self.env |= {f"DFLWEB_{name}": str(value) for name, value in settings.items()}
        self.process = None
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def command(self, *arguments):
        return [sys.executable, "-m", "dflweb", *map(str, arguments)]

    def run(self, *arguments):
        """A command's standard output."""
        done = subprocess.run(
            self.command(*arguments), env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def python(self, code):
        """What some code prints when run against this installation's database."""
        return self.run("shell", "--no-imports", "-c", code)

    def start(self, *options, command="serve"):
        """Start ``serve``, or just ``web`` where a test needs no worker."""
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command(command, "--port", self.port, *options),
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(self._healthy, 180, "the server to start")
        return self

    def _healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", verify=False).status_code == 200

    def child(self, *words):
        """The supervised process with these words in its command, such as "worker", "jobs"."""
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if set(words) <= set(child.cmdline()))

    def kill(self):
        """SIGKILL everything."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def welcome_link(self):
        return re.findall(r"http\S+/welcome/\S+", self.log.read_text())[-1]

    def api(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60)

    def socket_url(self, slug):
        return f"ws://127.0.0.1:{self.port}/ws/sites/{slug}/"
