"""Email, chat and push services, through Apprise, which is imported only when one is used."""

import logging
import re
from typing import Any

from django.core.exceptions import ValidationError

from locator.models.notifications import Channel, Delivery

from .addresses import bad_url, check_host
from .failures import TIMEOUT, Failure, explain
from .guard import guarded

# Apprise can also write to the desktop, the system log, printers and USB devices. These cannot.
SCHEMES = frozenset(
    """apprise apprises discord gchat gotify gotifys hassio hassios json jsons mailgun mailto
    mailtos matrix matrixs mmost mmosts nctalk nctalks ntfy ntfys opsgenie pagerduty pbul pover
    rocket rockets sendgrid signal signals slack telegram tgram twilio webex whatsapp workflow
    workflows wxteams zulip""".split()  # noqa: SIM905
)
FILE_OPTIONS = re.compile("template|attach|pgp.*|wkd")
# What opens a mention, or a link behind other words.
MARKUP = re.compile(r"(?<![A-Za-z0-9])@|@(?=everyone|here)|<!|\](?=\()")
STATUS_CODE = re.compile(r"error=([1-5]\d\d)\b")


def check(url: str) -> str:
    """Returns the service's name; any part of such a URL may be a secret."""
    return str(_service(url).service_name)


def send(channel: Channel, delivery: Delivery) -> str:
    from apprise import Apprise, NotifyFormat, NotifyType

    try:
        service = _service(channel.url)
    except ValidationError as error:
        raise Failure(error.messages[0]) from None
    sender = Apprise(service, asset=service.asset)
    urgency = NotifyType.FAILURE if delivery.event == "incident.opened" else NotifyType.INFO
    with guarded(TIMEOUT) as guard:
        result = sender.notify(
            _inert(delivery.text), _inert(delivery.title), urgency, body_format=NotifyFormat.TEXT
        )
    with result:
        if result:
            return "Accepted"
        codes = STATUS_CODE.findall(" ".join(entry.message for entry in result.logs()))
    reason = f"HTTP {codes[0]}" if codes else "The service could not be reached, or refused it"
    raise Failure(explain(guard, None, reason))


def _inert(text: str) -> str:
    """A zone named "@everyone" must not call everyone. Apprise escapes for some chats only."""
    return MARKUP.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)


def _service(url: str) -> Any:
    from apprise import Apprise, AppriseAsset
    from apprise.plugins import url_to_dict

    logging.getLogger("apprise").propagate = False  # Its complaints quote URLs and answers.
    unusable = bad_url("Give an Apprise URL such as mailtos://user:password@example.org.")
    parts = url_to_dict(url)
    if not parts:
        raise unusable
    if parts["schema"] not in SCHEMES:
        raise bad_url(f"That service is not offered. These are: {', '.join(sorted(SCHEMES))}.")
    if any(FILE_OPTIONS.fullmatch(option) for option in parts.get("qsd", ())):
        raise bad_url("Options that name a template, an attachment or a key file are not allowed.")
    asset = AppriseAsset(
        app_id="dflweb",
        app_desc="dflweb",
        app_url="",
        async_mode=False,
        service_timeout=0,
        allow_templates=False,
        allow_path=[],
        image_path_mask=False,
        image_url_mask="",
        image_url_logo="",
        http_redirects=False,
        pgp_autogen=False,
        pem_autogen=False,
    )
    # The outbox retries, and must be told of every failure.
    service = Apprise.instantiate(parts | {"retry": 0, "optional": False}, asset=asset)
    if service is None:
        raise unusable
    check_host(getattr(service, "smtp_host", None) or service.host or "")
    return service
