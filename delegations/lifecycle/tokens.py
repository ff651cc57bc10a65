"""The tokens that carry a task's authority."""

from datetime import datetime, timedelta

from django.utils import timezone

from artifactbridge.core.compiled import CompiledUpdate, Param, insert
from artifactbridge.core.secrets import hash_token, new_token
from delegations.lifecycle.models import Delegation, TaskToken

LIFETIME = timedelta(minutes=15)
RENEWED_LIFETIME = timedelta(hours=1)

_revoke = CompiledUpdate(
    lambda: TaskToken.objects.filter(delegation=Param("id"), revoked_as=""), "revoked_as"
)


def mint(delegation: Delegation, prefix: str) -> tuple[str, datetime]:
    token, expires_at = new_token(prefix), timezone.now() + LIFETIME
    insert(
        TaskToken(
            token_hash=hash_token(token),
            delegation=delegation,
            generation=delegation.generation,
            expires_at=expires_at,
        )
    )
    return token, expires_at


def revoke(delegation: Delegation, refusal_code: str) -> None:
    _revoke.run(id=delegation.pk, revoked_as=refusal_code)


def extend(token_hash: str) -> datetime:
    """The plugin cannot adopt a new token, so renewal extends the one that it has."""
    expires_at = timezone.now() + RENEWED_LIFETIME
    TaskToken.objects.filter(pk=token_hash).update(expires_at=expires_at)
    return expires_at
