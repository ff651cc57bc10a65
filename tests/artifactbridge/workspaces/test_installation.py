"""A new installation, from its first link on, in real processes and a real browser."""

import re
import ssl

import httpx
import pytest
import trustme
from playwright.sync_api import expect

from tests.artifactbridge.workspaces.helpers import NEW_PASSWORD, PASSWORD
from tests.artifactbridge.workspaces.provider import CLIENT_ID, CLIENT_SECRET, Provider
from tests.processes import Server, eventually


@pytest.fixture
def provider(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "roots.pem")
    with Provider(ssl_context=context) as provider:
        yield provider


@pytest.fixture
def installation(tmp_path, provider):
    with Server(
        tmp_path,
        SSL_CERT_FILE=tmp_path / "roots.pem",
        ARTIFACTBRIDGE_OIDC_ISSUER=provider.url,
        ARTIFACTBRIDGE_OIDC_CLIENT_ID=CLIENT_ID,
        ARTIFACTBRIDGE_OIDC_CLIENT_SECRET=CLIENT_SECRET,
        ARTIFACTBRIDGE_OIDC_DOMAINS="staff.example",
    ) as server:
        yield server
    assert "Traceback" not in server.log.read_text()


def submit(page, button, **fields):
    for label, text in fields.items():
        page.get_by_label(re.compile(label.replace("_", "."), re.I)).fill(text)
    page.get_by_role("button", name=button, exact=True).click()


def expect_signed_in(page, email):
    page.wait_for_url(lambda url: not re.search("/(setup|join|reset|accounts)/", url))
    page.goto("/settings/profile")
    expect(page.locator("main")).to_contain_text(email)


def test_first_admin_invitation_reset_and_single_sign_on(installation, provider, new_page):
    admin, member, staff = (
        new_page(base_url=installation.url, ignore_https_errors=True) for _ in range(3)
    )

    printed = eventually(lambda: re.search(r"http\S+/setup/[\w-]+", installation.log.read_text()))
    admin.goto(printed.group())
    submit(
        admin,
        "Create and sign in",
        your_name="Admin",
        e_mail="admin@example.com",
        password="qwertyuiop",
    )
    expect(admin.get_by_role("alert")).to_contain_text("too common")
    admin.problems.clear()
    submit(admin, "Create and sign in", password=PASSWORD)
    expect_signed_in(admin, "admin@example.com")

    admin.goto("/settings/members")
    submit(admin, "Invite")
    submit(admin, "Create invitation", e_mail="member@example.com")
    invitation = admin.locator(".secret code").inner_text()
    member.goto(invitation)
    submit(member, "Join", your_name="Member", password=PASSWORD)
    expect_signed_in(member, "member@example.com")
    assert httpx.get(invitation).status_code == 404

    reset = installation.run("reset-password", "Member@example.com").strip()
    member.goto(reset)
    submit(member, "Save and sign in", new_password=NEW_PASSWORD)
    expect_signed_in(member, "member@example.com")

    provider.claims = {"sub": "1", "email": "staff@staff.example", "email_verified": True}
    staff.goto("/inbox")
    staff.get_by_role("link", name="Continue with single sign-on").click()
    expect_signed_in(staff, "staff@staff.example")

    stored = b"".join(path.read_bytes() for path in installation.data_dir.glob("*.sqlite3*"))
    for secret in (PASSWORD, CLIENT_SECRET, invitation[-43:], reset[-43:]):
        assert secret.encode() not in stored + installation.log.read_bytes()
