"""Runs the agent under systemd: at boot, and again after a crash."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from locator.engine.errors import InputError

EXIT_REVOKED = 77  # EX_NOPERM: starting again will not help.
UNITS, TOKENS = Path("/etc/systemd/system"), Path("/etc/dfl-gateway")

_UNIT = """\
[Unit]
Description=dflweb gateway agent
# It does not wait for the network: frames are spooled until the server can be reached.
StartLimitIntervalSec=0

[Service]
ExecStart={command} --token-file %d/token --spool %S/{name}
LoadCredential=token:{token_file}
StateDirectory={name}
StateDirectoryMode=0700
Environment=OPENBLAS_NUM_THREADS=1
Restart=always
RestartSec=3
RestartPreventExitStatus={revoked}
{user}
SupplementaryGroups=dialout
NoNewPrivileges=yes
PrivateTmp=yes
ProtectHome=read-only
ProtectSystem=strict

[Install]
WantedBy=multi-user.target
"""


def unit(name: str, arguments: Sequence[str]) -> str:
    """A unit that runs this installation of the agent with these arguments."""
    if not re.fullmatch(r"\w[\w-]{0,60}", name, re.ASCII):
        raise InputError("a service's name is made of letters, digits and hyphens")
    # An installation in somebody's home may be readable by nobody else.
    owner = Path(sys.prefix).stat().st_uid
    return _UNIT.format(
        name=name,
        command=" ".join(map(_quote, [sys.executable, "-m", "ingest.agent", *arguments])),
        token_file=TOKENS / f"{name}.token",
        revoked=EXIT_REVOKED,
        user=f"User={owner}" if owner else "DynamicUser=yes",
    )


def install(name: str, text: str, token: str) -> None:
    """Write the unit and the token, replacing earlier ones, and start the service."""
    try:
        TOKENS.mkdir(mode=0o700, exist_ok=True)
        private = os.open(TOKENS / f"{name}.token", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with os.fdopen(private, "w") as file:
            file.write(token)
        (UNITS / f"{name}.service").write_text(text)
    except PermissionError:
        raise InputError("installing a service needs root: run this with sudo") from None
    for action in (["daemon-reload"], ["enable", name], ["restart", name]):
        if subprocess.run(["systemctl", *action]).returncode:
            raise InputError(f"'systemctl {' '.join(action)}' failed")


def _quote(word: str) -> str:
    """One argument, safe from systemd's splitting and its two kinds of expansion."""
    for special, escaped in {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%", "$": "$$"}.items():
        word = word.replace(special, escaped)
    return word if re.fullmatch(r"[\w/.,:=-]+", word) else f'"{word}"'
