"""Who belongs to a site."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from sites import audit
from sites.accounts.services import require_account
from sites.accounts.welcome import can_mail
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import Invitation, Membership, Role, Site, User
from sites.models.secret import digest_of

logger = logging.getLogger(__name__)
INVITATION_LIFE = timedelta(days=7)
MAX_INVITATIONS = 100
SPENT = "this invitation has been used or withdrawn, or has expired"


@transaction.atomic
def grant(site: Site, user: User, role: Role, *, actor: Actor) -> Membership:
    if role != Role.ADMIN:
        _keep_an_admin(site, user, actor)
    if user.is_guest and role == Role.ADMIN:
        raise Conflict("the demo's guest cannot be an admin")
    membership, _ = Membership.objects.update_or_create(
        site=site, user=user, defaults={"role": role}
    )
    audit.record(site, actor, "member.granted", membership)
    return membership


@transaction.atomic
def remove_member(membership: Membership, *, actor: Actor) -> None:
    _keep_an_admin(membership.site, membership.user, actor)
    audit.record(membership.site, actor, "member.removed", membership)
    membership.delete()


def _keep_an_admin(site: Site, leaving: User, actor: Actor) -> None:
    """Only an owner, who can always get back in, may leave a site without an admin."""
    if isinstance(actor, User) and not actor.is_superuser:
        site.lock()
        admins = site.memberships.filter(role=Role.ADMIN, user__is_active=True)
        if list(admins.values_list("user_id", flat=True)) == [leaving.pk]:
            raise Conflict("this is the site's only admin; make somebody else one first")


def invite(site: Site, *, actor: User, role: str, email: str = "") -> tuple[Invitation, str, bool]:
    """The invitation, its link's path (which cannot be had again), and whether it was mailed."""
    now = timezone.now()
    with transaction.atomic():
        if site.invitations.filter(expires__gt=now).count() >= MAX_INVITATIONS:
            raise Conflict(f"a site can have {MAX_INVITATIONS} open invitations")
        invitation = Invitation(
            site=site, role=role, email=email, invited_by=actor, expires=now + INVITATION_LIFE
        )
        path = reverse("invitation", args=[invitation.issue_token()])
        audit.record(site, actor, "member.invited", f"{invitation} ({role})")
    text = f"{actor} invites you to {site.name} as {role}:\n\n{settings.PUBLIC_URL}{path}\n"
    return invitation, path, bool(email) and can_mail() and _mail(email, text)


def _mail(address: str, text: str) -> bool:
    try:
        return bool(send_mail("An invitation to dflweb", text, None, [address]))
    except OSError as error:
        logger.warning("DFLWEB_EMAIL_URL fails, so an invitation was not mailed: %s", error)
        return False


@transaction.atomic
def withdraw(invitation: Invitation, *, actor: Actor) -> None:
    audit.record(invitation.site, actor, "member.invitation_withdrawn", invitation)
    invitation.delete()


def open_invitation(token: str) -> Invitation | None:
    """An invitation holds only while whoever made it could make it again."""
    found = Invitation.objects.filter(digest=digest_of(token), expires__gt=timezone.now()).first()
    if found and Site.objects.visible_to(found.invited_by, Role.ADMIN).filter(pk=found.site_id):
        return found
    return None


@transaction.atomic
def accept(token: str, user: User) -> Membership:
    """Use an invitation up. It never lowers a role that the user has."""
    require_account(user)
    invitation = open_invitation(token)
    if invitation is None or not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise Conflict(SPENT)
    site, role = invitation.site, Role(invitation.role)
    held = site.memberships.filter(user=user, role__in=role.and_above).first()
    return held or grant(site, user, role, actor=user)
