"""Periodic upkeep."""

from celery import shared_task


@shared_task
def expire() -> None:
    """Delete what has outlived its retention."""
