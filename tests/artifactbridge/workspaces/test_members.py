import base64
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from artifactbridge.core.errors import Refusal
from artifactbridge.workspaces import members
from artifactbridge.workspaces.audiences import create_audience
from artifactbridge.workspaces.models import AuditEntry, Grant
from artifactbridge.workspaces.signals import member_removed

ADMIN_PAGES = [
    "/settings/workspace",
    "/settings/members",
    "/settings/audit",
    "/settings/audit.csv",
    "/settings/webhooks",
    "/workspaces/new",
]


def test_me(member, api):
    me = api(member, ["read"]).get("/api/v1/me").json()
    assert (me["id"], me["email"], me["is_admin"]) == (str(member.pk), member.user.email, False)
    assert (me["workspace"]["name"], me["token"]["scopes"]) == ("Example", ["read"])


def test_removal_ends_grants_tokens_and_pages_for_good(admin, member, api, signed_in):
    create_audience(member, everyone=False)
    token, browser = api(member), signed_in(member)

    assert api(admin).delete(f"/api/v1/members/{member.pk}").status_code == 204

    page = browser.get("/settings/profile")
    assert (page.status_code, "Sign out" in page.text) == (403, True)
    members.add_member(workspace=admin.workspace, email=member.user.email)
    assert token.get("/api/v1/me").status_code == 401
    assert not Grant.objects.filter(member=member).exists()


def test_a_failing_receiver_undoes_the_removal(admin, member, api):
    def receiver(member, **_):
        raise Refusal(f"Cannot let go of {member.name}.")

    token = api(member)
    member_removed.connect(receiver)
    refused = api(admin).delete(f"/api/v1/members/{member.pk}")
    member_removed.disconnect(receiver)

    assert refused.json()["error"]["message"] == "Cannot let go of Member."
    assert token.get("/api/v1/me").status_code == 200


def test_the_last_admin_stays(admin, member, api):
    client, url = api(admin), f"/api/v1/members/{admin.pk}"
    for refused in (client.delete(url), client.patch(url, {"is_admin": False})):
        assert (refused.status_code, refused.json()["error"]["code"]) == (409, "last_admin")
    client.patch(f"/api/v1/members/{member.pk}", {"is_admin": True})
    assert client.patch(url, {"is_admin": False}).json()["is_admin"] is False
    assert client.patch(url, {"is_admin": True}).status_code == 403


@pytest.mark.parametrize("whom", ["themselves", "each other"])
def test_two_admins_racing_leave_one(transactional_db, make_member, whom):
    def race(act, actor, target):
        start.wait()
        try:
            return act(actor=actor, member_id=target.pk)
        except Refusal:
            return None
        finally:
            connection.close()

    def demote(**who):
        return members.change_role(**who, is_admin=False)

    for _ in range(5):
        workspace, start = members.create_workspace("Race"), Barrier(2)
        admins = [make_member(is_admin=True, workspace=workspace) for _ in range(2)]
        targets = admins if whom == "themselves" else admins[::-1]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(race, [demote, members.remove_member], admins, targets))
        assert workspace.members.filter(is_admin=True, removed_at=None).count() == 1


def test_a_member_may_leave_but_not_manage(admin, member, colleague, signed_in):
    browser = signed_in(member)
    assert {browser.get(path).status_code for path in ADMIN_PAGES} == {403}
    for action in ("remove", "role", "reset-link"):
        assert browser.post(f"/settings/members/{colleague.pk}/{action}").status_code == 403
    browser.post(f"/settings/members/{member.pk}/remove")
    assert set(members.colleagues(admin)) == {admin, colleague}


def test_an_admin_has_no_say_in_another_workspace(member, outsider, signed_in, api):
    for action in ("remove", "role", "reset-link"):
        response = signed_in(outsider).post(f"/settings/members/{member.pk}/{action}")
        assert response.status_code == 404
    listed = api(outsider).get("/api/v1/members").json()["results"]
    assert [person["name"] for person in listed] == ["Outsider"]


def test_workspace_settings(admin, signed_in, api):
    signed_in(admin).post("/settings/workspace", {"name": "  New \t name "})
    workspace = api(admin).patch("/api/v1/workspace", {}).json()
    assert (workspace["name"], workspace["spaces_enabled"]) == ("New name", False)
    assert AuditEntry.objects.filter(action="workspace.changed", actor=admin).exists()


def test_creating_and_switching_workspaces(admin, outsider, signed_in):
    browser = signed_in(admin)

    def current(**headers):
        return browser.get(
            "/settings/workspace", headers=headers
        ).wsgi_request.member.workspace.name

    browser.post("/workspaces/new", {"name": "Second"})
    assert current() == "Second"
    assert current(**{"X-ArtifactBridge-Workspace": str(admin.workspace_id)}) == "Example"
    foreign = {"X-ArtifactBridge-Workspace": str(outsider.workspace_id)}
    assert browser.get("/settings/workspace", headers=foreign).status_code == 403
    for refused in (outsider.workspace_id, "nonsense"):
        assert browser.post("/workspaces/switch", {"workspace_id": refused}).status_code == 404
    browser.post("/workspaces/switch", {"workspace_id": admin.workspace_id})
    assert current() == "Example"


def test_the_members_page_is_paged_and_flat(
    admin, make_member, signed_in, django_assert_max_num_queries
):
    for number in range(55):
        make_member(f"<b>Member {number:02}")
    browser = signed_in(admin)
    with django_assert_max_num_queries(12):
        first = browser.get("/settings/members")
    rest = browser.get(f"/settings/members{first.context['page'].next}")

    assert "<b>Member" not in first.text
    assert len({*first.context["page"].rows, *rest.context["page"].rows}) == 56
    assert len(browser.get("/settings/members?q=member+07").context["page"].rows) == 1


def test_members_are_found_whatever_the_case_of_any_letter(admin, make_member, signed_in):
    named = make_member("Éditeur")
    assert signed_in(admin).get("/settings/members?q=éDIT").context["page"].rows == [named]


def test_a_cursor_with_a_nul_is_no_server_error(transactional_db, admin, signed_in):
    cursor = base64.b64encode(b"p=%00").decode()
    assert signed_in(admin).get("/settings/members", {"cursor": cursor}).status_code < 500
