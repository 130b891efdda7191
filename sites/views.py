"""A site's settings, its deletion, and its audit log."""

from copy import copy

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from . import services
from .access import UserRequest, site_page
from .accounts.services import require_owner
from .audit import search
from .forms import DeleteSiteForm, SiteSettingsForm, errors_on, posted
from .models import AuditEntry, Role, Site

# What goes with a site, by the name of its relation to it.
BELONGINGS = {
    "memberships": "Members' roles",
    "gateways": "Gateways and their tokens",
    "trials": "Calibration trials",
    "dictionaries": "Dictionaries",
    "zones": "Zones",
    "incidents": "Incidents",
    "channels": "Notification channels",
}


@site_page(Role.ADMIN)
def settings(request: UserRequest, site: Site) -> HttpResponse:
    form = SiteSettingsForm(posted(request), instance=copy(site))
    if form.is_valid():
        with errors_on(form):
            services.update_site(site, actor=request.user, **form.changes())
            messages.success(request, "Settings saved.")
            return redirect("site-settings", site.slug)
    return render(request, "sites/settings.html", {"form": form})


@site_page(Role.ADMIN)
def delete(request: UserRequest, site: Site) -> HttpResponse:
    form = DeleteSiteForm(posted(request), site)
    if form.is_valid():
        services.delete_site(site, actor=request.user)
        messages.success(request, f"{site.name} has been deleted.")
        return redirect("/")
    counts = {label: getattr(site, relation).count() for relation, label in BELONGINGS.items()}
    context = {
        "title": f"Delete {site.name}?",
        "consequences": [
            "Its layouts, floor plan, frames, detections and audit log go, for good",
            *(f"{label}: {count}" for label, count in counts.items() if count),
        ],
        "cancel_url": reverse("site-settings", args=[site.slug]),
        "form": form,
    }
    return render(request, "partials/confirm_delete.html", context)


@site_page(Role.ADMIN)
def audit(request: UserRequest, site: Site) -> HttpResponse:
    return _audit_page(request, site.audit_entries.all(), "sites/audit.html")


def server_audit(request: UserRequest) -> HttpResponse:
    require_owner(request.user)
    return _audit_page(request, AuditEntry.objects.filter(site=None), "accounts/audit.html")


def _audit_page(request: UserRequest, entries: QuerySet[AuditEntry], template: str) -> HttpResponse:
    if words := request.GET.get("q", "").replace("\0", "").strip()[:200]:
        entries = search(entries, words)
    page = Paginator(entries, 50).get_page(request.GET.get("page"))
    return render(request, template, {"page": page, "q": words})
