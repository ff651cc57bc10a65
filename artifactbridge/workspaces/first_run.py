"""How an installation gets its first admin."""

from django.db import transaction

from artifactbridge.workspaces import links, members
from artifactbridge.workspaces.access import current_members
from artifactbridge.workspaces.models import Link, Member, Purpose
from artifactbridge.workspaces.passwords import checked_password
from artifactbridge.workspaces.signals import first_admin_created


def has_admin() -> bool:
    return current_members().filter(is_admin=True).exists()


def setup_link() -> str | None:
    """A fresh one-time link while there is no admin.

    Earlier links stay good until one is used: several processes may each print their own.
    """
    return None if has_admin() else links.issue(Purpose.SETUP)[1]


def find_setup(secret: str) -> Link:
    if has_admin():
        raise links.DeadLink
    return links.find(Purpose.SETUP, secret)


@transaction.atomic
def create_first_admin(
    *, secret: str, workspace_name: str, name: str, email: str, password: str
) -> tuple[Member, str]:
    """Returns the admin and the page to open first."""
    # All set-up links are locked and spent together, so two of them cannot both succeed.
    rivals = Link.objects.filter(purpose=Purpose.SETUP)
    list(rivals.select_for_update().order_by("pk"))
    links.use(find_setup(secret))
    rivals.delete()
    member = members.add_member(
        via="setup",
        workspace=members.create_workspace(workspace_name),
        email=email,
        name=name,
        is_admin=True,
        password=checked_password(password),
    )
    answers = first_admin_created.send(Member, member=member)
    return member, next((str(url) for _, url in answers if url), "/")
