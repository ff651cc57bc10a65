import re
from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from artifactbridge.workspaces import tokens
from artifactbridge.workspaces.models import ApiToken
from delegations.lifecycle.starting import delegate
from rooms.actions import create_room
from spaces.library.actions.documents import create_document


def me(secret):
    return APIClient(HTTP_AUTHORIZATION=f"Bearer {secret}").get("/api/v1/me")


def test_a_token_is_shown_once_then_used_and_revoked(member, colleague, signed_in):
    browser = signed_in(member)
    page = browser.post("/settings/tokens", {"name": "Laptop", "scopes": ["read"], "days": "7"})
    secret = re.search(r"afb_[\w-]{43}", page.text).group()
    assert "Never used" in page.text

    token = me(secret).json()["token"]
    later = browser.get("/settings/tokens").text
    assert (secret in later, "Never used" in later) == (False, False)
    assert (ApiToken.objects.get().expires_at - timezone.now()).days == 6

    revoke = f"/settings/tokens/{token['id']}/revoke"
    assert signed_in(colleague).post(revoke).status_code == 404
    browser.post(revoke)
    assert me(secret).status_code == 401


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ({"scopes": []}, 400),
        ({"scopes": ["root"]}, 400),
        ({"scopes": ["write"]}, 400),
        ({"scopes": ["read", "admin"]}, 403),
        ({"days": "-1"}, 400),
        ({"name": " "}, 400),
    ],
)
def test_a_bad_token_is_refused(member, signed_in, fault, status):
    form = {"name": "Laptop", "scopes": ["read"]} | fault
    assert signed_in(member).post("/settings/tokens", form).status_code == status
    assert not ApiToken.objects.exists()


def test_an_expired_token_says_so(member):
    past = timezone.now() - timedelta(seconds=1)
    _, secret = tokens.create_token(member=member, name="Old", scopes=["read"], expires_at=past)
    assert "expired" in me(secret).json()["error"]["message"]


def test_a_token_replaces_only_its_own_predecessor(member, colleague):
    secrets = [
        tokens.create_token(member=owner, name=name, scopes=["read"], replace=True)[1]
        for owner, name in [
            (member, "Hermes"),
            (member, "Laptop"),
            (colleague, "Hermes"),
            (member, "Hermes"),
        ]
    ]
    assert [me(secret).status_code for secret in secrets] == [401, 200, 200, 200]


def test_no_cache_keeps_a_new_token_or_shares_an_export(admin, signed_in):
    browser = signed_in(admin)
    shown = browser.post("/settings/tokens", {"name": "Laptop", "scopes": "read"})
    assert ("afb_" in shown.text, shown["Cache-Control"]) == (True, "no-store")
    assert browser.get("/settings/audit.csv")["Cache-Control"] == "private, no-cache"


def test_an_admins_powers_need_the_admin_scope(api, admin, member, room, make_agent):
    agent, unshared = make_agent(), make_agent("Unshared", everyone=False)
    unshared.audience.grants.all().delete()
    private = create_room(member=member, title="Private", private=True)
    here, hidden = (
        delegate(member=member, room_id=each.pk, agent_id=agent.pk, task="Go")
        for each in (room, private)
    )
    document = create_document(owner=member, title="Plan", content="", visibility="workspace")

    def statuses(client):
        responses = [
            client.get(f"/api/v1/agents/{unshared.pk}"),
            client.post(f"/api/v1/delegations/{hidden.pk}/cancel"),
            client.post(f"/api/v1/delegations/{here.pk}/cancel"),
            client.post(f"/api/v1/rooms/{room.pk}/events/{here.request_id}/erase"),
            client.post(f"/api/v1/rooms/{room.pk}/close"),
            client.post(f"/api/v1/documents/{document.pk}/archive"),
        ]
        return [response.status_code for response in responses]

    assert statuses(api(admin, ["read", "write"])) == [404, 404, 403, 403, 403, 403]
    assert statuses(api(admin)) == [200] * 6
