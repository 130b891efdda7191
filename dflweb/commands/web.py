"""``dflweb web``: the pages, the API and the sockets, without the workers."""

import argparse
import ipaddress
import os
import socket

import uvicorn

MAX_SOCKET_MESSAGE = 4096  # Clients have nothing to say on a socket.


def add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
    parser.add_argument("--port", type=int, default=8000)


def allow_names_for(host: str) -> None:
    """A server on a network is reached by names that we cannot know, unless we are told one."""
    if not os.environ.get("DFLWEB_PUBLIC_URL"):
        try:
            local = ipaddress.ip_address(host).is_loopback
        except ValueError:
            local = host == "localhost"
        os.environ.setdefault("DFLWEB_ALLOWED_HOSTS", host if local else "*")


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="dflweb web", description="Run one web process.")
    add_address(parser)
    parser.add_argument("--fd", type=int, help="listen on this inherited socket instead")
    options = parser.parse_args(argv)
    allow_names_for(options.host)
    config = uvicorn.Config(
        "dflweb.asgi:application",
        host=options.host,
        port=options.port,
        lifespan="on",
        log_config=None,
        access_log=False,  # Sign-in and invitation links hold secrets.
        server_header=False,
        ws_max_size=MAX_SOCKET_MESSAGE,
        ws_per_message_deflate=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    inherited = None if options.fd is None else [socket.socket(fileno=options.fd)]
    uvicorn.Server(config).run(inherited)
