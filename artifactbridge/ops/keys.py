"""Encryption keys: noticing a wrong one before it does harm, and moving to a new one."""

import os
from collections.abc import Iterable
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import models, transaction
from django.db.models import Value
from django.db.models.functions import Cast

from artifactbridge.core.secrets import EncryptedField, cipher, hash_token
from artifactbridge.ops.files import whole_file
from artifactbridge.ops.models import UsedKey
from artifactbridge.settings.environment import SECRET_FILES

VARIABLE = "ARTIFACTBRIDGE_ENCRYPTION_KEYS"
BATCH = 500


def are_in_environment() -> bool:
    return bool(os.environ.get(VARIABLE, "").strip())


def fingerprint(key: str) -> str:
    return hash_token(key)[:16]


def lacking(fingerprints: Iterable[str]) -> set[str]:
    return set(fingerprints) - {fingerprint(key) for key in settings.ENCRYPTION_KEYS}


def check_and_record() -> None:
    """Refuses keys that cannot read what is stored, and notes the one that will now be used."""
    used = set(UsedKey.objects.values_list("pk", flat=True))
    if lacking(used):
        place = VARIABLE if are_in_environment() else SECRET_FILES[VARIABLE]
        raise ImproperlyConfigured(
            f"This database's secrets need an encryption key that is not in {place}: put that key"
            f" back, or give every role the same {VARIABLE}. If it is lost for good, run"
            " `artifactbridge rotate-keys --discard-unreadable`."
        )
    if (current := fingerprint(settings.ENCRYPTION_KEYS[0])) not in used:
        UsedKey.objects.get_or_create(pk=current)


def store(keys: Iterable[str]) -> None:
    """Writes the data folder's keys, and has this process use them."""
    settings.ENCRYPTION_KEYS = list(dict.fromkeys(keys))
    with whole_file(SECRET_FILES[VARIABLE]) as file:
        file.write(",".join(settings.ENCRYPTION_KEYS).encode())
    cipher.cache_clear()


def rotate(*, discard_unreadable: bool) -> tuple[int, int]:
    """Returns how many secrets were re-encrypted and discarded. It can be cut off at any point.

    Keys in the data folder are replaced. Of those in the environment, the first takes over.
    """
    if not discard_unreadable:
        check_and_record()
    if not are_in_environment():
        store([Fernet.generate_key().decode(), *settings.ENCRYPTION_KEYS])
    with transaction.atomic():
        counts = [_reencrypt(field) for field in _encrypted_fields()] + [_reencrypt_totp()]
        moved, discarded = map(sum, zip(*counts, strict=True))
        if discarded and not discard_unreadable:
            raise ImproperlyConfigured(
                f"None of the keys can read {discarded} of the secrets, so none was changed:"
                f" add the missing key to {VARIABLE}, or pass --discard-unreadable."
            )
        UsedKey.objects.all().delete()
        check_and_record()
    if not are_in_environment():
        store(settings.ENCRYPTION_KEYS[:1])
    return moved, discarded


def _encrypted_fields() -> list[EncryptedField]:
    fields = (field for model in apps.get_models() for field in model._meta.local_fields)
    return [field for field in fields if isinstance(field, EncryptedField)]


def _rotated(ciphertext: str) -> str:
    """Empty if no key can read it."""
    try:
        return cipher().rotate(ciphertext.encode()).decode()
    except InvalidToken:
        return ""


def _reencrypt(field: EncryptedField) -> tuple[int, int]:
    # Cast and Value carry the ciphertext past the field, which would decrypt and encrypt it.
    rows: Any = field.model._base_manager.order_by("pk")
    stored = rows.annotate(ciphertext=Cast(field.name, models.TextField())).filter(
        ciphertext__gt=""
    )
    moved = discarded = 0
    page = stored
    while batch := list(page.values_list("pk", "ciphertext")[:BATCH]):
        for pk, ciphertext in batch:
            rotated = _rotated(ciphertext)
            rows.filter(pk=pk).update(**{field.name: Value(rotated, models.TextField())})
            moved, discarded = moved + bool(rotated), discarded + (not rotated)
        page = stored.filter(pk__gt=batch[-1][0])
    return moved, discarded


def _reencrypt_totp() -> tuple[int, int]:
    from artifactbridge.workspaces import totp

    discarded = 0
    for authenticator in apps.get_model("mfa.Authenticator").objects.select_related("user"):
        names = totp.ENCRYPTED_KEYS & authenticator.data.keys()
        if not all(_rotated(authenticator.data[name]) for name in names):
            totp.turn_off(authenticator.user)
            discarded += 1
    return totp.reencrypt_secrets(), discarded
