from celery import shared_task

from . import settling


@shared_task
def settle_due() -> None:
    """Check the captures whose time is up."""
    settling.settle_due()
