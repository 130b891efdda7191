"""The two calls that a gateway makes, and what each kind of failure means."""

import hashlib
import math
import re
import ssl
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from ingest.formats.batch import CONTENT_TYPE, Batch
from locator.engine.errors import InputError

from .clocks import ticks

LONGEST_WAIT = 3600.0


class Revoked(InputError):
    """The token is not, or no longer, good."""


class Rejected(Exception):
    """The server will never take this batch."""


class Unavailable(Exception):
    """Worth trying again."""


class Busy(Unavailable):
    """Worth trying again, but not within ``seconds``."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Crashed(Unavailable):
    """The server failed on this request: it is broken, or something in the request breaks it."""


class WrongAddress(Unavailable):
    """Something answers that is not dflweb: a mistyped URL, or a proxy in a bad moment."""


@dataclass(frozen=True, slots=True)
class Answer:
    """The server's JSON, and the ticks between which it was written."""

    body: dict[str, Any]
    asked: float
    answered: float


class Client:
    def __init__(self, server: str, token: str) -> None:
        self.server = check_server(server)
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError("the token has spaces or other characters that no token has")
        # Names this gateway on this server without giving the token away.
        self.fingerprint = hashlib.sha256(f"{self.server} {token}".encode()).hexdigest()[:16]
        self._http = httpx.Client(
            base_url=f"{self.server}/api/v1/gateway/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(20, connect=4),
            # Servers close an idle connection after 5 s; it is safer to be the first.
            limits=httpx.Limits(keepalive_expiry=4),
            verify=ssl.create_default_context(),  # The system's authorities, private ones too.
        )

    def heartbeat(self, report: dict[str, Any]) -> Answer:
        try:
            return self._post("heartbeat/", {"time", "site", "nodes", "channels"}, json=report)
        except Rejected as error:
            raise Unavailable(f"the heartbeat was refused: {error}") from None

    def send(self, batch: Batch) -> Answer:
        headers = {"Content-Type": CONTENT_TYPE}
        expected = {"time", "accepted"}
        return self._post("frames/", expected, content=batch.to_bytes(), headers=headers)

    def _post(self, path: str, expected: set[str], **request: Any) -> Answer:
        asked = ticks()
        try:
            response = self._http.post(path, **request)
        except httpx.HTTPError as error:
            raise Unavailable(str(error) or type(error).__name__) from None
        body = _json_object(response)
        # A captive portal says 200 to anything; only dflweb's own answer lets frames go.
        if response.status_code == 200 and expected <= body.keys():
            return Answer(body, asked, ticks())
        raise self._failure(response, body)

    def _failure(self, response: httpx.Response, body: dict[str, Any]) -> Exception:
        status = response.status_code
        detail = " ".join(str(body.get("detail", f"HTTP {status}")).split())[:300]
        if status == 401 and "detail" in body:
            return Revoked(f"{self.server} refuses this gateway's token: it is wrong or revoked")
        if status == 413 or (status == 400 and "detail" in body):
            return Rejected(detail)
        if status == 500:
            return Crashed(detail)
        if status == 429 or "Retry-After" in response.headers:
            return Busy(detail, _seconds_to_wait(response.headers.get("Retry-After", "")))
        if status > 500 or status in (408, 409):
            return Unavailable(detail)
        if response.is_redirect:
            detail = f"it redirects to {response.headers.get('Location')}"
        return WrongAddress(f"{self.server} does not answer as a dflweb server does ({detail})")


def check_server(server: str) -> str:
    """The server's address without a final slash."""
    with suppress(httpx.InvalidURL):
        url = httpx.URL(server)
        extras = url.userinfo or url.query or url.fragment
        if url.scheme in ("http", "https") and url.host and not extras:
            return str(url).rstrip("/")
    raise InputError("--server must be a plain address such as https://dfl.example.org")


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _seconds_to_wait(retry_after: str) -> float:
    """``Retry-After`` is seconds or a date."""
    seconds = 1.0
    try:
        seconds = float(retry_after)
    except ValueError:
        with suppress(ValueError):
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(max(seconds, 0.1), LONGEST_WAIT) if math.isfinite(seconds) else 1.0
