"""A base station on a pseudo-terminal, and real ``dfl-gateway`` processes.

with Radios(tmp_path, server_url, gateway_token) as radios:
    radios.write((datasets / "outdoor/s-12-9.csv").read_bytes())
    radios.play(recording, rate=10)
"""

import os
import select
import subprocess
import sys
import tempfile
import time
import tty
from pathlib import Path

from ingest.formats.encoders import encode
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]


class Terminal:
    """A serial port under a name that outlives unplugging, like those in /dev/serial."""

    def __init__(self, path):
        self.path = Path(path)
        self.plug()

    def plug(self):
        self._station, self._device = os.openpty()
        tty.setraw(self._device)
        os.set_blocking(self._station, False)
        self.path.symlink_to(os.ttyname(self._device))

    def unplug(self):
        if self.path.is_symlink():
            self.path.unlink()
            os.close(self._station)
            os.close(self._device)

    def write(self, data):
        """Returns when all is written; a reader must keep up, since the buffer is small."""
        data = memoryview(data)
        while data:
            assert select.select([], [self._station], [], 60)[1], "nobody reads the port"
            data = data[os.write(self._station, data[:4096]) :]

    def wait_until_read(self):
        wait_until(lambda: not select.select([self._device], [], [], 0)[0], what="a reader")


class Agent:
    """A ``dfl-gateway`` process."""

    def __init__(self, *arguments, server, token, env=None, stdin=subprocess.DEVNULL, quiet=False):
        self._quiet = quiet
        self.command = [sys.executable, "-m", "ingest.agent", *map(str, arguments)]
        self.command += ["--server", server]
        self._options = {
            "env": os.environ | {"DFL_GATEWAY_TOKEN": token} | (env or {}),
            "stdin": stdin,
            "cwd": ROOT,
        }
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115 (closed by close())
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    @property
    def log(self):
        return os.pread(self._log.fileno(), 1 << 20, 0).decode()

    def start(self):
        self.process = subprocess.Popen(self.command, stderr=self._log, **self._options)

    def wait_for(self, words, times=1):
        wait_until(lambda: self.log.count(words) >= times, what=repr(words))

    def wait(self):
        """The exit status."""
        return self.process.wait(90)

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        if not self._quiet:
            print(self.log, file=sys.stderr)  # pytest shows it when a test fails.
        self._log.close()


class Radios:
    """An agent that reads ``format`` from a terminal; ready when the constructor returns."""

    def __init__(self, folder, server, token, format="rows", arguments=()):
        folder = Path(tempfile.mkdtemp(dir=folder))
        self.format = format
        self.terminal = Terminal(folder / "port")
        options = ["--format", format, "--spool", folder / "spool", *arguments]
        self.agent = Agent(self.terminal.path, *options, server=server, token=token)
        try:
            self.agent.wait_for(": open")
            self.agent.wait_for(" nodes")
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def write(self, data):
        """Bytes in one burst. The pipeline still sees the pace that they were recorded at."""
        self.terminal.write(data)

    def play(self, recording, rate=None):
        """A recording in this format, at ``rate`` frames a second or else in one burst."""
        data = encode(self.format, recording)
        size = -(-len(data) // len(recording)) if rate else len(data)
        for start in range(0, len(data), size):
            self.write(data[start : start + size])
            time.sleep(1 / rate if rate else 0)

    def close(self):
        self.agent.close()
        self.terminal.unplug()
