"""One attempt at one delivery, and what follows from it."""

import logging
import random
from collections.abc import Callable
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from locator.models.notifications import Channel, Delivery
from sites import audit

from .failures import Failure

logger = logging.getLogger(__name__)

Send = Callable[[Channel, Delivery], str]
State = Delivery.State

TEST = "test"
FIRST_WAIT, GROWTH, LONGEST_WAIT = 2.0, 1.3, 1800.0  # Seconds.
MAX_ATTEMPTS = 70  # About a day's.


def due() -> QuerySet[Delivery]:
    waiting = Delivery.objects.filter(state=State.PENDING, due__lte=timezone.now())
    return waiting.filter(channel__enabled=True).order_by("pk")


def wait_after(attempts: int) -> float:
    """Seconds, spread so that a receiver that is back does not get everything at once."""
    return min(FIRST_WAIT * GROWTH ** (attempts - 1), LONGEST_WAIT) * random.uniform(0.9, 1.1)


def attempt(delivery: Delivery, send: Send) -> None:
    """A delivery stays due until its outcome is stored, so a crash can only repeat it."""
    channel = delivery.channel
    connection.close()  # The pool has fewer connections than there may be slow receivers.
    try:
        outcome = send(channel, delivery)
    except Failure as failure:
        _failed(delivery, failure)
    except Exception as error:  # Its text might quote the URL.
        logger.error("channel %s failed with %s", channel.pk, type(error).__name__)
        _failed(delivery, Failure(f"It could not be sent ({type(error).__name__})"))
    else:
        _delivered(delivery, outcome)


def _note(delivery: Delivery, outcome: str, **fields: object) -> None:
    Delivery.objects.filter(pk=delivery.pk).update(
        attempts=delivery.attempts + 1, attempted=timezone.now(), outcome=outcome[:300], **fields
    )


@transaction.atomic
def _delivered(delivery: Delivery, outcome: str) -> None:
    _note(delivery, outcome, state=State.DELIVERED)
    channel = delivery.channel
    if channel.problem:
        Channel.objects.filter(pk=channel.pk).update(problem="")
        hurry(channel)


@transaction.atomic
def _failed(delivery: Delivery, failure: Failure) -> None:
    attempts, channel = delivery.attempts + 1, delivery.channel
    last = failure.gone or delivery.event == TEST or attempts >= MAX_ATTEMPTS
    wait = timedelta(seconds=max(wait_after(attempts), min(failure.wait, LONGEST_WAIT)))
    # Its state is otherwise left alone: the channel may have been switched off meanwhile.
    following = {"state": State.FAILED} if last else {"due": timezone.now() + wait}
    _note(delivery, str(failure), **following)
    unchanged = Channel.objects.filter(pk=channel.pk, url=channel.url)
    if unchanged.update(problem=str(failure)[:300]) and failure.gone:
        unchanged.update(enabled=False)
        abandon(channel)
        audit.record(channel.site, "system", "channel.disabled", f"{channel.name}: {failure}")


def hurry(channel: Channel) -> None:
    """The receiver works again, so what waits for it need wait no longer."""
    channel.deliveries.filter(state=State.PENDING).update(due=timezone.now())


def abandon(channel: Channel) -> None:
    waiting = channel.deliveries.filter(state=State.PENDING)
    waiting.update(state=State.FAILED, outcome="The channel was switched off")
