"""A scaled-out installation as plain processes: what docker/compose.yaml runs, less the proxy."""

import os
import signal
import subprocess
from contextlib import suppress

import httpx

from tests.support.stack import Stack
from tests.support.waiting import free_port, wait_until


class Cluster(Stack):
    """``commands`` holds each process's ``dflweb`` arguments by name: web-1, web-2, jobs, ..."""

    def __init__(self, folder, webs=2, **settings):
        super().__init__(folder, **settings)
        self.ports = [self.port, *(free_port() for _ in range(webs - 1))]
        self.commands = {f"web-{n}": ["web", "--port", p] for n, p in enumerate(self.ports, 1)}
        self.commands |= {"jobs": ["worker", "jobs"], "quick": ["worker", "quick", "--beat"]}
        self.processes = {}

    def start(self, *names):
        """Start the named processes, or all, and wait until every web process answers."""
        for name in names or self.commands:
            with self.log.open("a") as log:
                self.processes[name] = subprocess.Popen(
                    self.command(*self.commands[name]),
                    env=self.env,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
        wait_until(lambda: all(map(self._answers, self.ports)), 180, "the web processes to start")
        return self

    def _answers(self, port):
        assert all(p.poll() is None for p in self.processes.values()), self.log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/healthz", verify=False).status_code == 200

    def kill(self, *names):
        """SIGKILL the named processes, or all."""
        for name in names or list(self.processes):
            process = self.processes.pop(name)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
