"""Accounts and their API tokens."""

from django.db import transaction

from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import ApiToken, User

MAX_TOKENS = 200


def user_named(username: str) -> User:
    """The user of that name; a new one has no password."""
    user = User.objects.filter(username=username).first()
    if user is None:
        user = User(username=username)
        user.set_unusable_password()
        user.full_clean()
        user.save()
    return user


@transaction.atomic
def make_owner(user: User, *, actor: Actor) -> None:
    user.is_superuser = True
    user.save(update_fields=["is_superuser"])
    audit.record(None, actor, "account.made_owner", user)


@transaction.atomic
def create_token(user: User, name: str, *, actor: Actor) -> tuple[ApiToken, str]:
    """The new row and its token, which cannot be had again."""
    if user.tokens.count() >= MAX_TOKENS:
        raise Conflict(f"a user can have {MAX_TOKENS} tokens; revoke one")
    row = ApiToken(user=user, name=name)
    row.clean_fields(exclude=["digest", "hint"])
    audit.record(None, actor, "token.created", f"{name} of {user}")
    return row, row.issue_token()
