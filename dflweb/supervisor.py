"""Keeps child processes running, and ends them when this process ends."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

STOP_WITHIN = 3.0  # Seconds. A job that is cut short runs again from its row.
RESTART_AFTER = 1.0
LIFELINE = "DFLWEB_LIFELINE_FD"
FROM_TERMINAL = (signal.SIGINT, signal.SIGHUP)


@dataclass
class Child:
    """A ``dflweb`` command."""

    arguments: Sequence[str]
    inherits: Sequence[int] = ()
    process: subprocess.Popen | None = None
    started: float = 0.0


class Supervisor:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._children: list[Child] = []
        # Nothing is ever written: the children see this pipe close, even if we are killed.
        self._lifeline, self._held_end = os.pipe()
        for number in (signal.SIGTERM, *FROM_TERMINAL):
            signal.signal(number, lambda *_: self.stopping.set())

    def start(self, child: Child, stdin: int = subprocess.DEVNULL) -> subprocess.Popen:
        if child not in self._children:
            self._children.append(child)
        child.started = time.monotonic()
        # A terminal signals the whole group. Children inherit this mask, and hear only from us.
        signal.pthread_sigmask(signal.SIG_BLOCK, FROM_TERMINAL)
        try:
            child.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "dflweb", *child.arguments],
                stdin=stdin,
                pass_fds=[self._lifeline, *child.inherits],
                env=os.environ | {LIFELINE: str(self._lifeline)},
            )
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, FROM_TERMINAL)
        return child.process

    def finish(self, child: Child) -> int | None:
        """Run a command once. Its exit status, or None if we were told to stop meanwhile."""
        process = self.start(child)
        while not self.stopping.wait(0.02):
            if process.poll() is not None:
                self._children.remove(child)
                return process.returncode
        return None

    def keep_running(self) -> None:
        while not self.stopping.wait(0.25):
            for child in self._children:
                status = child.process.poll() if child.process else None
                if status is not None and time.monotonic() - child.started > RESTART_AFTER:
                    name = " ".join(takewhile(str.isalpha, child.arguments))
                    with suppress(OSError):  # The log's disk may be the full one.
                        print(f"dflweb: {name} ended ({status}); restarting it", file=sys.stderr)
                    self.start(child)

    def stop(self) -> None:
        processes = [child.process for child in self._children if child.process]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + STOP_WITHIN
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            process.kill()
            process.wait()


def end_with_supervisor() -> None:
    """In a supervised child: exit as soon as the supervisor is gone."""
    if descriptor := os.environ.pop(LIFELINE, None):

        def wait() -> None:
            os.read(int(descriptor), 1)
            os._exit(1)

        threading.Thread(target=wait, name="lifeline", daemon=True).start()
