"""Invitations. One admits its holder to a workspace; it never opens an existing account."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from artifactbridge.core.errors import Conflict, Forbidden, TooMany
from artifactbridge.workspaces import audit, links, mail, members
from artifactbridge.workspaces.access import require_admin
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Link, Member, Purpose, User
from artifactbridge.workspaces.passwords import checked_password

MAX_PENDING = 200


def pending(admin: Member) -> QuerySet[Link]:
    require_admin(admin)
    return links.live(Purpose.INVITATION).filter(issuer__workspace=admin.workspace_id)


@transaction.atomic
def invite(*, actor: Member, email: str, is_admin: bool = False) -> tuple[Link, str]:
    """Replaces any earlier invitation to that address. Returns the row and the link."""
    actor = members.lock_roles(actor)
    invitations = pending(actor)
    email = members.checked_email(email)
    if members.colleagues(actor).filter(user__email=email).exists():
        raise Conflict(f"{email} is already a member.", code="already_member")
    invitations.filter(email=email).delete()
    if invitations.count() >= MAX_PENDING:
        raise TooMany(f"{MAX_PENDING} invitations are waiting. Revoke some first.")
    invitation, url = links.issue(Purpose.INVITATION, email=email, is_admin=is_admin, issuer=actor)
    audit.record(actor, "invitation.created", email=email, is_admin=is_admin)
    mail.send_link(
        to=email,
        subject=f"{actor.name} invited you to {actor.workspace.name} on ArtifactBridge",
        body=f"Join {actor.workspace.name} here:\n\n{url}\n\nThe link works once, for 7 days.\n",
    )
    return invitation, url


@transaction.atomic
def revoke(*, actor: Member, invitation_id: UUID) -> None:
    invitation = found(pending(actor), "invitation", pk=invitation_id)
    invitation.delete()
    audit.record(actor, "invitation.revoked", email=invitation.email)


@transaction.atomic
def accept(*, invitation: Link, user: User) -> Member:
    """For a person who has proved that the account is theirs."""
    if user.email != invitation.email:
        raise Forbidden(f"This invitation is for {invitation.email}.")
    assert invitation.issuer
    links.use(invitation)
    # Queues behind a password reset, which must see every membership.
    User.objects.select_for_update().get(pk=user.pk)
    return members.add_member(
        workspace=invitation.issuer.workspace,
        email=user.email,
        is_admin=invitation.is_admin,
        via="invitation",
    )


@transaction.atomic
def accept_as_newcomer(*, invitation: Link, name: str, password: str) -> Member:
    user, is_new = User.objects.get_or_create(email=invitation.email)
    if not is_new:
        raise Conflict(f"{invitation.email} already has an account. Sign in to accept.")
    user.set_password(checked_password(password))
    user.save(update_fields=["password"])
    members.rename(user=user, name=name)
    return accept(invitation=invitation, user=user)
