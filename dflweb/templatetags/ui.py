"""Tags and filters that every page may use: ``{% load ui %}``."""

from datetime import UTC, datetime

from django import template
from django.template.loader_tags import BLOCK_CONTEXT_KEY
from django.templatetags.static import static
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html, json_script

from locator.console import geometry
from locator.models import Job
from sites.models import Layout, Site

register = template.Library()

TONE_ICONS = {"ok": "check", "warn": "alert", "danger": "alert", "info": "info"}
JOB_LOOKS = {
    "queued": ("neutral", "Queued", "clock"),
    "running": ("info", "Running", "refresh"),
    "waiting": ("info", "Running", "refresh"),
    "done": ("ok", "Done", "check"),
    "failed": ("danger", "Failed", "alert"),
    "cancelled": ("neutral", "Cancelled", "x"),
}
TIME_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))
Moment = datetime | float | None


@register.simple_tag(name="icon")
def draw_icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.simple_tag
def badge(tone: str, text: str, icon: str = "") -> str:
    """A state in a word, with an icon so that it does not rest on colour."""
    picture = draw_icon(icon or TONE_ICONS.get(tone, "circle"))
    return format_html('<span class="badge {}">{}{}</span>', tone, picture, text)


@register.simple_tag
def job_badge(job: Job) -> str:
    return badge(*JOB_LOOKS[job.state])


@register.simple_tag(takes_context=True)
def nav_link(
    context: template.RequestContext, name: str, label: str, icon: str, site: Site | None = None
) -> str:
    """A link that is marked as current on its page and on the pages under it."""
    href, path = reverse(name, args=[site.slug] if site else []), context.request.path
    is_root = name in ("overview", "live", "account")
    current = path == href or (not is_root and path.startswith(href))
    mark = format_html(' aria-current="{}"', "page") if current else ""
    return format_html(
        '<a class="nav-link" href="{}"{}>{}{}</a>', href, mark, draw_icon(icon), label
    )


@register.simple_tag(takes_context=True)
def repeat_block(context: template.Context, name: str) -> str:
    """A block's content once more, which Django's own tag does not allow."""
    return context.render_context[BLOCK_CONTEXT_KEY].get_block(name).render(context)


@register.simple_tag
def site_geometry(site: Site, layout: Layout | None = None) -> str:
    """What a map on this page draws."""
    return json_script(geometry.site_geometry(site, layout), "site-geometry")


@register.filter
def length_in(metres: float | None, site: Site) -> str:
    if not isinstance(metres, int | float):
        return "-"
    return f"{round(metres / site.metres_a_unit, 2):g}\N{NO-BREAK SPACE}{site.units}"


@register.filter
def from_unix(moment: Moment) -> datetime | None:
    """Unix seconds or a datetime, in the page's time zone."""
    if isinstance(moment, int | float):
        moment = datetime.fromtimestamp(moment, UTC)
    return timezone.localtime(moment) if moment else None


@register.filter
def when(moment: Moment) -> str:
    local = from_unix(moment)
    return _time_element(local, dateformat.format(local, "j M Y, H:i:s")) if local else "-"


@register.filter
def ago(moment: Moment) -> str:
    if (local := from_unix(moment)) is None:
        return "never"
    seconds = (timezone.now() - local).total_seconds()
    return _time_element(local, f"{duration(seconds, 1)} ago" if seconds >= 1 else "just now")


@register.filter
def duration(seconds: float | None, parts: int = 2) -> str:
    """Such as "2 min 5 s": the largest unit and, with two ``parts``, the one after it."""
    if not isinstance(seconds, int | float):
        return "-"
    left = max(round(seconds), 0)
    words = []
    for unit, size in [(unit, size) for unit, size in TIME_UNITS if size <= left][:parts]:
        count, left = divmod(left, size)
        if count:
            words.append(f"{count} {unit}")
    return " ".join(words) or "0 s"


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}" if isinstance(share, int | float) else "-"


def _time_element(local: datetime, text: str) -> str:
    title = dateformat.format(local, "j M Y, H:i:s T")
    return format_html(
        '<time class="nowrap" datetime="{}" title="{}">{}</time>',
        local.isoformat(timespec="seconds"),
        title,
        text,
    )
