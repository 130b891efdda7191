from django.db import models

from sites.models import Site, SiteOwnedQuerySet


class Block(models.Model):
    """Frames from one gateway, and who was seen in them. Times are Unix seconds.

    Each batch makes one; compaction later merges them, a minute at a time. The large columns
    come last so that SQLite can read the others without them.
    """

    MAX_SPAN = 60.0  # Seconds. Lets the index on `start` find the blocks that overlap a time.

    site = models.ForeignKey(Site, models.CASCADE, db_index=False)
    source = models.BigIntegerField(help_text="The gateway's id.")
    number = models.BigIntegerField(help_text="How many frames the site had before these.")
    start = models.FloatField()
    end = models.FloatField()
    count = models.PositiveIntegerField()
    late = models.BooleanField(default=False, help_text="Arrived after newer frames.")
    simulated = models.BooleanField(default=False)
    compacted = models.BooleanField(default=False)
    seeing = models.PositiveIntegerField(help_text="Frames in which a person could be seen.")
    occupied = models.PositiveIntegerField(help_text="Frames with a person.")
    peak = models.PositiveSmallIntegerField(help_text="The most people in one frame.")
    dwell = models.BinaryField(null=True, help_text="Seconds by place, once compacted.")
    detections = models.BinaryField()
    clock = models.BinaryField(null=True, help_text="A replayed file's own times.")
    frames = models.BinaryField(null=True, help_text="Empty once retention has taken them.")

    objects = SiteOwnedQuerySet.as_manager()

    class Meta:
        default_related_name = "blocks"
        indexes = [
            models.Index(fields=["site", "start"], name="block_time"),
            models.Index(
                fields=["site", "number"], name="block_loose", condition=models.Q(compacted=False)
            ),
            models.Index(
                fields=["site", "start"], name="block_simulated", condition=models.Q(simulated=True)
            ),
            models.Index(
                fields=["site", "start"],
                name="block_frames",
                condition=models.Q(compacted=True, frames__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.count} frames from {self.start}"
