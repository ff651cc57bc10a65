"""Tokens that we check are stored as hashes; secrets that we must present are encrypted."""

import hashlib
import re
import secrets
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings
from django.db import models

# No word boundary: a token is just as usable when it is glued to other text.
TOKEN_SHAPE = re.compile(r"(afb|agw|agx|dlc|dlt|whk)\\?_(?:\\?[_-]|[A-Za-z0-9]){32,}+")


def new_token(prefix: str) -> str:
    """256 random bits, as the prefix, an underscore and 43 URL-safe characters."""
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def mask_tokens(text: str) -> str:
    return TOKEN_SHAPE.sub(r"\1_[redacted]", text)


@cache
def cipher() -> MultiFernet:
    return MultiFernet([Fernet(key.strip()) for key in settings.ENCRYPTION_KEYS])


class EncryptedField(models.TextField[str, str]):
    """Text that is stored encrypted, and so cannot be filtered on."""

    def get_prep_value(self, value: str | None) -> str | None:
        return cipher().encrypt(value.encode()).decode() if value else value

    def from_db_value(self, value: str | None, *_: Any) -> str | None:
        return cipher().decrypt(value).decode() if value else value
