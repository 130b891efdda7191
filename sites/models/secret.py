import hashlib
import secrets
from typing import ClassVar

from django.db import models


def digest_of(token: str) -> str:
    """Tokens are 256 random bits, so a plain hash cannot be searched."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class SecretHolder(models.Model):
    """A row that a token unlocks. Only the token's digest and first characters are stored."""

    token_prefix: ClassVar[str] = ""

    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=12, editable=False)

    class Meta:
        abstract = True

    def issue_token(self) -> str:
        """Save the row under a new token, which ends the old one, and return the token."""
        token = self.token_prefix + secrets.token_hex(32)
        self.digest, self.hint = digest_of(token), token[: len(self.token_prefix) + 4]
        self.save()
        return token
