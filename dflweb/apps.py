from importlib import import_module

from django.apps import AppConfig


class ProjectConfig(AppConfig):
    name = "dflweb"

    def ready(self) -> None:
        import_module("dflweb.celery")  # Binds every shared task to our broker.
        import_module("dflweb.ops.checks")
