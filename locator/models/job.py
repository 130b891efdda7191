from django.db import models
from django.utils import timezone

from sites.models import SiteOwned


class Job(SiteOwned):
    """Slow work. The row is the truth; the broker only wakes a worker to look at it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting", "Running in parts"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING, State.WAITING)

    kind = models.CharField(max_length=20)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    message = models.TextField(blank=True, help_text="What is happening, or why it failed.")
    attempt = models.PositiveIntegerField(default=0)
    created_by = models.CharField(max_length=150)
    created = models.DateTimeField(auto_now_add=True)
    updated = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)
    params = models.JSONField(default=dict)
    result = models.JSONField(null=True)
    output = models.BinaryField(default=b"", help_text="A result that is too large for JSON.")

    class Meta:
        default_related_name = "jobs"
        ordering = ["-id"]
        indexes = [models.Index(fields=["state", "id"]), models.Index(fields=["updated"])]

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED
