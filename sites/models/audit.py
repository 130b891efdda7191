from django.db import models
from django.utils import timezone

from .site import Site


class AuditEntry(models.Model):
    """Who did what. The actor is kept as text so that the entry outlives the account.

    Entries without a site concern accounts, or a site that is gone.
    """

    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="audit_entries")
    time = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=50)
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["site", "time"])]

    def __str__(self) -> str:
        return f"{self.actor} {self.action}"
