"""The environment variables that both the settings and the supervisor read."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    folder = Path(os.environ.get("DFLWEB_DATA_DIR") or platformdirs.user_data_dir("dflweb"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


def private_file(name: str) -> Path:
    """A file in the data folder that other users of the machine cannot read."""
    path = data_dir() / name
    if not path.exists():
        path.touch(mode=0o600)
    return path


def generated_secret_key() -> str:
    """The installation's key. Of several processes that start together, the first one's wins."""
    path = data_dir() / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
