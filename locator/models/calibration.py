from django.db import models

from sites.models import Layout, SiteOwned, Trial

from .job import Job


class Capture(SiteOwned):
    """A window of time whose stored frames become a trial. Times are Unix seconds.

    The row is all there is to it, so it ends properly whatever the phone or the server does.
    """

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Problem(models.TextChoices):
        FEW_FRAMES = "few_frames", "Too few frames"
        SILENT_NODE = "silent_node", "A node was silent"
        SOMEBODY = "somebody", "Somebody was present"
        NOBODY = "nobody", "Nobody was seen"
        COMPANY = "company", "More than one person"
        NO_TAPS = "no_taps", "The walk timed out"
        NODES_CHANGED = "nodes_changed", "The nodes changed"
        UNUSABLE = "unusable", "The frames cannot be used"

    # What the person on the spot may know better.
    DOUBTS = (Problem.SILENT_NODE, Problem.SOMEBODY, Problem.NOBODY, Problem.COMPANY)

    layout = models.ForeignKey(Layout, models.RESTRICT)
    kind = models.CharField(max_length=10, choices=Trial.Kind)
    points = models.JSONField(default=list, help_text="[[x, y]]: the cell, or a walk's waypoints.")
    taps = models.JSONField(default=list, help_text="When each waypoint was reached.")
    start = models.FloatField()
    end = models.FloatField(help_text="For a walk with waypoints to go, when it times out.")
    deadline = models.FloatField(null=True, help_text="Until when late frames are waited for.")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    problem = models.CharField(max_length=20, choices=Problem, blank=True)
    reason = models.TextField(blank=True, help_text="Why it failed, and what to do.")
    trial = models.ForeignKey(Trial, models.SET_NULL, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_by = models.CharField(max_length=150)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_related_name = "captures"
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["site"], condition=models.Q(state="running"), name="one_running_capture"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} capture {self.pk}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def awaits_tap(self) -> bool:
        return self.kind == Trial.Kind.WALK and len(self.taps) < len(self.points)

    @property
    def can_be_kept(self) -> bool:
        return self.state == self.State.FAILED and self.problem in self.DOUBTS

    @property
    def path(self) -> list[list[float]]:
        """[[time, x, y]] of the waypoints that were reached."""
        return [[time, *point] for time, point in zip(self.taps, self.points, strict=False)]

    def phase(self, now: float) -> str:
        """countdown, recording or checking while it runs, and then its state."""
        if not self.is_running:
            return self.state
        return "countdown" if now < self.start else "recording" if now < self.end else "checking"

    def progress(self, now: float) -> float:
        """From 0 to 1, of the recording."""
        if self.awaits_tap:
            return len(self.taps) / len(self.points)
        return min(max((now - self.start) / max(self.end - self.start, 1e-3), 0), 1)
