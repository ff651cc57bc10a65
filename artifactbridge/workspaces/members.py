"""Who belongs to a workspace."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from artifactbridge.core.errors import Invalid
from artifactbridge.core.text import checked_line
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.models import Member, User, Workspace


def checked_email(email: str) -> str:
    email = checked_line(email, "The e-mail address", limit=254).lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid(f"'{email}' is not an e-mail address.") from None
    return email


def create_workspace(name: str) -> Workspace:
    return Workspace.objects.create(name=checked_line(name, "The workspace's name", limit=100))


@transaction.atomic
def add_member(
    *,
    workspace: Workspace,
    email: str,
    name: str = "",
    is_admin: bool = False,
    password: str | None = None,
) -> Member:
    """Creates the person and the membership if they are missing. It never demotes."""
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
    audit.record(member, "member.added", email=email, is_admin=member.is_admin)
    return member
