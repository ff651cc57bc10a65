"""Passwords, and the links that reset them."""

from uuid import UUID

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from artifactbridge.core.errors import Forbidden, Invalid, NotFound
from artifactbridge.workspaces import audit, links, mail
from artifactbridge.workspaces.access import current_members, require_admin
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.members import checked_email, colleagues
from artifactbridge.workspaces.models import Link, Member, Purpose, User


def checked_password(password: str) -> str:
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    return password


def account_of(email: str) -> User:
    email = checked_email(email)
    for user in User.objects.filter(email=email):
        return user
    raise NotFound(f"Nobody has the address {email}. Add them with `artifactbridge add-member`.")


def uses_sso(user: User) -> bool:
    return bool(SocialAccount.objects.filter(user=user).exists())


@transaction.atomic
def set_password(*, user: User, password: str) -> None:
    """Ends the person's other sessions, and every reset link for them."""
    user.set_password(checked_password(password))
    user.save(update_fields=["password"])
    Link.objects.filter(purpose=Purpose.RESET, email=user.email).delete()
    audit.record_for_account(user, "account.password_changed")


@transaction.atomic
def reset_link_from_admin(*, actor: Member, member_id: UUID) -> tuple[Member, str]:
    require_admin(actor)
    member = found(colleagues(actor), "member", pk=member_id)
    if member == actor:
        raise Forbidden("Change your own password in Settings → Profile.")
    _require_sole_authority(actor, member.user)
    audit.record(actor, "account.reset_link_issued", email=member.user.email)
    return member, _reset_link(member.user, issuer=actor)


@transaction.atomic
def reset_link_from_server(user: User) -> str:
    audit.record_command(current_members().filter(user=user), "account.reset_link_issued")
    return _reset_link(user)


@transaction.atomic
def mail_reset_link(email: str) -> None:
    """Says nothing of whether the address has an account."""
    user = User.objects.filter(email=checked_email(email)).first()
    # A password would outlive the person's access at the identity provider.
    if user is None or (uses_sso(user) and not user.has_usable_password()):
        return
    # Anyone can ask for this, so it must not cancel a link that the person already holds.
    _, link = links.issue(Purpose.RESET, email=user.email)
    mail.send_link(
        to=user.email,
        subject="Reset your ArtifactBridge password",
        body=f"Choose a new password here:\n\n{link}\n\n"
        "The link works once, for 24 hours. If you did not ask for it, ignore this message.\n",
    )


@transaction.atomic
def reset_password(*, secret: str, password: str) -> User:
    link = links.find(Purpose.RESET, secret)
    user = User.objects.select_for_update().get(email=link.email)
    if link.issuer:
        # Again, because the person may have joined another workspace since.
        _require_sole_authority(link.issuer, user)
    links.use(link)
    set_password(user=user, password=password)
    return user


def _reset_link(user: User, issuer: Member | None = None) -> str:
    Link.objects.filter(purpose=Purpose.RESET, email=user.email).delete()
    return links.issue(Purpose.RESET, email=user.email, issuer=issuer)[1]


def _require_sole_authority(admin: Member, user: User) -> None:
    """Whoever holds a reset link holds the account, so it must open nothing but this workspace."""
    elsewhere = current_members().filter(user=user).exclude(workspace=admin.workspace_id)
    if elsewhere.exists() or uses_sso(user):
        raise Forbidden(
            "This account also belongs to another workspace or to single sign-on, so only whoever "
            f"runs the server can reset it, with: artifactbridge reset-password {user.email}",
            code="account_shared",
        )
