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


def sign_in_link(user: User, destination: str) -> str:
    """The path of a new link, which ends the user's earlier ones."""
    SignInLink.objects.filter(user=user).delete()
    link = SignInLink(user=user, destination=destination, expires=timezone.now() + LINK_LIFE)
    return reverse("welcome", args=[link.issue_token()])


def redeem(token: str) -> SignInLink | None:
    links = SignInLink.objects.filter(digest=digest_of(token), expires__gt=timezone.now())
    link = links.filter(user__is_active=True).select_related("user").first()
    return link if link and links.delete()[0] else None


def real_accounts() -> QuerySet[User]:
    return User.objects.filter(is_guest=False, is_unclaimed=False)


@transaction.atomic
def start_up_link(demo: Site | None) -> str | None:
    """The owner's link while no account exists. After that, only a guest's, to the demo."""
    SignInLink.objects.filter(user__is_unclaimed=True).delete()
    if not real_accounts().exists():
        user = _passwordless("first-owner", is_unclaimed=True, is_superuser=True)
    elif demo:
        user = _passwordless("demo-guest", is_guest=True)
        Membership.objects.get_or_create(site=demo, user=user, defaults={"role": Role.OPERATOR})
    else:
        return None
    return sign_in_link(user, f"/sites/{demo.slug}/" if demo else "/account/password/")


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
