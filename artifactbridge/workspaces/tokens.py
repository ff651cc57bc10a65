"""Personal API tokens (`afb_`), for REST, the CLI and the personal MCP endpoint."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Forbidden, Invalid, Unauthorized
from artifactbridge.core.secrets import hash_token, new_token
from artifactbridge.core.text import checked_line
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import locked_member, require_admin
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import ApiToken, Member, Scope

LAST_USED_PRECISION = timedelta(minutes=1)


def full_scopes(member: Member) -> list[str]:
    return [scope for scope in Scope.values if member.is_admin or scope != Scope.ADMIN]


@transaction.atomic
def create_token(
    *,
    member: Member,
    name: str,
    scopes: Iterable[str],
    expires_at: datetime | None = None,
    replace: bool = False,
) -> tuple[ApiToken, str]:
    """Returns the row and the token itself, which is never available again.

    With `replace`, the member's earlier tokens of this name stop working.
    """
    name = checked_line(name, "The token's name", limit=100)
    wanted = set(scopes)
    if not wanted or not wanted <= set(Scope.values):
        raise Invalid("Choose one or more of the scopes read, write and admin.")
    if Scope.READ not in wanted:
        raise Invalid("Choose the scope read too: the reply to a write shows what it wrote to.")
    # Locked, so that neither a removal nor a replacement can miss this token.
    member = locked_member(member)
    if replace:
        for earlier in member.api_tokens.filter(name=name):
            revoke_token(member=member, token_id=earlier.pk)
    if Scope.ADMIN in wanted:
        require_admin(member)
    secret = new_token("afb")
    token = ApiToken.objects.create(
        member=member,
        name=name,
        token_hash=hash_token(secret),
        scopes=[scope for scope in Scope.values if scope in wanted],
        expires_at=expires_at,
    )
    audit.record(member, "token.created", token_id=token.pk, scopes=" ".join(token.scopes))
    return token, secret


@transaction.atomic
def revoke_token(*, member: Member, token_id: UUID) -> None:
    found(member.api_tokens.all(), "token", pk=token_id).delete()
    audit.record(member, "token.revoked", token_id=token_id)


def authenticate(authorization: str, workspace_pin: str | None = None) -> ApiToken:
    """The live token behind an Authorization header, with the member that it acts as.

    Without the `admin` scope that is an ordinary member, so no action gives it an admin's powers.
    """
    scheme, _, secret = authorization.strip().partition(" ")
    tokens = ApiToken.objects.select_related("member__user", "member__workspace")
    try:
        token = tokens.get(token_hash=hash_token(secret.strip()), member__removed_at=None)
    except ApiToken.DoesNotExist:
        token = None
    if token is None or scheme.lower() != "bearer":
        raise Unauthorized("Send a valid API token as 'Authorization: Bearer afb_…'.")
    now = timezone.now()
    if token.expires_at and token.expires_at <= now:
        raise Unauthorized("This API token has expired. Create another in Settings → API tokens.")
    if workspace_pin and workspace_pin.strip().lower() != str(token.member.workspace_id):
        raise Forbidden("This token belongs to another workspace.", code="workspace_mismatch")
    if token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    token.member.is_admin &= Scope.ADMIN in token.scopes
    return token


def require_scope(token: ApiToken, scope: str) -> None:
    """Every call needs `read` too, since even a write answers with what it wrote to."""
    for needed in (scope, Scope.READ):
        if needed not in token.scopes:
            raise Forbidden(f"This token lacks the '{needed}' scope.", code="scope_insufficient")
    if scope == Scope.ADMIN:
        require_admin(token.member)
