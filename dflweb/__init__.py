"""The Django project: settings, URLs, the ASGI and Celery applications, and the command line."""

__version__ = "0.1.0"
