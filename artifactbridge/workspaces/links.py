"""One-time links: stored as hashes, short-lived, and gone once used."""

import secrets
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from artifactbridge.core.errors import NotFound
from artifactbridge.core.links import public_url
from artifactbridge.core.secrets import hash_token
from artifactbridge.workspaces.models import Link, Member, Purpose

LIFETIMES = {
    Purpose.SETUP: timedelta(days=1),
    Purpose.INVITATION: timedelta(days=7),
    Purpose.RESET: timedelta(days=1),
}
PATHS = {Purpose.SETUP: "/setup/", Purpose.INVITATION: "/join/", Purpose.RESET: "/reset/"}


class DeadLink(NotFound):
    def __init__(self) -> None:
        super().__init__("This link has been used, replaced or has expired. Ask for a new one.")


def issue(
    purpose: Purpose, *, email: str = "", is_admin: bool = False, issuer: Member | None = None
) -> tuple[Link, str]:
    """Returns the row and the link itself, which is never available again."""
    secret = secrets.token_urlsafe(32)
    link = Link.objects.create(
        purpose=purpose,
        token_hash=hash_token(secret),
        expires_at=timezone.now() + LIFETIMES[purpose],
        email=email,
        is_admin=is_admin,
        issuer=issuer,
    )
    return link, public_url(PATHS[purpose] + secret)


def live(purpose: Purpose) -> QuerySet[Link]:
    links = Link.objects.filter(purpose=purpose, expires_at__gt=timezone.now())
    # A link has no more authority than its issuer has now.
    links = links.filter(Q(issuer=None) | Q(issuer__is_admin=True, issuer__removed_at=None))
    return links.select_related("issuer__workspace", "issuer__user")


def find(purpose: Purpose, secret: str) -> Link:
    link = live(purpose).filter(token_hash=hash_token(secret)).first()
    if link is None:
        raise DeadLink
    return link


def use(link: Link) -> None:
    """Call inside the transaction that acts on the link. Of two racing uses, one is refused."""
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise DeadLink
