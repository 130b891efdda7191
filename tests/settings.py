"""The product's settings in a folder of the test run's own, with no broker and quick passwords."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("DFLWEB_")]:
    del os.environ[name]
os.environ["DFLWEB_DATA_DIR"] = tempfile.mkdtemp(prefix="dflweb-test-")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Playwright's synchronous API keeps an event loop in the test's thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, os.environ["DFLWEB_DATA_DIR"], ignore_errors=True)

from dflweb.settings import *  # noqa: E402, F403
from dflweb.settings import DATA_DIR, DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CELERY_BROKER_URL = "memory://"
CELERY_BROKER_TRANSPORT_OPTIONS = {}
API_REQUESTS_PER_SECOND = 100_000
