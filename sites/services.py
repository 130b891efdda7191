"""Creating, changing and deleting sites."""

from typing import Any

from django.db import IntegrityError, transaction
from django.utils.text import slugify

from . import access, audit
from .audit import Actor
from .errors import Conflict
from .models import Membership, Role, Site, User


@transaction.atomic
def create_site(*, actor: Actor, name: str, slug: str = "", **fields: Any) -> Site:
    """Create a site; a user who does so becomes its admin. The slug defaults to the name's."""
    if isinstance(actor, User):
        access.require_creator(actor)
    site = Site(name=name, slug=slug or _free_slug(name), **fields)
    site.clean_fields(exclude=["layout"])
    try:
        with transaction.atomic():
            site.save()
    except IntegrityError:
        raise Conflict(f"a site with the slug '{site.slug}' exists already") from None
    if isinstance(actor, User):
        Membership.objects.create(site=site, user=actor, role=Role.ADMIN)
    site.role = Role.ADMIN
    audit.record(site, actor, "site.created", site.name)
    return site


@transaction.atomic
def update_site(site: Site, *, actor: Actor, **fields: Any) -> Site:
    site.lock()
    changed = {name: value for name, value in fields.items() if getattr(site, name) != value}
    for name, value in changed.items():
        setattr(site, name, value)
    site.clean_fields(exclude=["layout"])
    site.save(update_fields=changed)
    if changed:
        audit.record(
            site, actor, "site.changed", ", ".join(f"{k}: {v}" for k, v in changed.items())
        )
    return site


@transaction.atomic
def delete_site(site: Site, *, actor: Actor) -> None:
    site.lock()
    audit.record(None, actor, "site.deleted", f"{site.name} ({site.slug})")
    site.delete()


def _free_slug(name: str) -> str:
    stem = slugify(name)[:40].strip("-") or "site"
    taken = set(Site.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    candidates = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
    return next(slug for slug in candidates if slug not in taken)
