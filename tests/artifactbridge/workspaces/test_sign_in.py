"""Passwords, limits on attempts, and the second factor."""

import httpx
import pytest
from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet

from artifactbridge.core.secrets import cipher
from artifactbridge.workspaces import passwords, totp
from artifactbridge.workspaces.models import AuditEntry
from tests.artifactbridge.workspaces.helpers import (
    NEW_PASSWORD,
    PASSWORD,
    code_for,
    path_of,
    sign_in,
    who,
)

CHECK = "/accounts/2fa/authenticate/"


@pytest.fixture
def member(make_member):
    return make_member(password=PASSWORD)


@pytest.fixture
def totp_secret(member, django_capture_on_commit_callbacks):
    browser, activate = sign_in(member.user.email), "/accounts/2fa/totp/activate/"
    confirm = browser.get(activate).url
    assert browser.get(confirm).status_code == 200
    browser.post(confirm, {"password": PASSWORD})
    secret = browser.get(activate).context["form"].secret
    with django_capture_on_commit_callbacks(execute=True):
        browser.post(activate, {"code": code_for(secret)})
    member.recovery_codes = browser.get("/accounts/2fa/recovery-codes/").context["unused_codes"]
    return secret


def test_signing_in_and_out(member):
    browser = sign_in(f" {member.user.email.upper()} ", QUERY_STRING="next=https://example.org/")
    assert (who(browser), browser.response.url) == (str(member.user_id), "/")
    assert AuditEntry.objects.filter(action="account.signed_in", actor=member).count() == 1
    browser.post("/accounts/logout/")
    assert who(browser) is None


def test_wrong_passwords_lock_an_account_from_every_address(member):
    for number in range(5):
        wrong = sign_in(member.user.email, "wrong", REMOTE_ADDR=f"10.0.0.{number}")
        assert "the password is wrong" in wrong.response.text
    locked = sign_in(member.user.email)
    assert (who(locked), "Too many wrong attempts" in locked.response.text) == (None, True)


@pytest.mark.parametrize(("peer", "is_proxy"), [("172.18.0.2", True), ("93.184.215.14", False)])
def test_only_our_own_proxy_may_name_the_client(member, settings, peer, is_proxy):
    settings.ACCOUNT_RATE_LIMITS = {"login_failed": "2/m/ip"}

    def attempt(password, forwarded):
        return sign_in(
            member.user.email, password, REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded
        )

    for number in range(2):
        attempt("wrong", f"192.0.2.{number}, 198.51.100.1")
    assert who(attempt(PASSWORD, "192.0.2.9, 198.51.100.1")) is None
    assert (who(attempt(PASSWORD, "198.51.100.2")) is not None) == is_proxy


def test_changing_name_and_password(member):
    browser, other = sign_in(member.user.email), sign_in(member.user.email)
    browser.post("/settings/profile", {"name": "Renamed"})

    def change(current):
        form = {"current": current, "password": NEW_PASSWORD}
        return browser.post("/settings/profile/password", form).status_code

    assert [change("wrong"), change(""), change(PASSWORD)] == [400, 400, 302]
    assert "Renamed" in browser.get("/settings/profile").text
    assert other.get("/settings/profile").status_code == 302
    assert who(sign_in(member.user.email, NEW_PASSWORD))


def test_each_code_signs_in_once(member, totp_secret):
    assert totp_secret not in str(list(Authenticator.objects.values()))
    assert AuditEntry.objects.filter(action="account.totp_activated").exists()
    for code in (code_for(totp_secret), member.recovery_codes[0]):
        first, second = sign_in(member.user.email), sign_in(member.user.email)
        assert (who(first), first.get(first.response.url).status_code) == (None, 200)
        first.post(CHECK, {"code": code})
        assert "Incorrect code" in second.post(CHECK, {"code": code}).text
        assert (who(first), who(second)) == (str(member.user_id), None)


def test_guessing_codes_is_limited(member, totp_secret):
    browser = sign_in(member.user.email)
    for _ in range(5):
        browser.post(CHECK, {"code": "wrong"})
    assert "Too many" in browser.post(CHECK, {"code": code_for(totp_secret)}).text


def test_a_reset_link_does_not_skip_the_second_factor(member, totp_secret, client):
    link = path_of(passwords.reset_link_from_server(member.user))
    assert (client.post(link, {"password": NEW_PASSWORD}).url, who(client)) == (CHECK, None)
    totp.turn_off(member.user)
    assert who(sign_in(member.user.email, NEW_PASSWORD))


def test_codes_survive_a_change_of_key(member, totp_secret, settings, request):
    request.addfinalizer(cipher.cache_clear)
    new_key = Fernet.generate_key().decode()
    settings.ENCRYPTION_KEYS = [new_key, *settings.ENCRYPTION_KEYS]
    cipher.cache_clear()
    totp.reencrypt_secrets()
    settings.ENCRYPTION_KEYS = [new_key]
    cipher.cache_clear()

    for code in (code_for(totp_secret), member.recovery_codes[0]):
        browser = sign_in(member.user.email)
        browser.post(CHECK, {"code": code})
        assert who(browser)


def test_wrong_attempts_count_across_processes(server, client):
    form = {"login": "locked@example.com", "password": "wrong"}
    for _ in range(5):
        assert "the password is wrong" in client.post("/accounts/login/", form).text
    with httpx.Client(base_url=server.url) as browser:
        browser.get("/accounts/login/")
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        assert "Too many wrong attempts" in browser.post("/accounts/login/", data=form).text
