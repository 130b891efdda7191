"""Settings, all from ``DFLWEB_*`` environment variables; docs/operations.md lists them."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import environ
from django.http.request import split_domain_port

from dflweb import __version__, environment

PACKAGE_DIR = Path(__file__).parent
DATA_DIR = environment.data_dir()
VERSION = __version__
DEBUG = False
SECRET_KEY = environment.text("SECRET_KEY") or environment.generated_secret_key()

# Addresses

PUBLIC_URL = environment.public_url()
TRUSTED_PROXIES = environment.trusted_proxies()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.words("ALLOWED_HOSTS")]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(PUBLIC_URL.partition("://")[2])[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
ALLOW_PRIVATE_DESTINATIONS = environment.words("ALLOW_PRIVATE_DESTINATIONS")

# The application

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_filters",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "sites",
    "locator",
    "ingest",
    "dflweb",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "dflweb.middleware.ContentSecurityPolicy",
    "dflweb.middleware.ApiErrors",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "dflweb.middleware.DatabaseOutage",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "dflweb.urls"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel holds the templates inside the package; a checkout has them beside it.
        "DIRS": [
            PACKAGE_DIR.parent / "templates"
            if (PACKAGE_DIR.parent / "manage.py").exists()
            else PACKAGE_DIR / "templates"
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "sites.access.site_context",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, dict[str, Any]] = {}
if environment.url(
    "DATABASE_URL", ("postgres", "postgresql", "sqlite"), "postgres://user:password@host/database"
):
    DATABASES["default"] = environ.Env.db_url_config(environment.text("DATABASE_URL"))
    if DATABASES["default"].get("NAME", "") in ("", ":memory:"):
        raise environment.bad("DATABASE_URL", "must end with the database's name")
else:
    DATABASES["default"] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": environment.private_file("db.sqlite3"),
    }
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A transaction takes the write lock at its start, so that it waits and never fails midway.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
        "PRAGMA journal_size_limit=67108864",
    }
else:
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        # A server that vanishes without closing its connections is given up in seconds.
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 20_000,
        "pool": {"min_size": 1, "max_size": 16, "timeout": 5, "reconnect_timeout": 5},
        **DATABASES["default"].get("OPTIONS", {}),
    }
REDIS_URL = environment.redis_url()

# Limits

MAX_BODY_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 2**20
MAX_UPLOAD_BYTES = 256 * 2**20
MAX_ANONYMOUS_BYTES = 2**20  # Below the size from which Django spools a body to disk.
MAX_JSON_DEPTH = 16

# Accounts

AUTH_USER_MODEL = "sites.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "/"
# Cookies are shared by all ports of a host, so Django's usual names would clash with neighbours.
SESSION_COOKIE_NAME = "dflweb_session"
CSRF_COOKIE_NAME = "dflweb_csrf"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False

EMAIL_URL = environment.text("EMAIL_URL")
if environment.url("EMAIL_URL", [*environ.Env.EMAIL_SCHEMES], "smtp+tls://user:password@host:587"):
    vars().update(environ.Env.email_url_config(EMAIL_URL))
    EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = environment.text("EMAIL_FROM", "dflweb@localhost")

# REST

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "sites.rest.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["sites.rest.json.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["sites.rest.json.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "sites.rest.json.AnyAccept",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "sites.rest.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "sites.rest.schema.Schema",
    "DEFAULT_THROTTLE_CLASSES": ["sites.rest.throttling.UserThrottle"],
    "EXCEPTION_HANDLER": "sites.rest.errors.handle_exception",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}
API_REQUESTS_PER_SECOND = environment.count("API_REQUESTS_PER_SECOND", 200)
SPECTACULAR_SETTINGS = {
    "TITLE": "dflweb",
    "DESCRIPTION": "Device-free localisation and intrusion alarms. Lengths are in metres and "
    "signal strengths in dBm.",
    "VERSION": VERSION,
    "SCHEMA_PATH_PREFIX": r"/api/v1(/sites/\{site\})?",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "ArmingStateEnum": "locator.models.alarms.Panel.State",
        "CaptureStateEnum": "locator.models.calibration.Capture.State",
        "ChannelKindEnum": "locator.models.notifications.Channel.Kind",
        "DeliveryStateEnum": "locator.models.notifications.Delivery.State",
        "IncidentKindEnum": "locator.models.alarms.Incident.Kind",
        "IncidentStatusEnum": "locator.models.alarms.Incident.Status",
        "JobStateEnum": "locator.models.Job.State",
        "SiteStatusEnum": "locator.live.state.Status",
        "TrialKindEnum": "sites.models.Trial.Kind",
        "ZoneKindEnum": "sites.models.Zone.Kind",
    },
    "SERVE_PERMISSIONS": ["rest_framework.permissions.AllowAny"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": False, "validatorUrl": None, "docExpansion": "none"},
}

# Background work

BROKER_FILE = None if REDIS_URL else environment.private_file("broker.sqlite3")
CELERY_BROKER_URL = REDIS_URL or f"sqla+sqlite:///{BROKER_FILE}"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = (
    {"socket_timeout": 15, "socket_connect_timeout": 2, "interval_max": 2}
    if REDIS_URL
    else {"connect_args": {"timeout": 30}}
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_ACCEPT_CONTENT = ["json"]
CELERY_TASK_IGNORE_RESULT = True
# Jobs have a queue and a worker of their own, so that nothing urgent waits behind one.
CELERY_TASK_DEFAULT_QUEUE = "quick"
CELERY_TASK_ROUTES = {"locator.jobs.tasks.run_next": {"queue": "jobs"}}
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # Only those acknowledged late.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_RESULT_EXPIRES = None  # There are no results for beat to clean up.
PERIODIC_TASKS = {  # Seconds between runs.
    "locator.jobs.tasks.recover": 5,
    "locator.notifications.tasks.deliver_due": 2,
    "locator.calibration.tasks.settle_due": 2,
    "locator.history.tasks.compact": 30,
    "dflweb.ops.tasks.expire": 300,
}
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds, "options": {"expires": max(seconds, 10)}}
    for task, seconds in PERIODIC_TASKS.items()
}
CELERY_IMPORTS = sorted({task.rpartition(".")[0] for task in PERIODIC_TASKS})
JOB_KINDS = {
    "dictionary": "locator.dictionaries.jobs.build",
    "benchmark": "locator.lab.jobs.run",
    "locate": "locator.history.jobs.locate",
}

# Monitoring

METRICS_TOKEN = environment.text("METRICS_TOKEN")
LOGGING_CONFIG = "dflweb.ops.logs.configure"
LOGGING = {
    "format": environment.choice("LOG_FORMAT", ("text", "json"), "text"),
    "level": environment.choice("LOG_LEVEL", ("debug", "info", "warning", "error"), "warning"),
    "secrets": [SECRET_KEY, METRICS_TOKEN],
}
