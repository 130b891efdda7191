"""Arming and incidents. Times held as floats are Unix seconds, as frames' times are."""

from datetime import UTC, datetime

from django.db import models

from sites.models import Site, SiteOwned


def as_datetime(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


class Panel(models.Model):
    """Whether a site is armed, and what will change that. Change it only under ``Site.lock``."""

    class State(models.TextChoices):
        DISARMED = "disarmed"
        ARMING = "arming", "Exit delay"
        ARMED = "armed"
        PENDING = "pending", "Entry delay"
        TRIGGERED = "triggered", "Alarm"

    GUARDING = (State.ARMED, State.PENDING, State.TRIGGERED)

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="panel")
    state = models.CharField(max_length=10, choices=State, default=State.DISARMED)
    since = models.FloatField(null=True, help_text="When it was last armed or disarmed.")
    by = models.CharField(max_length=150, blank=True)
    hold = models.BooleanField(default=False, help_text="The schedule may not disarm it.")
    deadline = models.FloatField(null=True, help_text="When the exit or entry delay ends.")
    exit_delay = models.PositiveIntegerField(default=0, help_text="Seconds to leave after arming.")
    entry_delay = models.PositiveIntegerField(default=0, help_text="Seconds to disarm on entry.")
    schedule = models.JSONField(default=list)
    time_zone = models.CharField(max_length=64, blank=True, help_text="That of `next_edge`.")
    next_edge = models.FloatField(null=True, help_text="When the schedule acts next.")
    next_arms = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.site}: {self.state}"

    @property
    def guarding(self) -> bool:
        return self.state in self.GUARDING

    @property
    def due(self) -> float:
        """When it next changes by itself; infinite if it never does."""
        return min(self.deadline or float("inf"), self.next_edge or float("inf"))


class ArmingChange(SiteOwned):
    """When guarding began or ended. Frames that come late are judged by these."""

    time = models.FloatField()
    state = models.CharField(max_length=10, choices=Panel.State)
    by = models.CharField(max_length=150)

    class Meta:
        default_related_name = "arming_changes"
        ordering = ["-time", "-id"]
        indexes = [models.Index(fields=["site", "time"], name="arming_time")]

    def __str__(self) -> str:
        return f"{self.state} by {self.by}"


class Incident(SiteOwned):
    """Something that a person should look at. Its track and frames are the site's blocks."""

    class Kind(models.TextChoices):
        """The most urgent first."""

        INTRUSION = "intrusion"
        TAMPER = "tamper"
        FAULT = "fault"

    class Cause(models.TextChoices):
        PERSON = "person", "Somebody entered"
        LINKS_LOST = "links_lost", "Many links were lost at once"
        SILENT = "silent", "Not heard"
        SHIFTED = "shifted", "Perhaps moved"
        DEAF = "deaf", "Too few links are heard to see anybody"
        OFFLINE = "offline", "No frames arrive"
        DICTIONARY = "dictionary", "The active dictionary fails"
        UNCALIBRATED = "uncalibrated", "Armed, but not calibrated"

    class Status(models.TextChoices):
        OPEN = "open"
        ACKNOWLEDGED = "acknowledged"
        RESOLVED = "resolved"
        FALSE = "false", "False alarm"

    UNRESOLVED = (Status.OPEN, Status.ACKNOWLEDGED)
    MARGIN = 10.0  # Seconds before and after that belong to its replay.
    FAULT_SPAN = 300.0  # A node may be dead for months; only the start is worth keeping.

    kind = models.CharField(max_length=10, choices=Kind)
    cause = models.CharField(max_length=15, choices=Cause)
    status = models.CharField(max_length=15, choices=Status, default=Status.OPEN)
    start = models.FloatField()
    end = models.FloatField(null=True, help_text="Null while it goes on.")
    late = models.BooleanField(default=False, help_text="Found in frames that arrived late.")
    simulated = models.BooleanField(default=False)
    zones = models.JSONField(default=list, help_text="The names of the alarm zones entered.")
    nodes = models.JSONField(default=list)
    people = models.PositiveSmallIntegerField(default=0, help_text="The most seen at once.")
    created = models.DateTimeField(auto_now_add=True)
    acknowledged_by = models.CharField(max_length=150, blank=True)
    acknowledged_at = models.DateTimeField(null=True)
    closed_by = models.CharField(max_length=150, blank=True)
    closed_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        default_related_name = "incidents"
        ordering = ["-start", "-id"]
        indexes = [
            models.Index(fields=["site", "start"], name="incident_time"),
            models.Index(fields=["start", "id"], name="incident_inbox"),
            models.Index(fields=["status", "kind", "end"], name="incident_status"),
            models.Index(fields=["site", "status", "kind"], name="incident_open"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def summary(self) -> str:
        what = self.get_cause_display()
        if self.zones:
            return f"{what} {', '.join(self.zones)}"
        if self.nodes:
            return f"{what}: node{'s' * (len(self.nodes) > 1)} {', '.join(self.nodes)}"
        return what

    @property
    def unresolved(self) -> bool:
        return self.status in self.UNRESOLVED

    @property
    def started(self) -> datetime | None:
        return as_datetime(self.start)

    @property
    def seconds(self) -> float | None:
        return None if self.end is None else self.end - self.start

    def kept_span(self, now: float) -> tuple[float, float]:
        """The times between which retention leaves the site's frames and detections alone."""
        end = max(now, self.start) if self.end is None else self.end
        if self.kind == self.Kind.FAULT:
            end = min(end, self.start + self.FAULT_SPAN)
        return self.start - self.MARGIN, end + self.MARGIN
