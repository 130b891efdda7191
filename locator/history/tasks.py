from celery import shared_task


@shared_task
def compact() -> None:
    """Merge the blocks of single batches."""
