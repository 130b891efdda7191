"""Webhooks, signed as the Standard Webhooks specification says."""

import base64
import secrets
import ssl
from datetime import UTC, datetime
from functools import cache

from django.conf import settings

from locator.models.notifications import Channel, Delivery
from sites.rest.json import dumps

from .addresses import check_url
from .failures import TIMEOUT, Failure, explain
from .guard import guarded

GONE = 410


def check(url: str) -> str:
    return check_url(url, ("https", "http"))


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


@cache
def trusted() -> ssl.SSLContext:
    """The system's certificate authorities, which take a while to load."""
    return ssl.create_default_context()


def send(channel: Channel, delivery: Delivery) -> str:
    # Imported here so that only the process that sends pays for them.
    import httpx
    from standardwebhooks import Webhook

    body, now, message_id = dumps(delivery.payload), datetime.now(UTC), f"msg_{delivery.uid.hex}"
    headers = {
        "content-type": "application/json",
        "user-agent": f"dflweb/{settings.VERSION}",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(channel.secret).sign(message_id, now, body.decode()),
    }
    # A proxy from the environment would connect on our behalf, unchecked.
    client = httpx.Client(verify=trusted(), timeout=TIMEOUT, trust_env=False)
    with guarded(TIMEOUT) as guard, client:
        try:
            with client.stream("POST", channel.url, content=body, headers=headers) as response:
                outcome = f"HTTP {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise Failure(explain(guard, error)) from None
    if response.is_success:
        return outcome
    if response.is_redirect:
        outcome += ": redirects are not followed"
    wait = response.headers.get("retry-after", "")
    raise Failure(outcome, float(wait) if wait.isdecimal() else 0, response.status_code == GONE)
