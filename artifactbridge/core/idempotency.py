"""Runs a write at most once for each key, whichever door it comes through."""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import msgspec
from django.db import transaction
from django.utils import timezone

from artifactbridge.core.compiled import insert, update
from artifactbridge.core.errors import Conflict
from artifactbridge.core.models import Receipt
from artifactbridge.core.secrets import hash_token, mask_tokens

Answer = dict[str, Any]


def once_in_this_transaction(
    scope: str,
    key: str | None,
    write: Callable[[], Answer],
    *,
    request: bytes = b"",
    keep: timedelta | None = timedelta(days=7),
) -> tuple[Answer, bool]:
    """Returns the write's answer and whether it is a replay. With no key, it always writes.

    Pass `request` to refuse a key that comes back with another payload. A replay is JSON
    (ids are strings) with tokens masked. Put ids in an answer, not text that can be erased.
    """
    if not key:
        return write(), False
    receipt = Receipt(
        digest=hash_token(f"{scope}\n{key}"),
        fingerprint=hashlib.sha256(request).hexdigest(),
        expires_at=timezone.now() + keep if keep else None,
    )
    # Inserted first, so that a twin waits here until this write commits.
    if not insert(receipt, unless_taken=True):
        first = Receipt.objects.get(pk=receipt.pk)
        if first.fingerprint != receipt.fingerprint:
            raise Conflict(
                "This idempotency key was already used for a different request.",
                code="idempotency_key_reused",
            )
        return msgspec.json.decode(first.answer), True
    answer = write()
    receipt.answer = mask_tokens(msgspec.json.encode(answer, enc_hook=str).decode())
    update(receipt, ["answer"])
    return answer, False


once = transaction.atomic(once_in_this_transaction)
