from celery import shared_task

from locator.models import Job

from . import running
from .queue import wake
from .services import RUN_NEXT


@shared_task
def run_next() -> None:
    """Run queued jobs until none is left."""
    while running.run_next():
        pass


@shared_task
def recover() -> None:
    """Pick up after a killed worker or a lost message."""
    running.requeue_abandoned()
    if Job.objects.filter(state=Job.State.QUEUED).exists():
        wake(RUN_NEXT)
