"""The shell commands that start a gateway."""

import shlex
from dataclasses import dataclass

from ingest.formats.streams import FORMATS

RADIOS = {
    "multispin": "CC2530 or CC2531 with multi-Spin",
    "tinyos": "TelosB or Tmote Sky with TinyOS",
    "xandem": "Xandem",
    "espcsi": "ESP32 with esp-csi",
    "rows": "A line of text for each report",
    "csv": "A line of text for each reading",
    "links": "A line of text for each round",
}


@dataclass(frozen=True, slots=True)
class Command:
    """``install`` fetches the agent and makes it a service; ``run`` needs it to be there."""

    format: str
    radios: str
    install: str
    run: str


def commands(server: str, token: str, nodes: tuple[str, ...]) -> list[Command]:
    """One for each format. Node ids are users' text: each is quoted, and none becomes an option."""
    secret = f"DFL_GATEWAY_TOKEN={shlex.quote(token)}"
    fetch = shlex.join(["curl", "-fsS", f"{server}/gateway/install.sh"])
    receivers = ["NODE" if node.startswith("-") else node for node in nodes or ["NODE"]]
    ports = [f"{node}=/dev/ttyUSB{number}" for number, node in enumerate(receivers)]
    made = []
    for format in dict.fromkeys([*RADIOS, *FORMATS]):
        sources = ports if format == "espcsi" else ["auto"]
        arguments = shlex.join([*sources, "--server", server, "--format", format])
        install = f"{fetch} | {secret} sh -s -- {arguments}"
        run = f"{secret} dfl-gateway {arguments}"
        made.append(Command(format, RADIOS.get(format, format), install, run))
    return made
