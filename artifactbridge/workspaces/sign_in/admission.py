"""Whom single sign-on lets in, once the provider has vouched for an e-mail address."""

from django.conf import settings
from django.db import transaction

from artifactbridge.core.errors import Forbidden
from artifactbridge.workspaces import invitations, links, members
from artifactbridge.workspaces.access import current_members
from artifactbridge.workspaces.models import Purpose, User, Workspace


@transaction.atomic
def admit(*, email: str, name: str) -> User:
    """Takes up the address's invitations and its domain's workspace, or refuses."""
    user, is_new = User.objects.get_or_create(email=email, defaults={"name": name})
    if is_new:
        user.set_unusable_password()
        user.save(update_fields=["password"])
    for invitation in links.live(Purpose.INVITATION).filter(email=email):
        invitations.accept(invitation=invitation, user=user)
    workspace = _domain_workspace(email)
    # Someone who was removed has a row too: their domain does not bring them back.
    if workspace and not user.memberships.filter(workspace=workspace).exists():
        members.add_member(workspace=workspace, email=email, via="domain")
    if not current_members().filter(user=user).exists():
        raise Forbidden(f"{email} is not in any workspace here. Ask an admin for an invitation.")
    return user


def _domain_workspace(email: str) -> Workspace | None:
    if email.rpartition("@")[2] not in settings.OIDC_DOMAINS:
        return None
    if settings.OIDC_WORKSPACE:
        return Workspace.objects.filter(pk=settings.OIDC_WORKSPACE).first()
    return Workspace.objects.order_by("created_at").first()
