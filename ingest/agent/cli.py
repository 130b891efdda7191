"""``dfl-gateway``: puts the agent's parts together."""

import argparse
import logging
import signal
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path

from platformdirs import user_data_path

from locator.engine.errors import InputError

from . import arguments as command_line
from . import probe, service
from .client import Client, Revoked, Unavailable
from .live import Capture, Decoding, Listener
from .ports import STDIN, Port, usb_ports
from .recorder import Recorder
from .replay import replay
from .sender import Sender
from .spool import Counts, Spool
from .status import Heartbeats, Status

log = logging.getLogger("ingest.agent")

FIRST_ANSWER_SECONDS = 2.0  # The wait for a fresh layout, before the cached one is used.


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    log.setLevel(logging.INFO)
    try:
        sys.exit(_dispatch(command_line.parse(argv), argv))
    except (InputError, OSError, sqlite3.Error) as error:
        cause = f"the spool failed: {error}" if isinstance(error, sqlite3.Error) else error
        print(f"dfl-gateway: {cause}", file=sys.stderr)
        sys.exit(service.EXIT_REVOKED if isinstance(error, Revoked) else 1)
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: argparse.Namespace, argv: list[str]) -> int:
    if arguments.list_ports:
        print("\n".join(probe.describe_ports()) or "No USB serial port is plugged in.")
        return 0
    if arguments.probe:
        return _probe(arguments)
    source, decoding = command_line.sources(arguments)
    if not arguments.server:
        raise InputError("give the dashboard's address with --server")
    if arguments.print_service or arguments.install_service:
        if isinstance(source, Path) or source[0].name == STDIN:
            raise InputError("a service reads a port, not a file or standard input")
        _make_service(arguments, argv, decoding)
        return 0
    client = Client(arguments.server, command_line.token(arguments))
    folder = arguments.spool or user_data_path("dfl-gateway") / client.fingerprint
    with closing(Spool(folder, arguments.spool_size * 10**6)) as spool:
        try:
            return _run(arguments, source, decoding, client, spool)
        except Revoked as error:
            kept = f"; to send its {spool.counts.waiting} waiting frames, add --spool {folder}"
            advice = f"{error}. Create a new one on the dashboard"
            raise Revoked(advice + kept * bool(spool.counts.waiting)) from None


def _run(
    arguments: argparse.Namespace,
    source: Path | list[Port],
    decoding: Decoding,
    client: Client,
    spool: Spool,
) -> int:
    if arguments.retry_rejected:
        spool.retry_rejected()
    status, recorder = Status(decoding.format or ""), Recorder(spool)
    for number in (signal.SIGINT, signal.SIGTERM):
        # On a thread, because the signal may land while this one holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=status.stopping.set).start())
    sender = Sender(client, recorder, status, in_order=isinstance(source, Path))
    sender.start()
    try:
        if isinstance(source, Path):
            if _await_layout(sender, status):
                replay(source, arguments.speed, decoding, recorder, status)
        else:
            capture = arguments.capture and Capture(arguments.capture, len(source))
            listener = Listener(source, decoding, recorder, status, capture)
            if _await_layout(sender, status):
                listener.run()
        delivered, failure = _await_delivery(spool, status), status.failure
    finally:
        sender.finish()
    if failure:
        raise failure
    if not delivered:
        log.info("Stopped; %d frames wait in %s", spool.counts.waiting, spool.folder)
        return int(isinstance(source, Path))
    recorder.end_stream()
    if sender.rejected:
        raise InputError(f"the server refused {sender.rejected} frames: {sender.refusal}")
    log.info("The server has every frame")
    return 0


def _await_layout(sender: Sender, status: Status) -> bool:
    """False if the agent was stopped first."""
    sender.tried.wait(FIRST_ANSWER_SECONDS)
    while not (status.layout and status.layout.nodes):
        if status.stopping.wait(0.05):
            return False
    return True


def _await_delivery(spool: Spool, status: Status) -> bool:
    """False if the agent was stopped first."""
    with spool.changed:
        while spool.counts.waiting and not status.stopping.is_set():
            spool.changed.wait(0.1)
    return not status.stopping.is_set()


def _probe(arguments: argparse.Namespace) -> int:
    names = arguments.sources or [port.device for port in usb_ports()]
    if not names:
        raise InputError("no USB serial port is plugged in")
    bauds, recognised = [arguments.baud] if arguments.baud else probe.BAUDS, False
    for name in names:
        known, sentence = probe.probe(name, bauds, not arguments.lines_off)
        print(sentence, flush=True)
        recognised |= known
    return int(not recognised)


def _make_service(arguments: argparse.Namespace, argv: list[str], decoding: Decoding) -> None:
    name = arguments.service_name
    unit = service.unit(name, command_line.service_arguments(arguments, argv))
    if arguments.print_service:
        print(unit, end="")
        return
    # A wrong address, token or option is reported now, while somebody is still watching.
    token = command_line.token(arguments)
    report = Heartbeats(Status(decoding.format or "")).report(Counts(), clock_offset=0.0)
    try:
        answer = Client(arguments.server, token).heartbeat(report)
    except Unavailable as error:
        raise InputError(f"cannot reach {arguments.server}: {error}") from None
    if answer.body["nodes"]:
        decoding.open(answer.body["nodes"])
    service.install(name, unit, token)
    print(f"{name} is running, and will start at boot. Its log: journalctl -fu {name}")
