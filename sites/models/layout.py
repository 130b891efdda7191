import numpy as np
from django.db import models
from numpy.typing import NDArray

from .site import Site, SiteOwned


class Layout(SiteOwned):
    """Where the radios and the cells are, in metres. A change makes a new version."""

    version = models.PositiveIntegerField()
    nodes = models.JSONField(help_text="[{id, x, y}], in the order of a recording's columns.")
    cells = models.JSONField(default=list, help_text="[{x, y}]: places to stand for calibration.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_related_name = "layouts"
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["site", "version"], name="layout_version")]

    def __str__(self) -> str:
        return f"layout {self.version}"

    @property
    def node_ids(self) -> tuple[str, ...]:
        return tuple(node["id"] for node in self.nodes)

    @property
    def positions(self) -> NDArray[np.float64]:
        return np.array([(node["x"], node["y"]) for node in self.nodes], np.float64)


class FloorPlan(models.Model):
    """A picture under the map. Its lower left corner lies at (``x``, ``y``) metres; y runs up."""

    site = models.OneToOneField(Site, models.CASCADE, related_name="floor_plan")
    content_type = models.CharField(max_length=20)
    width = models.PositiveIntegerField(help_text="Pixels.")
    height = models.PositiveIntegerField(help_text="Pixels.")
    metres_per_pixel = models.FloatField()
    x = models.FloatField(default=0)
    y = models.FloatField(default=0)
    updated = models.DateTimeField(auto_now=True)
    image = models.BinaryField()

    def __str__(self) -> str:
        return f"floor plan of {self.site}"
