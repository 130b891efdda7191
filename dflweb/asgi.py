"""The web application: ``uvicorn dflweb.asgi:application``."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dflweb.settings")
django_application = get_asgi_application()

from dflweb.routing import build_application  # noqa: E402  Needs the apps, loaded just above.

application = build_application(django_application)
