"""The Celery application."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dflweb.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # `dflweb serve` and `dflweb migrate` run them.

app = Celery("dflweb")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
