"""The Celery application."""

import logging
import os
from typing import Any

from celery import Celery, Task
from django.db import InterfaceError, OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dflweb.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # `dflweb serve` and `dflweb migrate` run them.

logger = logging.getLogger(__name__)


class RepeatedTask(Task):
    """Every task is run again shortly, so a database outage is worth a line and no traceback."""

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        try:
            self.run(*args, **kwargs)
        except (OperationalError, InterfaceError) as error:
            logger.warning("%s could not use the database: %s", self.name, error)


app = Celery("dflweb", task_cls=RepeatedTask)
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
