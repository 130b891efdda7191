"""Real PostgreSQL and Redis servers of a test's own, on free loopback ports.

with Postgres() as postgres, Redis() as redis:
    Stack(folder, DATABASE_URL=postgres.url, REDIS_URL=redis.url)
"""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from tests.support.needs import program
from tests.support.waiting import free_port, is_listening, wait_until


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    """A process with a folder and a port, which it keeps when it is killed and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self, parent=None):
        # Not pytest's folder: a server that runs as another user could not enter that.
        self.folder = Path(tempfile.mkdtemp(prefix="dflweb-server-", dir=parent))
        self.port, self.process, self.options = free_port(), None, {"cwd": self.folder}
        self.log = Path(tempfile.mkstemp(prefix="dflweb-server-", suffix=".log")[1])

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        if self.process:
            self.process.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
        self.kill()
        shutil.rmtree(self.folder)
        self.log.unlink()

    def command(self):
        raise NotImplementedError

    def is_ready(self):
        return is_listening(self.port)

    def start(self):
        with self.log.open("a") as log:
            command = [*map(str, self.command())]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self.options)

        def ready():
            assert self.process.poll() is None, self.log.read_text()
            return self.is_ready()

        wait_until(ready, 120, f"{type(self).__name__} to start")
        return self

    def kill(self):
        """SIGKILL the server and all its children."""
        if self.process and self.process.poll() is None:
            leader = psutil.Process(self.process.pid)
            leader.suspend()  # So that it starts no child meanwhile.
            family = [leader, *leader.children(recursive=True)]
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            self.process.wait()
            wait_until(lambda: all(map(is_gone, family)))
        self.process = None


class Redis(Server):
    """Keeps nothing on disk, as in docker/compose.yaml."""

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", self.port]
        return [program("redis-server", "valkey-server"), *address, "--save", ""]


class Postgres(Server):
    """With PostgreSQL's default settings, so a commit waits for the disk."""

    stop_signal = signal.SIGQUIT

    def __init__(self, parent=None):
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(program("initdb", also_in=installed)).resolve().parent
        super().__init__(parent)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.url = self._url_of("postgres")
        initdb = [self.programs / "initdb", "--pgdata=data", "--username=dflweb", "--auth=trust"]
        initdb += ["--encoding=UTF8", "--no-locale", "--no-sync"]
        done = subprocess.run(initdb, capture_output=True, text=True, **self.options)
        assert done.returncode == 0, done.stderr

    def _url_of(self, database):
        return f"postgres://dflweb@127.0.0.1:{self.port}/{database}"

    def command(self):
        address = ["-h", "127.0.0.1", "-p", self.port, "-k", ""]
        return [self.programs / "postgres", "-D", "data", *address]

    def is_ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url, connect_timeout=5):
            return True

    def new_database(self, name):
        """The URL of another, empty database."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}"')
        return self._url_of(name)
