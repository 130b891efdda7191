import numpy as np
from django.db import models

from locator.engine import codec, survey
from locator.engine.frames import Recording

from .layout import Layout
from .site import SiteOwned


class Trial(SiteOwned):
    """A calibration recording. It holds its own frames, which retention leaves alone."""

    class Kind(models.TextChoices):
        VACANT = "vacant"
        STANDING = "standing"
        WALK = "walk"

    layout = models.ForeignKey(Layout, models.RESTRICT)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=10, choices=Kind)
    x = models.FloatField(null=True)
    y = models.FloatField(null=True)
    path = models.JSONField(null=True, help_text="[[time, x, y]] on the recording's clock.")
    enabled = models.BooleanField(default=True, help_text="Whether new dictionaries use it.")
    simulated = models.BooleanField(default=False)
    frame_count = models.PositiveIntegerField()
    duration = models.FloatField(help_text="Seconds.")
    created = models.DateTimeField(auto_now_add=True)
    frames = models.BinaryField()

    class Meta:
        default_related_name = "trials"
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def recording(self) -> Recording:
        return codec.unpack(bytes(self.frames))

    def to_engine(self) -> survey.Trial:
        position = None if self.x is None or self.y is None else (self.x, self.y)
        path = None if self.path is None else np.array(self.path, np.float64)
        return survey.Trial(self.name, self.recording(), position, path)
