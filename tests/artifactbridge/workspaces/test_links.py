"""The first admin, invitations and password resets."""

from datetime import timedelta

import pytest
from allauth.socialaccount.models import SocialAccount
from django.core import mail
from django.test import Client
from django.utils import timezone

from artifactbridge.core.models import Receipt
from artifactbridge.workspaces import first_run, invitations, members, passwords
from artifactbridge.workspaces.models import Link, Member, User, Workspace
from artifactbridge.workspaces.signals import first_admin_created
from tests.artifactbridge.workspaces.helpers import (
    NEW_PASSWORD,
    PASSWORD,
    link_in,
    path_of,
    sign_in,
    who,
)
from tests.processes import eventually

ADMIN = {
    "name": "Admin",
    "email": " Admin@Example.com ",
    "password": PASSWORD,
    "workspace_name": "Example",
}
NEWCOMER = {"name": "Newcomer", "password": PASSWORD}


def invite(admin, email="new@example.com", **options):
    return path_of(invitations.invite(actor=admin, email=email, **options)[1])


def reset_link(admin, member):
    return path_of(passwords.reset_link_from_admin(actor=admin, member_id=member.pk)[1])


def test_a_setup_link_creates_one_admin_and_opens_the_receivers_page(db, client):
    def receiver(member, **_):
        return f"/welcome/{member.name}"

    first, second = path_of(first_run.setup_link()), path_of(first_run.setup_link())
    assert "no admin yet" in client.get("/accounts/login/").text
    first_admin_created.connect(receiver)
    response = client.post(first, ADMIN)
    first_admin_created.disconnect(receiver)

    admin = Member.objects.get()
    assert (admin.is_admin, admin.user.email) == (True, "admin@example.com")
    assert (response.url, who(client)) == ("/welcome/Admin", str(admin.user_id))
    assert first_run.setup_link() is None
    assert [Client().post(link, ADMIN).status_code for link in (first, second)] == [404, 404]


@pytest.mark.parametrize(
    "fault",
    [{"password": "short"}, {"password": "qwertyuiop"}, {"email": "nobody"}, {"name": "a\0b"}],
)
def test_a_refused_setup_writes_nothing_and_keeps_its_link(db, client, fault):
    link = path_of(first_run.setup_link())
    assert client.post(link, ADMIN | fault).status_code == 400
    assert not Workspace.objects.exists()
    assert client.post(link, ADMIN).status_code == 302


def test_a_setup_link_dies_once_a_command_has_added_an_admin(db, client):
    link = path_of(first_run.setup_link())
    members.add_member(
        workspace=members.create_workspace("A"), email="a@example.com", is_admin=True
    )
    assert client.post(link, ADMIN).status_code == 404


@pytest.mark.parametrize(
    "path", ["/accounts/signup/", "/accounts/email/", "/accounts/3rdparty/signup/"]
)
def test_there_is_no_sign_up(db, client, path):
    assert client.get(path).status_code == 404


def test_an_invitation_works_once(admin, signed_in, client):
    page = signed_in(admin).post("/settings/members", {"email": "New@Example.com", "role": "admin"})
    link = link_in(page)
    assert link.removeprefix("/join/") not in str(Link.objects.values())
    assert "new@example.com" in client.get(link).text

    client.post(link, NEWCOMER)

    joined = Member.objects.get(user__email="new@example.com")
    assert (joined.name, joined.is_admin, joined.workspace) == ("Newcomer", True, admin.workspace)
    assert who(client) == who(sign_in("NEW@example.com")) == str(joined.user_id)
    assert Client().post(link, NEWCOMER).status_code == 404


@pytest.mark.parametrize(
    "end", ["expired", "revoked", "replaced", "demoted", "removed", "wrong door"]
)
def test_an_invitation_ends(admin, make_member, client, end):
    other_admin = make_member(is_admin=True)
    link = invite(admin)
    match end:
        case "expired":
            Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
        case "revoked":
            invitations.revoke(actor=other_admin, invitation_id=Link.objects.get().pk)
        case "replaced":
            invite(other_admin)
        case "demoted":
            members.change_role(actor=other_admin, member_id=admin.pk, is_admin=False)
        case "removed":
            members.remove_member(actor=other_admin, member_id=admin.pk)
        case "wrong door":
            link = link.replace("/join/", "/reset/")
    assert client.post(link, NEWCOMER).status_code == 404
    assert not User.objects.filter(email="new@example.com").exists()


def test_an_invitation_never_opens_an_existing_account(member, outsider, signed_in, client):
    link = invite(outsider, member.user.email)
    for visitor in (client, signed_in(outsider)):
        assert visitor.post(link, NEWCOMER).status_code == 403
    assert who(sign_in(member.user.email)) is None

    owner = signed_in(member)
    owner.post(link)
    assert "Elsewhere" in owner.get("/settings/profile").context["request"].member.workspace.name


def test_rest_shows_an_invitations_link_once(admin, api):
    client = api(admin)
    first, again = (
        client.post(
            "/api/v1/invitations", {"email": "new@example.com"}, HTTP_IDEMPOTENCY_KEY="k"
        ).json()
        for _ in range(2)
    )
    assert again == first | {"url": None}
    assert "/join/" not in Receipt.objects.get().answer
    assert Client().get(path_of(first["url"])).status_code == 200
    assert client.delete(f"/api/v1/invitations/{first['id']}").status_code == 204
    assert client.get("/api/v1/invitations").json()["results"] == []


def test_a_reset_link_works_once_and_ends_other_sessions(admin, make_member, signed_in, client):
    member = make_member(password=PASSWORD)
    old_browser = sign_in(member.user.email)
    assert signed_in(admin).post(f"/settings/members/{admin.pk}/reset-link").status_code == 403
    replaced = reset_link(admin, member)
    link = link_in(signed_in(admin).post(f"/settings/members/{member.pk}/reset-link"))

    assert client.get(replaced).status_code == 404
    assert client.post(link, {"password": "short"}).status_code == 400
    client.post(link, {"password": NEW_PASSWORD})

    assert who(client) == who(sign_in(member.user.email, NEW_PASSWORD)) == str(member.user_id)
    assert old_browser.get("/settings/profile").status_code == 302
    assert client.post(link, {"password": PASSWORD}).status_code == 404


@pytest.mark.parametrize("shared_with", ["workspace", "sso"])
def test_an_admin_cannot_reset_a_shared_account(
    admin, member, outsider, signed_in, client, shared_with
):
    earlier = reset_link(admin, member)
    if shared_with == "sso":
        SocialAccount.objects.create(user=member.user, provider="sso", uid="1")
    else:
        members.add_member(workspace=outsider.workspace, email=member.user.email)

    refused = signed_in(admin).post(f"/settings/members/{member.pk}/reset-link")

    assert (refused.status_code, "artifactbridge reset-password" in refused.text) == (403, True)
    assert client.post(earlier, {"password": NEW_PASSWORD}).status_code == 403
    from_server = path_of(passwords.reset_link_from_server(member.user))
    assert client.post(from_server, {"password": NEW_PASSWORD}).status_code == 302


def test_a_forgotten_password_is_mailed_without_telling_who_exists(
    member, client, settings, django_capture_on_commit_callbacks
):
    assert "reset-password EMAIL" in client.get("/accounts/forgot/").text
    settings.EMAIL_IS_CONFIGURED = True

    def ask(email):
        with django_capture_on_commit_callbacks(execute=True):
            return client.post("/accounts/forgot/", {"email": email})

    assert "on its way" in ask("nobody@example.com").text
    assert "on its way" in ask(member.user.email).text
    [message] = eventually(lambda: mail.outbox)
    assert message.to == [member.user.email]
    assert member.user.email in client.get(path_of(message.body.split()[5])).text
    assert [ask("nobody@example.com").status_code for _ in range(3)] == [200, 200, 429]
