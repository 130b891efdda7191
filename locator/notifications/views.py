"""The pages for channels and their delivery log."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from locator.models.notifications import Channel, Delivery
from sites.access import UserRequest, site_page
from sites.errors import Conflict
from sites.forms import errors_on, posted, sentence
from sites.models import Role, Site

from . import services
from .forms import FORMS

PAGE_SIZE = 25


@site_page(Role.ADMIN)
def channels(request: UserRequest, site: Site) -> HttpResponse:
    log = site.deliveries.select_related("channel").defer("payload", "text")
    page = Paginator(log, PAGE_SIZE).get_page(request.GET.get("page"))
    waiting = any(delivery.state == Delivery.State.PENDING for delivery in page)
    context = {"channels": site.channels.all(), "page": page, "waiting": waiting}
    return TemplateResponse(request, "notifications/channels.html", context)


@never_cache
@site_page(Role.ADMIN)
def new_channel(request: UserRequest, site: Site) -> HttpResponse:
    kind = request.GET.get("kind", Channel.Kind.WEBHOOK)
    if kind not in FORMS:
        raise Http404("No such kind of channel.")
    form = FORMS[kind](posted(request))
    if form.is_valid():
        with errors_on(form):
            channel = services.create_channel(site, actor=request.user, kind=kind, **form.changes())
            if channel.secret:
                return TemplateResponse(request, "notifications/secret.html", {"channel": channel})
            messages.success(request, f"{channel.name} added. Send a test to see that it works.")
            return redirect("channels", site.slug)
    context = {"form": form, "kind": kind, "kinds": Channel.Kind.choices}
    return TemplateResponse(request, "notifications/form.html", context)


@never_cache
@site_page(Role.ADMIN)
def edit_channel(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    channel = get_object_or_404(site.channels, pk=pk)
    if "rotate" in request.POST and channel.secret:
        services.rotate_secret(channel, actor=request.user)
        return TemplateResponse(request, "notifications/secret.html", {"channel": channel})
    form = FORMS[channel.kind](posted(request), channel)
    if form.is_valid():
        with errors_on(form):
            services.update_channel(channel, actor=request.user, **form.changes())
            messages.success(request, f"{channel.name} saved.")
            return redirect("channels", site.slug)
    return TemplateResponse(request, "notifications/form.html", {"form": form, "channel": channel})


@site_page(Role.ADMIN)
def delete_channel(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    channel = get_object_or_404(site.channels, pk=pk)
    if request.method == "POST":
        services.delete_channel(channel, actor=request.user)
        messages.success(request, f"{channel.name} deleted.")
        return redirect("channels", site.slug)
    consequences = [
        f"{channel.destination} is told of nothing more, not even what waits to be sent.",
        f"Its entries in the delivery log go too: {channel.deliveries.count()}.",
    ]
    if channel.kind == Channel.Kind.MQTT:
        consequences.append("The site's device is removed from Home Assistant.")
    context = {
        "title": f"Delete {channel.name}?",
        "consequences": consequences,
        "cancel_url": reverse("channels", args=[site.slug]),
    }
    return TemplateResponse(request, "partials/confirm_delete.html", context)


@site_page(Role.ADMIN)
@require_POST
def send_test(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    try:
        services.send_test(get_object_or_404(site.channels, pk=pk), actor=request.user)
    except Conflict as error:
        messages.error(request, sentence(error))
    return redirect("channels", site.slug)


@site_page(Role.ADMIN)
@require_POST
def retry(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    try:
        services.retry(get_object_or_404(site.deliveries, pk=pk), actor=request.user)
    except Conflict as error:
        messages.error(request, sentence(error))
    return redirect("channels", site.slug)
