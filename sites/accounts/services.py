"""Accounts and their API tokens."""

from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import ApiToken, SignInLink, User
from sites.rates import RateLimit

from .welcome import CHOOSE_PASSWORD, sign_in_link

MAX_TOKENS = 200
_guesses = RateLimit(per_second=1 / 60, burst=10)


def require_account(user: User) -> None:
    if user.is_guest:
        raise PermissionDenied("The demo's guest has no account.")


def require_owner(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only an owner of the installation can do this.")


def _require_active(user: User) -> None:
    if not user.is_active:
        raise Conflict(f"the account {user} is disabled; an owner can enable it")


def user_named(username: str) -> User:
    """The user of that name; a new one has no password."""
    user = User.objects.filter(username=username).first()
    if user is None:
        user = User(username=username)
        user.set_unusable_password()
        user.full_clean()
        user.save()
    elif user.is_guest or user.is_unclaimed:
        raise Conflict(f"'{username}' is the start-up link's account; choose another name")
    return user


@transaction.atomic
def update_account(user: User, *, actor: Actor, **fields: Any) -> None:
    """Change a name or an address; or, as an owner, somebody else's standing."""
    changed = {name: value for name, value in fields.items() if getattr(user, name) != value}
    if user == actor and changed.keys() & {"is_active", "is_superuser"}:
        raise Conflict("another owner must do that to your account")
    if user.is_guest and changed.keys() - {"is_active"}:
        raise Conflict("the demo's guest can only be switched on or off")
    if not changed:
        return
    listed = ", ".join(f"{name}: {value}" for name, value in changed.items())
    audit.record(None, actor, "account.changed", f"{user} ({listed})")  # Under the old name.
    for name, value in changed.items():
        setattr(user, name, value)
    user.full_clean()
    user.save(update_fields=changed)


def confirm_password(user: User, password: str) -> None:
    """Limited like signing in, or a stolen token or session could be used to guess it."""
    if _guesses.wait(user.pk):
        raise ValidationError({"old_password": "Too many wrong passwords. Wait a minute."})
    if not user.check_password(password):
        raise ValidationError({"old_password": "That is not your password."})
    _guesses.refund(user.pk)


@transaction.atomic
def set_password(user: User, password: str) -> None:
    """Ends the user's other sessions and unused links, and makes a first owner's account real."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise ValidationError({"password": error.messages}) from None
    user.set_password(password)
    user.is_unclaimed = False
    user.save(update_fields=["password", "is_unclaimed"] if user.pk else None)
    SignInLink.objects.filter(user=user).delete()
    audit.record(None, user, "account.password_set", user)


@transaction.atomic
def reset_link(user: User, *, actor: Actor) -> str:
    """The path of a single-use link with which the user can choose a new password."""
    _require_active(user)
    if user.is_guest:
        raise Conflict("the demo's guest has no password")
    audit.record(None, actor, "account.link_made", user)
    return sign_in_link(user, CHOOSE_PASSWORD)


@transaction.atomic
def create_token(user: User, name: str, *, actor: Actor) -> tuple[ApiToken, str]:
    """The new row and its token, which cannot be had again."""
    _require_active(user)
    if user.tokens.count() >= MAX_TOKENS:
        raise Conflict(f"a user can have {MAX_TOKENS} tokens; revoke one")
    row = ApiToken(user=user, name=name)
    row.clean_fields(exclude=["digest", "hint"])
    audit.record(None, actor, "token.created", f"{name} of {user}")
    return row, row.issue_token()


@transaction.atomic
def revoke_token(row: ApiToken, *, actor: Actor) -> None:
    audit.record(None, actor, "token.revoked", f"{row} of {row.user}")
    row.delete()


@transaction.atomic
def rotate_token(row: ApiToken, *, actor: Actor) -> tuple[ApiToken, str]:
    """A new row under the same name, so that the old token's open sockets close too."""
    revoke_token(row, actor=actor)
    return create_token(row.user, row.name, actor=actor)
