from celery import shared_task

from .courier import Courier

_courier = Courier()


@shared_task
def deliver_due() -> None:
    """Send what is due in the outbox. It returns at once, so no receiver can fill the pool."""
    _courier.nudge()
