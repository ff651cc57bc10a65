from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artifactbridge.core.errors import Invalid
from artifactbridge.workspaces.models import AuditEntry
from delegations.executors import urls
from delegations.executors.models import Agent, Executor
from delegations.executors.names import checked_name, fold
from delegations.lifecycle.models import Delegation
from delegations.triggers.mentions import mentioned
from tests.peers.hermes import Hermes
from tests.peers.proxy import Proxy
from tests.peers.scripted import ScriptedPeer

AWKWARD = "ab1é .-_'’&#;!()*`[]<>@＠\\~|/:\u200d\u202e日ß"


@settings(max_examples=400, deadline=None, database=None)
@given(st.text(AWKWARD, max_size=7) | st.text(max_size=4))
def test_every_accepted_name_can_be_mentioned(typed):
    try:
        name = checked_name(f"A{typed}")
    except Invalid:
        return
    assert mentioned(f"Ask @{name} and _then_ *wait*", [fold(name)]) == [fold(name)]


@pytest.mark.parametrize("name", ["Zoë O’Neil", "C++ helper", "code_review", "R&D (EU)", "研究"])
def test_ordinary_names_are_accepted(name):
    assert checked_name(f" @{name} ") == name


def test_names_are_unique_as_mentions_compare_them(add, running, api, admin):
    hermes = running(Hermes())
    first = add(hermes, name="Zoë Bot").data
    second = add(hermes, name="ZOE  bot")
    assert (second.status_code, second.data["error"]["code"]) == (409, "name_taken")
    assert Executor.objects.count() == 1
    assert "cannot contain *" in add(hermes, name="a*b").data["error"]["message"]

    assert api(admin).delete(f"/api/v1/agents/{first['id']}").status_code == 204
    assert add(hermes, name="ZOE bot").status_code == 201


def test_a_repeated_request_adds_one_agent_and_shows_its_key_once(api, admin, running):
    hermes = running(Hermes())
    body = {"name": "Hermes", "url": hermes.url, "bearer_token": hermes.token}
    first, again = (
        api(admin).post("/api/v1/agents", body, headers={"Idempotency-Key": "k"}).data
        for _ in range(2)
    )
    assert first["id"] == again["id"]
    assert (len(first["credential"]), again["credential"]) == (47, "agw_[redacted]")


def test_sharing_decides_who_sees_an_agent(make_agent, api, admin, member, colleague):
    path = f"/api/v1/agents/{make_agent().pk}"
    change = {"visibility": "private", "member_ids": [member.pk], "max_concurrency": 2}
    assert api(admin).patch(path, change | {"name": "Scout"}).data["max_concurrency"] == 2

    def names(viewer, query=""):
        return [each["name"] for each in api(viewer).get(f"/api/v1/agents{query}").data["results"]]

    assert (names(member), names(colleague), names(admin)) == (["Scout"], [], [])
    assert names(admin, "?managed=true") == ["Scout"]
    assert api(colleague).get(path).status_code == 404
    assert api(member).get("/api/v1/agents?managed=true").status_code == 403
    assert "invalid" not in str(api(member).get(path).data)


def test_only_an_admin_of_the_workspace_manages_anything(make_agent, api, admin, member, outsider):
    agent, runner = make_agent(kind="fleet"), make_agent("Runner", kind="runner").executor
    tried = 0
    for route in urls.api_patterns:
        path = f"/api/v1/{route.pattern}".replace("<uuid:agent_id>", str(agent.pk))
        path = path.replace("<uuid:executor_id>", str(runner.pk))
        for method in ("get", "post", "patch", "delete"):
            is_for_everyone = method == "get" and "agents" in path
            if hasattr(route.callback.cls, method) and not is_for_everyone:
                for client in (api(member), api(admin, ["read", "write"])):
                    assert getattr(client, method)(path).status_code == 403, (method, path)
                if "<" in str(route.pattern):
                    assert getattr(api(outsider), method)(path).status_code == 404, (method, path)
                tried += 1
    assert tried == 18
    assert not AuditEntry.objects.filter(action__regex="^(agent|runner|executor)").exists()


def test_a_pooled_agent_warns_about_its_space(api, admin, member, colleague, make_space):
    def create(**fields):
        return api(admin).post("/api/v1/agents", {"name": "Pool", "kind": "pooled"} | fields)

    assert "space_id" in create().data["error"]["message"]
    assert create(space_id=make_space(owner=member, everyone=False).pk).status_code == 404
    assert create(space_id=uuid4(), url="h.invalid").status_code == 400

    created = create(space_id=make_space(everyone=False).pk).data

    path = f"/api/v1/agents/{created['id']}"
    assert "credential" not in created
    assert created["warning"].startswith("2 members who may mention")
    assert api(member).get(path).data["space_id"] is None
    assert api(admin).patch(path, {"visibility": "private"}).data["warning"] is None
    assert api(admin).post(f"{path}/replace-key").data["error"]["code"] == "pooled_agent"


def test_the_stored_bearer_never_goes_to_a_new_url(add, api, admin, running):
    old, new = running(Hermes()), running(Hermes())
    path = f"/api/v1/agents/{add(old).data['id']}/change-endpoint"
    assert api(admin).post(path, {"url": new.url}).data["error"]["code"] == "bearer_required"
    assert api(admin).post(path, {"url": new.url, "bearer_token": "wrong"}).status_code == 400
    assert Executor.objects.get().connection.url == f"{old.url}/"


def test_hermes_is_known_under_any_provider_name(add, running):
    hermes = running(Hermes())
    hermes.provider = "Example Ltd"
    add(hermes)
    executor = Executor.objects.get()
    assert (executor.connection.is_hermes, executor.requests_per_minute) == (True, 55)


@pytest.mark.parametrize(("chosen", "limit"), [({}, 55), ({"requests_per_minute": 600}, 600)])
def test_the_request_budget_follows_the_endpoint_unless_an_admin_set_it(
    add, api, admin, running, chosen, limit
):
    hermes = running(Hermes())
    path = f"/api/v1/agents/{add(running(ScriptedPeer()), **chosen).data['id']}/change-endpoint"
    moved = api(admin).post(path, {"url": hermes.url, "bearer_token": hermes.token})
    assert moved.data["requests_per_minute"] == limit


def test_pausing_holds_the_queue_until_resumed(hermes, ask, rest, admin):
    assert rest(admin).post(f"/agents/{hermes.agent_id}/pause").json()["is_paused"] is True
    task = ask()
    task.reaches("queued", note="agent_paused")
    rest(admin).post(f"/agents/{hermes.agent_id}/resume")
    hermes.next_turn().finish("Done")
    task.reaches("answered")


def test_a_replaced_key_stops_at_once(hermes, ask, rest, admin):
    ask()
    turn = hermes.next_turn()
    assert turn.call("read_brief")["ok"]
    credential = rest(admin).post(f"/agents/{hermes.agent_id}/replace-key").json()["credential"]
    assert turn.call("read_brief")["error"] == "unauthorized"
    hermes.credential = credential
    assert turn.call("read_brief")["ok"]


def test_tasks_under_way_keep_their_endpoint(hermes, running, ask, rest, admin):
    earlier, old_turn, new = ask(), hermes.next_turn(), running(Hermes())
    body = {"url": new.url, "bearer_token": new.token}
    assert rest(admin).post(f"/agents/{hermes.agent_id}/change-endpoint", json=body).is_success
    new.requests.clear()

    hermes.cut()
    old_turn.finish("From the old one")
    earlier.reaches("answered", result="From the old one")
    assert new.requests == []
    later = ask()
    new.next_turn().finish("From the new one")
    later.reaches("answered", result="From the new one")


def test_a_new_bearer_for_the_same_url_mends_tasks_under_way(hermes, ask, rest, admin):
    task, turn = ask(), hermes.next_turn()
    task.reaches("running")
    status = f"/executors/{Agent.objects.get(pk=hermes.agent_id).executor_id}/status"
    hermes.token = "rotated"
    hermes.cut()
    task.reaches("rechecking", note="unauthorized")
    assert rest(admin).get(status).json()["health"]["code"] == "unauthorized"
    turn.finish("Done")

    rest(admin).post(f"/agents/{hermes.agent_id}/change-endpoint", json={"bearer_token": "rotated"})

    task.post("reconcile")
    task.reaches("answered", result="Done")
    assert rest(admin).get(status).json()["health"]["code"] == "ready"


def test_a_new_endpoint_clears_the_old_one_s_trouble(connect, running, ask, rest, admin):
    hermes = connect(Hermes())
    hermes.stop()
    task = ask()
    task.reaches("queued", note="unreachable")
    new = running(Proxy(running(Hermes())))
    body = {"url": new.url, "bearer_token": new.token}
    saved = rest(admin).post(f"/agents/{hermes.agent_id}/change-endpoint", json=body).json()
    assert saved["trouble"] == ""
    new.peer.next_turn().finish("Done")
    task.reaches("answered")


def test_removing_an_agent_cancels_its_tasks_and_keeps_history(hermes, ask, rest, admin):
    done = ask()
    hermes.next_turn().finish("Kept")
    done.reaches("answered")
    under_way, turn = ask(), hermes.next_turn()

    assert rest(admin).delete(f"/agents/{hermes.agent_id}").status_code == 204

    under_way.reaches("canceled", note="agent_removed")
    assert turn.call("read_brief")["error"] == "unauthorized"
    assert (done.get()["result"], done.get()["agent"]["name"]) == ("Kept", "Hermes")
    assert Delegation.objects.filter(agent=hermes.agent_id).count() == 2
    assert rest(admin).get("/agents").json()["results"] == []
    actions = AuditEntry.objects.filter(actor=admin).values_list("action", flat=True)
    assert {"agent.added", "agent.removed"} <= set(actions)
