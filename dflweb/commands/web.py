"""``dflweb web``: the pages, the API and the sockets, without the workers."""

import argparse
import errno
import ipaddress
import os
import socket
import sys
from contextlib import suppress
from importlib import import_module

from dflweb import environment
from locator.engine.errors import InputError

from . import Parser

MAX_SOCKET_MESSAGE = 4096  # Clients have nothing to say on a socket.


def add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")


def allow_names_for(host: str) -> None:
    """A server on a network is reached by names that we cannot know, unless we are told one."""
    if not environment.public_url():
        try:
            local = ipaddress.ip_address(host).is_loopback
        except ValueError:
            local = host == "localhost"
        os.environ.setdefault("DFLWEB_ALLOWED_HOSTS", host if local else "*")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        reason = str(error)
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            reason = "the port is in use; choose another with --port"
        raise InputError(f"cannot listen on {host}:{port}: {reason}") from None


def main(argv: list[str]) -> None:
    parser = Parser(prog="dflweb web", description="Run one web process.")
    add_address(parser)
    parser.add_argument("--fd", type=int, help="listen on this inherited socket instead")
    parser.add_argument("--held", action="store_true", help="answer once standard input ends")
    options = parser.parse_args(argv)
    if options.fd is None:
        allow_names_for(options.host)
        listener = listen(options.host, options.port)
    else:
        listener = socket.socket(fileno=options.fd)
    if options.held:
        load_and_wait()
    run(listener)


def load_and_wait() -> None:
    with suppress(InputError):  # `prepare` is reporting the same bad setting.
        import_module("dflweb.asgi")
        import_module("dflweb.urls")
    sys.stdin.read()


def run(listener: socket.socket) -> None:
    import uvicorn  # Not at the top: `serve` imports this module, and runs no server itself.

    proxies = environment.trusted_proxies()
    config = uvicorn.Config(
        "dflweb.asgi:application",
        proxy_headers=bool(proxies),
        forwarded_allow_ips=proxies,
        lifespan="on",
        log_config=None,
        access_log=False,  # Sign-in and invitation links hold secrets.
        server_header=False,
        ws_max_size=MAX_SOCKET_MESSAGE,
        ws_per_message_deflate=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])
