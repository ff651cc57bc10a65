"""A task with a Space: the agent through the official MCP client, members through REST."""

import json
from uuid import uuid4

import httpx
import pytest

from artifactbridge.workspaces.audiences import create_audience
from delegations.executors.models import Agent
from delegations.lifecycle.models import Delegation
from rooms.actions import set_room_space
from spaces.catalog import graph
from spaces.catalog.actions import create_space, delete_space, register_skill
from spaces.library.actions.documents import create_document, set_archived
from spaces.library.actions.folders import create_folder
from tests.agent_gateway.tools.direct import DirectTask
from tests.peers.plugin import SPACE_TOOLS

UNAVAILABLE = "Space unavailable. Tell the person who sent this task, and ask what to do."
CANNOT_READ = (
    "If you can't read the Space, or you don't have artifactbridge_read_space_context, say in the "
    "Room that you can't load the Space and ask what to do. Don't carry on as if you had read it."
)


class Marketing:
    """A colleague's private Space, shared with the sender, as are its document and skill."""

    def __init__(self, client, sender):
        self.client = client
        self.shared = {"visibility": "private", "member_ids": [str(sender.pk)]}
        self.plan = self.document("Plan", "Launch in May")
        self.style = self.document("Style", "Be brief")
        self.send("POST", "/skills", document_id=self.style, slug="style")
        self.id = self.send(
            "POST",
            "/spaces",
            name="Marketing",
            description="How we launch",
            document_ids=[self.plan],
            skill_slugs=["style"],
            **self.shared,
        )["id"]

    def send(self, method, path, **body):
        response = self.client.request(method, path, json=body)
        assert response.is_success, response.text
        return response.content and response.json()

    def document(self, title, content="Text", **fields):
        body = {"title": title, "content": content} | self.shared | fields
        return self.send("POST", "/documents", **body)["id"]

    def change(self, **fields):
        return self.send("PATCH", f"/spaces/{self.id}", **fields)


@pytest.fixture
def space(rest, member, colleague):
    return Marketing(rest(colleague), member)


@pytest.fixture
def task(hermes, ask, space):
    return ask(space_id=space.id)


@pytest.fixture
def turn(hermes, task):
    return hermes.next_turn()


def read(turn, tool="read_space_context", **arguments):
    """The plugin hands these two tools' results on whole."""
    result = turn.call(tool, **arguments)
    [block] = result["content"]
    answer = json.loads(block["text"])
    assert result["isError"] == ("error" in answer)
    assert "ok" not in answer
    return answer


def titles(items):
    return [item["title"] for item in items]


def list_tools(hermes, **headers):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    return httpx.post(hermes.tools_url, json=request, headers=headers, verify=False)


def offered(hermes, turn):
    headers = {
        "authorization": f"Bearer {hermes.credential}",
        "x-artifactbridge-delegation-token": turn.token,
    }
    return {tool["name"]: tool for tool in list_tools(hermes, **headers).json()["result"]["tools"]}


def test_the_space_is_picked_for_each_task_and_only_then_are_its_tools_offered(
    hermes, ask, turn, space, member, room
):
    set_room_space(member=member, room_id=room.pk, space_id=space.id)
    plain_task, plain = ask(), hermes.next_turn()

    tools = offered(hermes, turn)
    assert len(tools) == 11
    assert tools.keys() - offered(hermes, plain).keys() == set(SPACE_TOOLS)
    assert all(tools[name]["annotations"]["readOnlyHint"] for name in SPACE_TOOLS)
    assert plain.call("read_space_context")["error"]["code"] == -32602
    assert plain.call("read_document", document_id=space.plan)["error"] == "not_found"
    assert "Space" not in plain.text
    plain.finish("Done")
    plain_task.reaches("answered", spaces=[])


def test_a_sender_cannot_attach_a_space_that_they_cannot_open(hermes, space, rest, admin, room):
    body = {"body": "@Hermes Go", "space_id": space.id}
    assert rest(admin).post(f"/rooms/{room.pk}/messages", json=body).status_code == 404


def test_both_secrets_are_needed_and_a_personal_token_is_neither(hermes, turn, member, token_for):
    assert list_tools(hermes, authorization=f"Bearer {hermes.credential}").status_code == 401
    personal = {
        "authorization": f"Bearer {token_for(member)}",
        "x-artifactbridge-delegation-token": turn.token,
    }
    assert list_tools(hermes, **personal).status_code == 401


def test_neither_secret_opens_the_personal_endpoint_or_refreshes_a_copy(
    server, hermes, turn, space
):
    synced = space.document("Wiki", "Copy", source_url="https://wiki.example.com/page")
    space.change(document_ids=[synced])
    for bearer in [hermes.credential, turn.token]:
        headers = {
            "authorization": f"Bearer {bearer}",
            "x-artifactbridge-delegation-token": turn.token,
        }
        for path in ["/mcp", f"/api/v1/documents/{synced}/sync"]:
            reply = httpx.post(
                server.url + path, json={"content": "x"}, headers=headers, verify=False
            )
            assert reply.status_code == 401
    assert turn.call("read_document", document_id=synced)["content_md"] == "Copy"


def test_nothing_of_the_space_goes_to_the_host_unasked_and_an_old_plugin_can_ask(
    hermes, task, turn
):
    assert not any(text in turn.text for text in ["Be brief", "Launch in May", "How we launch"])

    turn.finish("[INPUT_REQUIRED] I can't load the Space. What should I do?")

    task.reaches("needs_input", question="I can't load the Space. What should I do?")
    assert set(hermes.requests) <= {"SendMessage", "GetTask", "ListTasks"}


def test_the_set_up_pins_the_plugin_that_has_the_space_tools(hermes, signed_in, admin):
    executor = Agent.objects.get(pk=hermes.agent_id).executor
    page = signed_in(admin).get(executor.get_absolute_url()).text
    assert "--ref 036c1cb1671673e6c81a987c56ca844453b9ef5f" in page


def test_the_brief_names_the_space_and_says_how_to_read_it(turn):
    for text in [turn.text, "\n".join(turn.call("read_brief")["space_instructions"])]:
        assert 'This task comes with the Space "Marketing".' in text
        assert CANNOT_READ in text
        assert "overview and description" in text
        assert "page through all of its skills" in text
        assert 'version_policy "current"' in text


def test_the_agent_sees_what_the_sender_sees_at_each_read(turn, space):
    context = read(turn)
    assert context["description"] == "How we launch"
    assert "Marketing" in context["overview"]
    assert "Launch in May" not in json.dumps(context)
    assert turn.call("read_document", document_id=space.plan)["content_md"] == "Launch in May"

    added, hidden = space.document("Added"), space.document("Hidden", member_ids=[])
    space.change(document_ids=[space.plan, added, hidden])
    space.send("PATCH", f"/documents/{space.plan}", member_ids=[])

    context = read(turn)
    assert titles(context["direct_documents"]["items"]) == ["Added"]
    assert context["counts"]["documents"] == 1
    assert "Hidden" not in json.dumps(context)
    for document_id in [space.plan, hidden]:
        assert turn.call("read_document", document_id=document_id)["error"] == "not_found"


def test_the_space_adds_to_what_the_task_reads_and_grants_no_write(hermes, ask, space):
    listed = space.document("Listed")
    space.document("Public", visibility="workspace"), space.document("Only the sender's")
    ask(space_id=space.id, writable_document_ids=[listed])
    turn = hermes.next_turn()

    assert titles(turn.call("list_documents")["documents"]) == ["Public", "Listed", "Plan"]
    assert turn.call("propose_change", document_id=listed, proposed_md="x")["ok"]
    refusal = turn.call("propose_change", document_id=space.plan, proposed_md="x")
    assert refusal["error"] == "document_not_writable"


def test_a_synced_document_opens_from_its_cached_copy_and_takes_no_proposal(turn, space):
    synced = space.document("Wiki", "Copy", source_url="https://wiki.example.com/page")
    space.change(document_ids=[synced])

    document = turn.call("read_document", document_id=synced)

    assert (document["cached"], document["content_md"]) == (True, "Copy")
    refusal = turn.call("propose_change", document_id=synced, proposed_md="x")
    assert refusal["error"] == "document_not_writable"


def test_a_skill_loads_as_registered_or_as_it_is_now_and_reading_changes_nothing(turn, space):
    base = space.send("GET", f"/documents/{space.style}")["version_id"]
    space.send("PATCH", f"/documents/{space.style}", content="Be kind", base_version_id=base)
    before = [space.send("GET", path) for path in (f"/spaces/{space.id}", "/skills/style")]

    [item] = read(turn)["skills"]["items"]
    registered = read(turn, "read_skill", slug=item["slug"])
    current = read(turn, "read_skill", slug=item["slug"], version_policy="current")

    assert "Be brief" in registered["content_md"]
    assert "Be kind" in current["content_md"]
    assert registered["version"] != current["version"]
    assert before == [space.send("GET", path) for path in (f"/spaces/{space.id}", "/skills/style")]


def test_the_agent_pages_through_all_skills_and_a_cursor_keeps_to_its_read(turn, space):
    space.send("POST", "/skills", document_id=space.document("Tone"), slug="tone")
    space.change(skill_slugs=["style", "tone"])

    first = read(turn, limit=1)["skills"]
    second = read(turn, limit=1, cursor=first["next_cursor"])

    assert [item["slug"] for item in first["items"] + second["skills"]["items"]] == [
        "style",
        "tone",
    ]
    assert (first["has_more"], second["skills"]["has_more"]) == (True, False)
    assert second.keys() == {"space", "skills"}
    other_read = read(turn, cursor=first["next_cursor"], include_archived=True)
    assert other_read["error"] == read(turn, cursor="made-up")["error"] == "invalid_cursor"


def test_each_argument_is_checked(turn, task, space):
    space.send("POST", "/skills", document_id=space.document("Unlisted"), slug="unlisted")
    assert (
        read(turn, delegation_id=task.id, space_id=space.id, limit=100)["space"]["id"] == space.id
    )
    for tool, arguments, code in [
        ("read_space_context", {"space_id": str(uuid4())}, "space_out_of_scope"),
        ("read_space_context", {"delegation_id": str(uuid4())}, "delegation_mismatch"),
        ("read_space_context", {"limit": 0}, "invalid_arguments"),
        ("read_space_context", {"limit": 101}, "invalid_arguments"),
        ("read_space_context", {"space_role": "boss"}, "invalid_arguments"),
        ("read_space_context", {"space_role": "room"}, "space_not_bound"),
        ("read_skill", {"slug": "style", "delegation_id": str(uuid4())}, "delegation_mismatch"),
        ("read_skill", {"slug": "style", "version_policy": "latest"}, "invalid_arguments"),
        ("read_skill", {"slug": "Bad Slug"}, "validation_error"),
        ("read_skill", {"slug": "unlisted"}, "skill_not_found"),
    ]:
        assert read(turn, tool, **arguments)["error"] == code


def test_the_space_is_named_only_to_those_who_can_open_it_now(task, turn, space, rest, admin):
    def seen_by_admin():
        return rest(admin).get(f"/delegations/{task.id}").json()["spaces"]

    named = [{"role": "task", "id": space.id, "name": "Marketing"}]
    unnamed = [{"role": "task", "id": None, "name": None}]
    assert (task.get()["spaces"], seen_by_admin()) == (named, unnamed)
    space.change(visibility="workspace")
    assert seen_by_admin() == named
    space.send("DELETE", f"/spaces/{space.id}")
    assert task.get()["spaces"] == seen_by_admin() == unnamed


def test_the_room_links_the_space_until_it_is_deleted(task, space, signed_in, member, room):
    def page():
        return signed_in(member).get(room.get_absolute_url()).text

    assert f'Uses Space <a href="/spaces/{space.id}"><bdi>Marketing</bdi></a>' in page()
    space.send("DELETE", f"/spaces/{space.id}")
    assert "Uses a Space you can't open" in page()
    assert "Marketing" not in page()


def test_a_lost_space_never_falls_back_to_a_folder(member, room, make_agent):
    folder, _ = create_folder(owner=member, name="Notes")
    note = create_document(owner=member, title="Note", content="Text", folder_id=folder.pk)
    space = create_space(owner=member, name="Notes", references={"folder_ids": [folder.pk]})
    task = DirectTask(
        member, room, make_agent(), space_id=space.pk, destination_folder_id=folder.pk
    )
    assert task.call("read_document", document_id=note.pk)["ok"]

    delete_space(member=member, space_id=space.pk)

    assert task.call("read_document", document_id=note.pk)["error"] == "not_found"
    assert task.call("list_documents")["documents"] == []


@pytest.mark.parametrize("loss", ["deleted", "unshared", "switched off"])
def test_a_lost_space_closes_at_once_and_the_task_can_ask_and_resume(
    loss, hermes, task, turn, space, rest, admin
):
    quote = turn.call("read_document", document_id=space.plan)["content_md"]
    turn.call("contribute", kind="evidence", body=quote)
    space.document("Public", "May", visibility="workspace")

    if loss == "deleted":
        space.send("DELETE", f"/spaces/{space.id}")
    elif loss == "unshared":
        space.change(member_ids=[])
    else:
        assert rest(admin).patch("/workspace", json={"spaces_enabled": False}).is_success

    for answer in [read(turn), read(turn, "read_skill", slug="style")]:
        assert (answer["error"], answer["message"]) == ("space_unavailable", UNAVAILABLE)
    assert turn.call("read_document", document_id=space.plan)["error"] == "not_found"
    assert titles(turn.call("search_documents", query="may")["documents"]) == ["Public"]
    brief = turn.call("read_brief")
    assert "This task comes with a Space." in brief["space_instructions"]
    assert "Marketing" not in json.dumps(brief)
    # What was already delivered stays.
    assert [event["body"] for event in task.events("evidence")] == ["Launch in May"]

    turn.finish("[INPUT_REQUIRED] I can't load the Space. Should I carry on without it?")
    task.reaches("needs_input")
    if loss == "unshared":
        space.change(**space.shared)
    task.post("answer", body="Try again")
    resumed = read(hermes.next_turn())
    if loss == "unshared":
        assert resumed["space"]["id"] == space.id
    else:
        assert resumed["error"] == "space_unavailable"


def test_pages_hold_fifty_and_leave_out_what_is_archived(member, room, make_agent):
    folder, _ = create_folder(owner=member, name="Notes")
    documents = [
        create_document(owner=member, title="Note", content="", folder_id=folder.pk)
        for _ in range(52)
    ]
    register_skill(member=member, document_id=documents[0].pk, slug="old")
    references = {"folder_ids": [folder.pk], "skill_slugs": ["old"]}
    space = create_space(owner=member, name="Notes", references=references)
    set_archived(member=member, document_id=documents[0].pk, archived=True)
    task = DirectTask(member, room, make_agent(), space_id=space.pk)

    page = task.call("read_space_context")["direct_documents"]

    assert (len(page["items"]), page["total"]) == (50, 51)
    assert task.call("read_space_context", include_archived=True)["counts"]["documents"] == 52
    assert task.call("read_skill", slug="old")["error"] == "skill_disabled"


def test_a_space_past_the_budget_says_so_and_opens_nothing(member, room, make_agent, monkeypatch):
    document = create_document(owner=member, title="Plan", content="")
    space = create_space(owner=member, name="Huge", references={"document_ids": [document.pk]})
    task = DirectTask(member, room, make_agent(), space_id=space.pk)
    monkeypatch.setattr(graph, "MAX_NODES", 0)

    refusal = task.call("read_space_context")

    assert (refusal["error"], refusal["budget"]) == ("space_graph_too_large", {"nodes": 0})
    assert task.call("read_document", document_id=document.pk)["error"] == "not_found"


def test_a_pooled_task_reads_the_agents_space_and_the_rooms_by_role(member, room):
    def space_of(name):
        document = create_document(owner=member, title=name, content=name)
        register_skill(member=member, document_id=document.pk, slug=name)
        references = {"document_ids": [document.pk], "skill_slugs": [name]}
        return create_space(owner=member, name=name, references=references)

    own, rooms = space_of("own"), space_of("rooms")
    audience = create_audience(member, everyone=True)
    agent = Agent.objects.create(workspace=room.workspace, audience=audience, name="P", space=own)
    set_room_space(member=member, room_id=room.pk, space_id=rooms.pk)
    task = DirectTask(member, room, agent)
    set_room_space(member=member, room_id=room.pk, space_id=None)

    assert Delegation.objects.get().room_space == rooms
    assert task.call("read_space_context")["space"]["name"] == "own"
    assert task.call("read_space_context", space_role="room")["space"]["name"] == "rooms"
    assert titles(task.call("list_documents")["documents"]) == ["rooms", "own"]
    assert task.call("read_skill", slug="rooms")["slug"] == "rooms"
    assert task.call("read_skill", slug="rooms", space_role="agent")["error"] == "skill_not_found"
    delete_space(member=member, space_id=own.pk)
    assert task.call("read_skill", slug="rooms")["slug"] == "rooms"
    assert task.call("read_skill", slug="own")["error"] == "space_unavailable"
