"""The command line of ``dfl-gateway``."""

import argparse
import math
import os
from collections.abc import Callable
from configparser import ConfigParser
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ingest.formats.streams import BAUD_RATES, FORMATS
from ingest.formats.tinyos import FORWARDER_GREETING
from locator.engine.errors import InputError

from .live import Decoding
from .ports import STDIN, Port
from .spool import DEFAULT_CAP
from .status import version

TOKEN_VARIABLE = "DFL_GATEWAY_TOKEN"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # A token that was put on the command line by mistake is not repeated into a log.
        shown = message.partition("=")[0].split()[:3] if "unrecognized" in message else [message]
        raise InputError(f"{' '.join(shown)} (see --help)")


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="dfl-gateway",
        description="Deliver a base station's frames to a dflweb server.",
        epilog=f"The gateway's token is read from the variable {TOKEN_VARIABLE}.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a serial device, 'auto' for the only USB one, a pyserial URL, '-', or a file to "
        "replay; for espcsi, NODE=SOURCE for each receiver",
    )
    add("--server", metavar="URL", help="the dashboard's address")
    add("--format", type=str.lower, choices=FORMATS, help="what the source speaks")
    add("--channels", type=channel_list, metavar="15,20,26", help="the hop list; else learnt")
    add("--option", action="append", default=[], metavar="NAME=VALUE", help="one of the format's")
    add("--mac", action="append", default=[], metavar="NODE=MAC", help="espcsi: a sender's address")
    add("--baud", type=positive_integer, help="default: the format's usual rate")
    add("--lines-off", action="store_true", help="keep DTR and RTS off, as some ESP32 boards need")
    add("--speed", type=_speed, default=1.0, metavar="X", help="of a replay; 0 is flat out")
    add("--spool", type=Path, metavar="DIR", help="where frames wait; default: a user data folder")
    add(
        "--spool-size",
        type=positive_integer,
        default=DEFAULT_CAP // 10**6,
        metavar="MB",
        help="past this the oldest frames go (default: %(default)s)",
    )
    add("--retry-rejected", action="store_true", help="send again what the server once refused")
    add("--capture", type=Path, metavar="FILE", help="also append the port's raw bytes to a file")
    add("--token-file", type=Path, metavar="FILE", help="read the token from a file")
    add("--service-name", default="dfl-gateway", metavar="NAME", help="for a second service")
    add("--version", action="version", version=version())

    add = (
        parser.add_argument_group("instead of running").add_mutually_exclusive_group().add_argument
    )
    add("--list-ports", action="store_true", help="list the USB serial ports")
    add("--probe", action="store_true", help="say what SOURCE, or each USB port, seems to speak")
    add("--print-service", action="store_true", help="print a systemd unit for this command")
    add("--install-service", action="store_true", help="install and start that unit")
    return parser.parse_intermixed_args(argv)


def token(arguments: argparse.Namespace) -> str:
    file = arguments.token_file
    found = (file.read_text(errors="replace") if file else os.getenv(TOKEN_VARIABLE, "")).strip()
    if not found:
        raise InputError(f"put the gateway's token in {file or TOKEN_VARIABLE}")
    return found


def sources(arguments: argparse.Namespace) -> tuple[Path | list[Port], Decoding]:
    """A file to replay or the ports to read, and how to decode them."""
    names, format = arguments.sources, arguments.format
    if not names:
        raise InputError("name a SOURCE: a serial device, 'auto', a URL, '-' or a file")
    options = _options(arguments.option)
    if arguments.mac:
        options["macs"] = {mac: node for node, mac in _pairs(arguments.mac)}
    if format == "espcsi":
        shape = "NODE=PORT, because espcsi lines do not name their receiver"
        receivers, names = zip(*_pairs(names, shape), strict=True)
        options["receivers"] = receivers
    elif len(names) > 1:
        raise InputError("only espcsi reads several ports; run an agent for each base station")
    decoding = Decoding(format, arguments.channels, options)

    if len(names) == 1 and names[0] != STDIN and Path(names[0]).is_file():
        return Path(names[0]), decoding
    for name in names:
        _check_port(name)
    if not format:
        raise InputError("say what the port speaks with --format; --probe can tell you")
    baud = arguments.baud or BAUD_RATES[format]
    greeting = FORWARDER_GREETING if options.get("forwarder") else b""
    return [Port(name, baud, not arguments.lines_off, greeting) for name in names], decoding


def service_arguments(arguments: argparse.Namespace, argv: list[str]) -> list[str]:
    """The command line without what the unit provides, or what only asks for the unit."""
    if arguments.spool or arguments.capture:
        raise InputError("a service keeps its own spool and no capture: omit --spool and --capture")
    parser = _Parser(allow_abbrev=False)
    parser.add_argument("--token-file")
    parser.add_argument("--service-name")
    parser.add_argument("--print-service", "--install-service", action="store_true")
    return parser.parse_known_args(argv)[1]


def channel_list(text: str) -> tuple[int, ...]:
    with suppress(ValueError):
        return tuple(int(word) for word in text.replace(",", " ").split()) or (int(text),)
    raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers such as 15,20,26")


def positive_integer(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _speed(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up")


def _check_port(name: str) -> None:
    """A device may come later, but a mistyped file's name would be waited for in vain."""
    path = Path(name)
    if path.is_fifo():
        raise InputError(f"{name} is a pipe: give '-' as the source, and redirect it with '<'")
    if path.is_dir() or (path.is_file() and name != STDIN):
        raise InputError(f"{name} is not a port, and only a single file can be replayed")
    like_a_file = path.suffix and not name.startswith("/dev/") and "://" not in name
    if like_a_file and not path.exists():
        raise InputError(f"{name}: no such file")


def _pairs(words: list[str], shape: str = "NAME=VALUE") -> list[tuple[str, str]]:
    for word in words:
        if "=" not in word[1:-1]:
            raise InputError(f"{word!r} should look like {shape}")
    return [word.partition("=")[::2] for word in words]


def _options(words: list[str]) -> dict[str, Any]:
    """A format's options are whole numbers, but for these."""
    kinds: dict[str, Callable[[str], Any]] = {
        "receiver": str,
        "variant": str.lower,
        "period": float,
        "forwarder": lambda text: ConfigParser.BOOLEAN_STATES[text.lower()],
    }
    options = {}
    for name, text in _pairs(words):
        name = name.lower().replace("-", "_")
        try:
            options[name] = kinds.get(name, partial(int, base=0))(text)
        except (ValueError, KeyError):
            raise InputError(f"{text!r} is not a value for the option {name}") from None
    return options
