"""Who belongs to a site."""

from django.db import transaction

from sites import audit
from sites.audit import Actor
from sites.models import Membership, Role, Site, User


@transaction.atomic
def grant(site: Site, user: User, role: Role, *, actor: Actor) -> Membership:
    membership, _ = Membership.objects.update_or_create(
        site=site, user=user, defaults={"role": role}
    )
    audit.record(site, actor, "member.granted", membership)
    return membership
