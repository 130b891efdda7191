from celery import shared_task

from .compaction import compact_all


@shared_task
def compact() -> None:
    """Ends before its next run is due."""
    compact_all(seconds=25)
