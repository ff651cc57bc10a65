"""Who belongs to a workspace."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Invalid
from artifactbridge.core.text import checked_line
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import (
    current_members,
    lock_workspace,
    locked_member,
    require_admin,
)
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Link, Member, User, Workspace
from artifactbridge.workspaces.signals import member_removed


def checked_email(email: str) -> str:
    email = checked_line(email, "The e-mail address", limit=254).lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid(f"'{email}' is not an e-mail address.") from None
    return email


def _checked_workspace_name(name: str) -> str:
    return checked_line(name, "The workspace's name", limit=100)


def create_workspace(name: str) -> Workspace:
    return Workspace.objects.create(name=_checked_workspace_name(name))


def workspace_named(name: str) -> Workspace:
    """The oldest workspace of that name, or a new one."""
    named = Workspace.objects.filter(name=_checked_workspace_name(name))
    return named.order_by("created_at").first() or create_workspace(name)


@transaction.atomic
def start_workspace(*, actor: Member, name: str) -> Member:
    """Another workspace, with this admin as its only member."""
    require_admin(actor)
    return add_member(
        workspace=create_workspace(name), email=actor.user.email, is_admin=True, via="setup"
    )


@transaction.atomic
def change_workspace(
    *, actor: Member, name: str | None = None, spaces_enabled: bool | None = None
) -> Workspace:
    actor = lock_roles(actor)
    require_admin(actor)
    workspace = actor.workspace
    if name is not None:
        workspace.name = _checked_workspace_name(name)
    if spaces_enabled is not None:
        workspace.spaces_enabled = spaces_enabled
    workspace.save()
    audit.record(
        actor, "workspace.changed", name=workspace.name, spaces_enabled=workspace.spaces_enabled
    )
    return workspace


def rename(*, user: User, name: str) -> None:
    user.name = checked_line(name, "The name", limit=100)
    user.save(update_fields=["name"])


def colleagues(member: Member) -> QuerySet[Member]:
    """Everyone in the member's workspace, the member included."""
    return current_members().filter(workspace=member.workspace_id)


def colleagues_by_name(member: Member) -> QuerySet[Member]:
    return colleagues(member).order_by("user__name")


def lock_roles(actor: Member) -> Member:
    """Queues the workspace's changes of membership, and returns the actor as they are now."""
    lock_workspace(actor)
    return locked_member(actor)


@transaction.atomic
def add_member(
    *,
    workspace: Workspace,
    email: str,
    name: str = "",
    is_admin: bool = False,
    password: str | None = None,
    via: str | None = None,
) -> Member:
    """Creates the person and the membership if they are missing. It never demotes.

    `via` says how the person came in by themselves; without it, a command added them.
    """
    email = checked_email(email)
    name = checked_line(name or email.partition("@")[0][:100], "The name", limit=100)
    user, is_new = User.objects.get_or_create(email=email, defaults={"name": name})
    if is_new or password:
        user.set_password(password)
        user.save(update_fields=["password"])
    member, _ = Member.objects.get_or_create(workspace=workspace, user=user)
    member.is_admin = is_admin or (member.is_admin and member.removed_at is None)
    member.removed_at = None
    member.save()
    if via:
        audit.record(member, "member.added", email=email, is_admin=member.is_admin, via=via)
    else:
        audit.record_command([member], "member.added", is_admin=member.is_admin)
    return member


@transaction.atomic
def change_role(*, actor: Member, member_id: UUID, is_admin: bool) -> Member:
    actor = lock_roles(actor)
    require_admin(actor)
    member = found(colleagues(actor), "member", pk=member_id)
    if member.is_admin != is_admin:
        if member.is_admin:
            _require_another_admin(member)
            Link.objects.filter(issuer=member).delete()
        member.is_admin = is_admin
        member.save(update_fields=["is_admin"])
        audit.record(actor, "member.role_changed", email=member.user.email, is_admin=is_admin)
    return member


@transaction.atomic
def remove_member(*, actor: Member, member_id: UUID) -> Member:
    """An admin removes anyone; anyone may leave. What they wrote stays, under their name."""
    actor = lock_roles(actor)
    if member_id != actor.pk:
        require_admin(actor)
    member = found(colleagues(actor), "member", pk=member_id)
    if member.is_admin:
        _require_another_admin(member)
    member.removed_at = timezone.now()
    member.is_admin = False
    member.save(update_fields=["removed_at", "is_admin"])
    member.grants.all().delete()
    member.api_tokens.all().delete()
    ways_back = Q(email=member.user.email, issuer__workspace=member.workspace_id)
    Link.objects.filter(Q(issuer=member) | ways_back).delete()
    audit.record(actor, "member.removed", email=member.user.email)
    member_removed.send(Member, member=member)
    return member


def _require_another_admin(member: Member) -> None:
    if not colleagues(member).filter(is_admin=True).exclude(pk=member.pk).exists():
        raise Conflict(
            f"{member.name} is the only admin. Make someone else an admin first.", code="last_admin"
        )
