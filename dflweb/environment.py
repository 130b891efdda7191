"""Reading ``DFLWEB_*`` variables. A bad one is an ``InputError`` that names it, never its value."""

import fcntl
import ipaddress
import os
import secrets
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import SplitResult, urlsplit

import platformdirs

from locator.engine.errors import InputError

PREFIX = "DFLWEB_"
known_names: set[str] = set()


def bad(name: str, problem: str) -> InputError:
    return InputError(f"{PREFIX}{name} {problem}")


def text(name: str, default: str = "") -> str:
    """The variable, or the content of the file that ``NAME_FILE`` names. Empty means unset."""
    known_names.update((PREFIX + name, f"{PREFIX}{name}_FILE"))
    if file := os.environ.get(f"{PREFIX}{name}_FILE"):
        try:
            return Path(file).read_text().strip() or default
        except (OSError, UnicodeError) as error:
            raise bad(f"{name}_FILE", f"cannot be read: {error}") from None
    return os.environ.get(PREFIX + name, "").strip() or default


def words(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def count(name: str, default: int) -> int:
    with suppress(ValueError):
        if (number := int(text(name, str(default)))) > 0:
            return number
    raise bad(name, "must be a whole number above 0")


def choice(name: str, choices: Sequence[str], default: str) -> str:
    if (chosen := text(name, default).lower()) not in choices:
        raise bad(name, f"must be one of {', '.join(choices)}")
    return chosen


def url(name: str, schemes: Sequence[str], example: str) -> SplitResult | None:
    if not (value := text(name)):
        return None
    with suppress(ValueError):
        parts = urlsplit(value)
        if parts.scheme in schemes and "://" in value and parts.port != 0 and not parts.fragment:
            return parts
    raise bad(name, f"must look like {example}, with any of :/?#@ in a password percent-encoded")


def public_url() -> str:
    """The address as a browser spells it in an Origin header; empty if none is set."""
    example = "https://dfl.example.org"
    if (parts := url("PUBLIC_URL", ("http", "https"), example)) is None:
        return ""
    if not parts.hostname or parts.path.strip("/") or parts.query or "@" in parts.netloc:
        raise bad("PUBLIC_URL", f"must be a scheme and a host with no path, such as {example}")
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}"


def redis_url() -> str:
    parts = url("REDIS_URL", ("redis", "rediss"), "redis://:password@host:6379/0")
    if parts and not (parts.hostname and (parts.path.strip("/") or "0").isdecimal()):
        raise bad("REDIS_URL", "needs a host, and after it nothing or a database number")
    return parts.geturl() if parts else ""


def trusted_proxies() -> list[str]:
    """Whose X-Forwarded-For and -Proto are believed. Only a public URL suggests any proxy."""
    proxies = words("TRUSTED_PROXIES", "127.0.0.1,::1" if public_url() else "")
    try:
        return proxies if proxies == ["*"] else [str(ipaddress.ip_network(p)) for p in proxies]
    except ValueError:
        raise bad("TRUSTED_PROXIES", "must list addresses or networks, or be *") from None


def data_dir() -> Path:
    folder = Path(text("DATA_DIR") or platformdirs.user_data_dir("dflweb")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise bad("DATA_DIR", f"cannot be used as a folder: {error}") from None
    if not os.access(folder, os.W_OK):
        raise bad("DATA_DIR", f"names {folder}, where this user cannot write")
    return folder.resolve()


def private_file(name: str) -> Path:
    """A file in the data folder that other users of the machine cannot read."""
    path = data_dir() / name
    if not path.exists():
        path.touch(mode=0o600)
    return path


def claim_data_dir() -> IO[str]:
    """Keep out other servers and restores until the returned file is closed or we are killed."""
    claim = private_file("serve.lock").open()
    try:
        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        claim.close()
        raise InputError(
            f"a dflweb server or restore is already running in {data_dir()}; "
            "stop it, or set DFLWEB_DATA_DIR to another folder"
        ) from None
    return claim


def generated_secret_key() -> str:
    """The installation's key. Of several processes that start together, the first one's wins."""
    path = data_dir() / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def replace_secret_key(key: str) -> None:
    draft = private_file("secret_key.new")
    with draft.open("w") as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(data_dir() / "secret_key")
