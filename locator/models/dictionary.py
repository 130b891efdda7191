from django.db import models

from sites.models import Layout, SiteOwned, Trial


class Dictionary(SiteOwned):
    """A method calibrated on a layout and some trials. It never changes once built."""

    number = models.PositiveIntegerField(help_text="Counts the site's dictionaries from 1.")
    layout = models.ForeignKey(Layout, models.RESTRICT)
    trials = models.ManyToManyField(Trial)
    method = models.CharField(max_length=20)
    options = models.JSONField(default=dict)
    channels = models.JSONField()
    report = models.JSONField(default=dict, help_text="Held-out accuracy, overall and by cell.")
    simulated = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    model = models.BinaryField()

    class Meta:
        default_related_name = "dictionaries"
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["site", "number"], name="dictionary_number")]

    def __str__(self) -> str:
        return f"dictionary {self.number} ({self.method})"

    def is_stale(self, current: Layout | None) -> bool:
        """Whether a node was added, removed or moved since it was built."""
        return current is None or self.layout.nodes != current.nodes
