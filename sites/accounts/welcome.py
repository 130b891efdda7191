"""Single-use links that sign in: the way into a new installation, which has no default password."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from sites.models import Membership, Role, SignInLink, Site, User
from sites.models.secret import digest_of

LINK_LIFE = timedelta(days=1)
CHOOSE_PASSWORD = "/account/password/"


def sign_in_link(user: User, destination: str) -> str:
    """The path of a new link, which ends the user's earlier ones."""
    SignInLink.objects.filter(user=user).delete()
    link = SignInLink(user=user, destination=destination, expires=timezone.now() + LINK_LIFE)
    return reverse("welcome", args=[link.issue_token()])


def redeem(token: str) -> SignInLink | None:
    links = SignInLink.objects.filter(digest=digest_of(token), expires__gt=timezone.now())
    link = links.select_related("user").first()
    if link is None or not links.delete()[0]:
        return None
    if link.user.is_unclaimed and real_accounts().exists():  # They were made since the start.
        demo = Site.objects.filter(is_demo=True).first()
        if demo and link.destination == _map_of(demo):
            link.user = _guest_of(demo)
        elif link.destination != CHOOSE_PASSWORD or has_owner():
            return None
    return link if link.user.is_active else None


def real_accounts() -> QuerySet[User]:
    return User.objects.filter(is_guest=False, is_unclaimed=False)


def has_owner() -> bool:
    return real_accounts().filter(is_superuser=True, is_active=True).exists()


@transaction.atomic
def start_up_link(demo: Site | None) -> str | None:
    """The owner's link while no account exists. After that, only a guest's, to the demo."""
    SignInLink.objects.filter(user__is_unclaimed=True).delete()
    if not real_accounts().exists():
        user = _passwordless("first-owner", is_unclaimed=True, is_superuser=True)
    elif demo:
        user = _guest_of(demo)
    else:
        return None
    destination = _map_of(demo) if demo else CHOOSE_PASSWORD
    return sign_in_link(user, destination) if user.is_active else None


def _map_of(site: Site) -> str:
    return reverse("live", args=[site.slug])


def _guest_of(demo: Site) -> User:
    guest = _passwordless("demo-guest", is_guest=True)
    Membership.objects.get_or_create(site=demo, user=guest, defaults={"role": Role.OPERATOR})
    return guest


def _passwordless(name: str, **kind: bool) -> User:
    existing = User.objects.filter(**kind).first()
    if existing:
        return existing
    if User.objects.filter(username=name).exists():
        name = f"{name}-{secrets.token_hex(3)}"
    return User.objects.create_user(name, None, None, **kind)


def absolute(request: HttpRequest, path: str) -> str:
    """A link to give to somebody else."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def can_mail() -> bool:
    return bool(settings.EMAIL_URL and settings.PUBLIC_URL)
