"""``dflweb serve``: migrate, then run a web process and both workers until Ctrl-C."""

import argparse
import socket
import sys

from dflweb.supervisor import Child, Supervisor
from locator.engine.errors import InputError

from .web import add_address, allow_names_for


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="dflweb serve", description="Run everything.")
    add_address(parser)
    parser.add_argument("--demo", action="store_true", help="add a simulated site")
    options = parser.parse_args(argv)
    allow_names_for(options.host)
    # Listening from the start makes the printed link good at once, and outlasts a web restart.
    listener = listen(options.host, options.port)
    prepare = ["prepare", "--url", address_of(listener), *(["--demo"] if options.demo else [])]
    supervisor = Supervisor()
    try:
        if status := supervisor.finish(Child(prepare)):
            sys.exit(status)
        if not supervisor.stopping.is_set():
            supervisor.start(Child(["web", "--fd", str(listener.fileno())], [listener.fileno()]))
            supervisor.start(Child(["worker", "quick", "--beat"]))
            supervisor.start(Child(["worker", "jobs"]))
            supervisor.keep_running()
    finally:
        supervisor.stop()


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}") from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
