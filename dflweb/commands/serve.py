"""``dflweb serve``: migrate, then run a web process and both workers until Ctrl-C."""

import socket
import subprocess
import sys

from dflweb import environment
from dflweb.supervisor import Child, Supervisor

from . import Parser
from .web import add_address, allow_names_for, listen


def main(argv: list[str]) -> None:
    parser = Parser(prog="dflweb serve", description="Run everything.")
    add_address(parser)
    parser.add_argument("--demo", action="store_true", help="add a simulated site")
    options = parser.parse_args(argv)
    allow_names_for(options.host)
    # Listening from the start makes the printed link good at once, and outlasts a web restart.
    with environment.claim_data_dir(), listen(options.host, options.port) as listener:
        supervise(listener, options.demo)


def supervise(listener: socket.socket, demo: bool) -> None:
    prepare = ["prepare", "--url", address_of(listener), *(["--demo"] if demo else [])]
    supervisor = Supervisor()
    try:
        # The web process loads while the database is prepared, which halves the wait for the map.
        web = Child(["web", "--fd", str(listener.fileno()), "--held"], [listener.fileno()])
        hold = supervisor.start(web, stdin=subprocess.PIPE).stdin
        assert hold is not None
        if status := supervisor.finish(Child(prepare)):
            sys.exit(status)
        if not supervisor.stopping.is_set():
            hold.close()
            supervisor.start(Child(["worker", "quick", "--beat"]))
            supervisor.start(Child(["worker", "jobs"]))
            supervisor.keep_running()
    finally:
        supervisor.stop()


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
