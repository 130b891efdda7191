import os
import socket
import time
from contextlib import suppress
from random import SystemRandom

# A port is chosen some time before its server starts, and again lies idle while that is killed.
# So these are below the range that the system hands out, and no two test processes share one.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PORTS = list(range(20_000 + _WORKER, 32_768, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))))
SystemRandom().shuffle(_PORTS)


def wait_until(condition, timeout=60, what=None):
    """Poll until ``condition()`` is true, and return it."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what or condition}"
        time.sleep(0.1)
    return value


def free_port():
    while True:
        port = _PORTS.pop()
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
