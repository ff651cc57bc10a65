import httpx
import pytest
from django.test import Client

from artifactbridge.workspaces import invitations, members
from artifactbridge.workspaces.models import Member, User
from tests.artifactbridge.workspaces.helpers import PASSWORD, sign_in, who
from tests.artifactbridge.workspaces.provider import CLIENT_ID, CLIENT_SECRET, Provider


@pytest.fixture
def provider(settings, admin):
    with Provider() as provider:
        settings.OIDC_ISSUER = provider.url
        settings.OIDC_DOMAINS = ["staff.example"]
        app = {
            "provider_id": settings.OIDC_PROVIDER_ID,
            "client_id": CLIENT_ID,
            "secret": CLIENT_SECRET,
            "settings": {"server_url": provider.url, "oauth_pkce_enabled": True},
        }
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
        yield provider


@pytest.fixture
def through_sso(provider, settings):
    def visit(email, browser=None, **claims):
        provider.claims = {"sub": email, "email": email, "email_verified": True} | claims
        browser = browser or Client()
        callback = httpx.get(browser.get("/accounts/sso/?next=/inbox").url).headers["Location"]
        assert callback.startswith(f"{settings.PUBLIC_URL}/accounts/sso/callback?")
        browser.response = browser.get(callback)
        return browser

    return visit


def test_a_verified_domain_admits_a_member_until_they_are_removed(admin, outsider, through_sso):
    browser = through_sso("New@Staff.example", name="New Member")

    joined = Member.objects.get(user=who(browser))
    assert (joined.name, joined.workspace, joined.is_admin) == (
        "New Member",
        admin.workspace,
        False,
    )
    assert (browser.response.url, joined.user.has_usable_password()) == ("/inbox", False)
    assert who(through_sso("New@Staff.example")) == str(joined.user_id)
    assert browser.get("/accounts/2fa/totp/activate/").status_code == 200

    members.remove_member(actor=admin, member_id=joined.pk)
    assert who(through_sso("New@Staff.example")) is None


def test_the_domains_workspace_can_be_chosen(outsider, through_sso, settings):
    settings.OIDC_WORKSPACE = outsider.workspace_id
    assert (
        Member.objects.get(user=who(through_sso("a@staff.example"))).workspace.name == "Elsewhere"
    )


def test_an_invitation_admits_another_domain(outsider, through_sso):
    invitations.invite(actor=outsider, email="guest@example.org", is_admin=True)
    joined = Member.objects.get(user=who(through_sso("guest@example.org")))
    assert (joined.workspace, joined.is_admin) == (outsider.workspace, True)
    assert not invitations.pending(outsider).exists()


@pytest.mark.parametrize(
    ("email", "claims"),
    [
        ("a@example.org", {}),
        ("a@sub.staff.example", {}),
        ("a@notstaff.example", {}),
        ("a@staff.example", {"email_verified": False}),
        ("a@staff.example", {"email_verified": "false"}),
        ("a@staff.example", {"email_verified": None}),
    ],
)
def test_anyone_else_is_refused_and_leaves_no_account(through_sso, email, claims):
    browser = through_sso(email, **claims)
    assert (browser.response.status_code, who(browser)) == (403, None)
    assert not User.objects.filter(email=email).exists()


def test_an_account_with_a_password_is_joined_only_by_its_owner(
    make_member, admin, signed_in, through_sso
):
    email = make_member(password=PASSWORD).user.email
    assert "already has a password" in through_sso(email).response.text
    assert through_sso(email, signed_in(admin)).response.status_code == 403

    owner = who(through_sso(email, sign_in(email)))

    assert who(through_sso(email)) == owner == str(User.objects.get(email=email).pk)
    assert who(through_sso(email, sub="someone else")) is None


def test_a_token_for_another_client_is_refused(provider, through_sso):
    provider.audience = "another client"
    browser = through_sso("a@staff.example")
    assert (browser.response.status_code, who(browser)) == (502, None)


def test_a_callback_that_this_browser_did_not_start_is_refused(provider, client):
    provider.claims = {"sub": "1", "email": "a@staff.example", "email_verified": True}
    callback = httpx.get(Client().get("/accounts/sso/").url).headers["Location"]
    assert (client.get(callback).status_code, who(client)) == (403, None)


def test_a_provider_that_is_down_gives_a_clear_page(provider, client):
    provider.stop()
    assert "could not be reached" in client.get("/accounts/sso/").text


def test_it_is_off_by_default(db, client):
    assert client.get("/accounts/sso/").status_code == 404
    assert "Continue with" not in client.get("/accounts/login/").text
