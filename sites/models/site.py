from functools import cache
from typing import Self, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from .accounts import User
from .secret import SecretHolder

METRES_A_UNIT = {"m": 1.0, "ft": 0.3048}
Owned = TypeVar("Owned", bound=models.Model)


class Role(models.TextChoices):
    """Each role can do all that the ones before it can."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    @property
    def and_above(self) -> list[str]:
        return Role.values[Role.values.index(self) :]


class SiteQuerySet(models.QuerySet["Site"]):
    def visible_to(self, user: User, role: Role = Role.VIEWER) -> Self:
        """The sites where the user has at least ``role``, each with the user's own as ``role``.

        Pages, REST, uploads and sockets all decide access here.
        """
        if not user.is_active:
            return self.none()
        if user.is_superuser:
            return self.annotate(role=models.Value(Role.ADMIN.value))
        mine = self.filter(memberships__user=user, memberships__role__in=role.and_above)
        return mine.annotate(role=models.F("memberships__role"))


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError("Give a time zone such as Europe/Oslo.")


def _retention(default: int, help_text: str) -> models.PositiveIntegerField:
    limits = [MinValueValidator(1), MaxValueValidator(36500)]
    return models.PositiveIntegerField(default=default, validators=limits, help_text=help_text)


class Site(models.Model):
    class Units(models.TextChoices):
        METRES = "m"
        FEET = "ft"

    role: str  # The caller's, from ``visible_to``.

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    units = models.CharField(
        max_length=2, choices=Units, default=Units.METRES, help_text="For pages; the API is metric."
    )
    simulated = models.BooleanField(default=False, editable=False)
    is_demo = models.BooleanField(default=False, editable=False, help_text="Open to the demo link.")
    keep_frames_days = _retention(7, "Raw readings. Trials and incidents keep theirs.")
    keep_detections_days = _retention(90, "Where people were.")
    keep_logs_days = _retention(365, "The audit log, notification deliveries and finished jobs.")
    layout = models.ForeignKey(
        "Layout", models.SET_NULL, null=True, related_name="+", editable=False
    )
    revision = models.BigIntegerField(default=0, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    objects = SiteQuerySet.as_manager()

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def tzinfo(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def metres_a_unit(self) -> float:
        return METRES_A_UNIT[self.units]

    def lock(self) -> None:
        """Take the site's lock until the transaction ends, and refresh this copy of the site.

        No frame is processed meanwhile. The revision rises, which makes every web process reload
        what it has cached of the site, and tells every open map.
        """
        Site.objects.filter(pk=self.pk).update(revision=models.F("revision") + 1)
        self.refresh_from_db()


class SiteOwnedQuerySet(models.QuerySet[Owned]):
    def visible_to(self, user: User, role: Role = Role.VIEWER) -> Self:
        return self.filter(site__in=Site.objects.visible_to(user, role).values("pk"))


class SiteOwned(models.Model):
    """Anything that belongs to one site, and goes with it."""

    site = models.ForeignKey(Site, models.CASCADE)

    objects = SiteOwnedQuerySet.as_manager()

    class Meta:
        abstract = True


class Membership(SiteOwned):
    user = models.ForeignKey(User, models.CASCADE)
    role = models.CharField(max_length=10, choices=Role)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_related_name = "memberships"
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="one_role_a_site")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


class Invitation(SiteOwned, SecretHolder):
    """A single-use link that grants a role."""

    role = models.CharField(max_length=10, choices=Role)
    email = models.EmailField(blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField(editable=False)

    class Meta:
        default_related_name = "invitations"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.email or f"invitation {self.hint}"
