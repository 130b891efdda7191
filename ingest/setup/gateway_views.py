"""The gateways' pages."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from ingest.gateways import services
from ingest.models import Gateway
from locator.calibration.services import is_calibrated
from locator.live.state import live_state
from sites.access import UserRequest, site_page
from sites.forms import errors_on, posted
from sites.models import Role, Site

from .activity import gateway_statuses, node_activity
from .commands import commands
from .forms import GatewayForm

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@site_page(Role.ADMIN)
def gateways(request: UserRequest, site: Site) -> HttpResponse:
    form = GatewayForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            name = form.cleaned_data["name"]
            return _with_token(request, *services.create_gateway(site, name, actor=request.user))
    return render(request, "setup/gateways.html", _status(site) | {"form": form})


@require_safe
@site_page(Role.ADMIN)
def gateway_status(request: UserRequest, site: Site) -> HttpResponse:
    return render(request, "setup/gateway_status.html", _status(site))


@site_page(Role.ADMIN)
def rename_gateway(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    gateway = get_object_or_404(site.gateways, pk=pk)
    form = GatewayForm(posted(request), initial={"name": gateway.name})
    if form.is_valid():
        services.rename_gateway(gateway, form.cleaned_data["name"], actor=request.user)
        return redirect("gateways", site.slug)
    return render(request, "setup/rename_gateway.html", {"form": form, "gateway": gateway})


@site_page(Role.ADMIN)
def rotate_gateway(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    gateway = get_object_or_404(site.gateways, pk=pk)
    if request.method == "POST":
        return _with_token(request, gateway, services.rotate_token(gateway, actor=request.user))
    consequences = [
        "The old token stops working at once.",
        "Nothing arrives from this gateway until you run its new command.",
    ]
    return _confirm(request, site, f"Replace the token of {gateway}?", consequences, "Replace")


@site_page(Role.ADMIN)
def revoke_gateway(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    gateway = get_object_or_404(site.gateways, pk=pk)
    if request.method == "POST":
        services.delete_gateway(gateway, actor=request.user)
        messages.success(request, f"{gateway} was revoked.")
        return redirect("gateways", site.slug)
    consequences = ["Its token stops working at once. The frames that it has sent stay."]
    if backlog := (gateway.heartbeat or {}).get("backlog"):
        consequences.append(f"{backlog:,} frames that still wait on it will not arrive.")
    if site.gateways.count() == 1:
        consequences.append("It is the site's only gateway: the site will see nobody.")
    return _confirm(request, site, f"Revoke {gateway}?", consequences, "Revoke")


def _status(site: Site) -> dict[str, Any]:
    return {
        "statuses": gateway_statuses(site),
        "activity": node_activity(site),
        "calibrated": is_calibrated(live_state(site)),
    }


def _with_token(request: UserRequest, gateway: Gateway, token: str) -> HttpResponse:
    """The answer to the POST itself, so that the token is never put in a session or a cookie."""
    site, server = gateway.site, settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    context = {
        "gateway": gateway,
        "token": token,
        "commands": commands(server, token, site.layout.node_ids if site.layout else ()),
        "only_here": urlsplit(server).hostname in LOOPBACK,
        "form": GatewayForm(),
    }
    return render(request, "setup/gateways.html", _status(site) | context)


def _confirm(
    request: UserRequest, site: Site, title: str, consequences: list[str], action: str
) -> HttpResponse:
    context = {"title": title, "consequences": consequences, "action": action}
    back = reverse("gateways", args=[site.slug])
    return render(request, "partials/confirm_delete.html", context | {"cancel_url": back})
