"""The audit log."""

from django.db.models import Q, QuerySet

from .models import AuditEntry, Site, User

# Who acts: a user, or a name such as "schedule" or "command line".
Actor = User | str
COMMAND_LINE = "command line"


def record(site: Site | None, actor: Actor, action: str, detail: object = "") -> None:
    """Note an action, such as ``zone.created``, in the transaction that performs it."""
    AuditEntry.objects.create(site=site, actor=str(actor), action=action, detail=str(detail))


def search(entries: QuerySet[AuditEntry], words: str) -> QuerySet[AuditEntry]:
    return entries.filter(
        Q(actor__icontains=words) | Q(action__icontains=words) | Q(detail__icontains=words)
    )
