"""Logging to standard error, as text or JSON lines, with secrets taken out."""

import json
import logging
import re
import time
import warnings
from datetime import UTC, datetime
from typing import Any

HIDDEN = "[hidden]"
SECRETS = re.compile(
    r"""
      (?P<link> /(?:welcome|invitation|reset)/ ) [^\s'"]+
    | (?P<address> :// ) [^\s/]+ (?=@)
    | (?P<header> \bBearer\s ) [\w.~+/=-]+
    | (?:dfl[a-z]_)? [0-9a-f]{40,}
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Below a warning, these log the URLs and bodies of what they send, credentials and all.
INDISCREET = ("apprise", "httpcore", "httpx", "requests_oauthlib", "urllib3", "websockets")
CHATTY = (
    "asyncio",
    "axes",
    "celery",
    "filelock",
    "jax",
    "kombu",
    "matplotlib",
    "PIL",
    "psycopg",
    "redis",
    "uvicorn",
)
REPEAT_AFTER = 30.0  # Seconds.
MAX_REMEMBERED = 1000


class Formatter(logging.Formatter):
    """A record's ``fields``, given as ``extra={"fields": {...}}``, become keys of the JSON."""

    def __init__(self, as_json: bool, secrets: list[str]) -> None:
        super().__init__()
        self.as_json, self.secrets = as_json, [secret for secret in secrets if secret]

    def hide(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        return SECRETS.sub(lambda m: (m[m.lastgroup] if m.lastgroup else "") + HIDDEN, text)

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        line = {key: self.hide(v) if isinstance(v, str) else v for key, v in line.items()}
        if self.as_json:
            return json.dumps(line, default=str)
        head = [line.pop(key) for key in ("time", "level", "logger", "process", "message")]
        trace = line.pop("exception", "").splitlines()
        words = [*map(str, head), *(f"{key}={value}" for key, value in line.items())]
        # Only a record's first line starts at the margin, so that no input can forge a record.
        return "\n  ".join(map(_printable, [" ".join(words), *trace]))


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


class Repeats(logging.Filter):
    """During an outage, the same complaint comes many times a second. One now and then will do."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[tuple[str, str], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        cause = repr(record.exc_info[1]) if record.exc_info else ""
        key, now = (record.getMessage(), cause), time.monotonic()
        quiet_until, repeats = self._seen.get(key, (0.0, 0))
        if now < quiet_until:
            self._seen[key] = quiet_until, repeats + 1
            return False
        if len(self._seen) >= MAX_REMEMBERED:
            self._seen.clear()
        self._seen[key] = now + REPEAT_AFTER, 0
        if repeats:
            record.fields = getattr(record, "fields", {}) | {"repeats": repeats}
        return True


def configure(options: dict[str, Any]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(options["format"] == "json", options["secrets"]))
    handler.addFilter(Repeats())
    level = logging.getLevelNamesMapping()[options["level"].upper()]
    logging.basicConfig(level=level, handlers=[handler], force=True)
    logging.getLogger("django").handlers.clear()
    logging.getLogger("django").setLevel(max(level, logging.INFO))
    # Refusals are routine, and dflweb.requests has them all at the level "info".
    logging.getLogger("django.request").setLevel(logging.ERROR)
    for name in (*INDISCREET, *CHATTY):
        logging.getLogger(name).setLevel(max(level, logging.WARNING))
    logging.captureWarnings(True)
    # Of no concern to us: Celery's fear is pickle, and the streamed files are small static ones.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous")
