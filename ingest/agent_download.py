"""Hands out the gateway agent, so that a new gateway needs only this server's address.

Nothing here is secret or particular to an installation, so no sign-in is asked for.
"""

import base64
import hashlib
import io
import zipfile
from functools import cache
from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_safe

from ingest.agent.status import version

ROOT = Path(__file__).parent.parent
SOURCES = (
    "ingest/__init__.py",
    "ingest/agent/**/*.py",
    "ingest/formats/**/*.py",
    "locator/__init__.py",
    "locator/engine/**/*.py",
)
REQUIREMENTS = ("httpx>=0.28", "numpy>=2", "platformdirs>=4", "pyserial>=3.5")
VERSION = version()
WHEEL_NAME = f"dfl_gateway-{VERSION}-py3-none-any.whl"


@cache
def build_wheel() -> bytes:
    """The distribution ``dfl-gateway``, made from the code that this server runs."""
    sources = sorted(source for pattern in SOURCES for source in ROOT.glob(pattern))
    files = {source.relative_to(ROOT).as_posix(): source.read_bytes() for source in sources}
    info = f"dfl_gateway-{VERSION}.dist-info"
    files[f"{info}/METADATA"] = _lines(
        "Metadata-Version: 2.1",
        "Name: dfl-gateway",
        f"Version: {VERSION}",
        "Requires-Python: >=3.11",
        *(f"Requires-Dist: {requirement}" for requirement in REQUIREMENTS),
    )
    files[f"{info}/WHEEL"] = _lines(
        "Wheel-Version: 1.0", "Generator: dflweb", "Root-Is-Purelib: true", "Tag: py3-none-any"
    )
    files[f"{info}/entry_points.txt"] = _lines(
        "[console_scripts]", "dfl-gateway = ingest.agent.cli:main"
    )
    records = [f"{name},sha256={_digest(data)},{len(data)}" for name, data in files.items()]
    files[f"{info}/RECORD"] = _lines(*records, f"{info}/RECORD,,")

    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return wheel.getvalue()


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


@login_not_required
@require_safe
def wheel(request: HttpRequest) -> HttpResponse:
    return HttpResponse(build_wheel(), content_type="application/zip")


@login_not_required
@require_safe
def install_script(request: HttpRequest) -> HttpResponse:
    script = (ROOT / "ingest/agent/install.sh").read_text().replace("@WHEEL@", WHEEL_NAME)
    return HttpResponse(script, content_type="text/plain; charset=utf-8")


urlpatterns = [
    path("install.sh", install_script, name="agent-install-script"),
    path(WHEEL_NAME, wheel, name="agent-wheel"),
]
