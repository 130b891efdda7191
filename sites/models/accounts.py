from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.db import models

from .secret import SecretHolder


class User(AbstractUser):
    """A superuser owns the installation and is an admin of every site."""

    is_guest = models.BooleanField(
        default=False, help_text="Came in by the demo link, and can change no account or member."
    )
    is_unclaimed = models.BooleanField(
        default=False, help_text="The first owner, until they choose a name and a password."
    )

    def clean(self) -> None:
        """Ann could pass for ann in a list of members or an audit log."""
        super().clean()
        alike = User.objects.filter(username__iexact=self.username).exclude(pk=self.pk)
        if alike.exclude(username=self.username).exists():  # That one is Django's to refuse.
            raise ValidationError({"username": "That name is taken, in other capitals."})


class ApiToken(SecretHolder):
    """Acts as its user."""

    token_prefix = "dflu_"

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class SignInLink(SecretHolder):
    """Signs its user in, once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    destination = models.CharField(max_length=200)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"link for {self.user}"
