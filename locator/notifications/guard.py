"""Keeping channels away from the server's own and private networks.

The check is on each ``connect``, through the interpreter's audit events. It therefore sees the
address that is really used, whichever library, redirect or DNS answer chose it.
"""

import socket
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import psutil
from django.conf import settings

Address = IPv4Address | IPv6Address

NAT64 = ip_network("64:ff9b::/96")
AZURE_PLATFORM = ip_address("168.63.129.16")  # Public by its number, private by its use.
REFUSAL = (
    "{} is on the server's own or a private network; the server's operator can allow it "
    "in DFLWEB_ALLOW_PRIVATE_DESTINATIONS"
)


class PrivateDestination(PermissionError):
    """An ``OSError``, so that a library goes on to a name's other addresses."""


def is_public(address: Address) -> bool:
    """Whether an address is on the internet, and so is any IPv4 address that it stands for."""
    if isinstance(address, IPv6Address):
        if address in NAT64:
            return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        if address.is_site_local:
            return False
    special = address.is_multicast or address.is_reserved or address == AZURE_PLATFORM
    return address.is_global and not special


def is_allowed(
    address: Address, name: str, listed: Collection[str], own: Collection[Address]
) -> bool:
    """``name`` is the host name that led to the address; ``listed`` has names and CIDR ranges."""
    address = getattr(address, "ipv4_mapped", None) or address
    for entry in (entry.strip().lower() for entry in listed):
        try:
            if address in ip_network(entry, strict=False):
                return True
        except ValueError:
            if name and entry.rstrip(".") == name.lower().rstrip("."):
                return True
    return is_public(address) and address not in own


def refusal_for(host: str) -> str | None:
    """Why a host will be refused, where that is plain without looking it up."""
    try:
        address = ip_address("127.0.0.1" if host.lower() == "localhost" else host.strip("[]"))
    except ValueError:
        return None
    return None if _permits(address, host) else REFUSAL.format(host)


def _permits(address: Address, name: str) -> bool:
    own = [
        ip_address(entry.address.partition("%")[0])
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family in (socket.AF_INET, socket.AF_INET6)
    ]
    return is_allowed(address, name, settings.ALLOW_PRIVATE_DESTINATIONS, own)


@dataclass
class Guard:
    """``refusal`` says why, if no connection was let through; ``expired`` that time ran out."""

    refusal: str = ""
    expired: bool = False
    _name: str = ""
    _sockets: list[socket.socket] = field(default_factory=list)

    def look_up(self, host: str | bytes | None) -> None:
        self._name = host.decode() if isinstance(host, bytes) else host or ""

    def connect(self, connection: socket.socket, to: Any) -> None:
        if self.expired:
            raise TimeoutError
        try:
            permitted = _permits(ip_address(to[0]), self._name)
        except ValueError:  # A local socket's path, or a name that was not looked up first.
            permitted = False
        self.refusal = "" if permitted else REFUSAL.format("The receiver")
        if not permitted:
            raise PrivateDestination(self.refusal)
        self._sockets.append(connection.dup())  # TLS takes the original's descriptor away.

    def expire(self) -> None:
        """A time-out on each read would let a receiver that drips bytes go on for ever."""
        self.expired = True
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        for connection in self._sockets:
            connection.close()


_current: ContextVar[Guard | None] = ContextVar("guard", default=None)


@contextmanager
def guarded(seconds: float) -> Iterator[Guard]:
    """Check the block's connections, and cut them if it lasts longer. Use no database in it."""
    _install()
    guard = Guard()
    timer = threading.Timer(seconds, guard.expire)
    timer.daemon = True
    timer.start()
    token = _current.set(guard)
    try:
        yield guard
    finally:
        _current.reset(token)
        timer.cancel()
        timer.join()
        guard.close()


@cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.connect" and (guard := _current.get()):
        guard.connect(*arguments)
    elif event == "socket.getaddrinfo" and (guard := _current.get()):
        guard.look_up(arguments[0])
