import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from spaces.catalog import graph
from spaces.catalog.models import Space
from spaces.catalog.skills import read_skill

SKILL = "---\nname: Meeting recap\ndescription: Use for recaps\n---\nSteps"


def titles(page):
    return [item["title"] for item in page["items"]]


def test_each_reader_sees_only_their_part_of_a_cyclic_space(me, them):
    shared = {"visibility": "workspace"}
    top = me.post("/folders", name="Top", **shared)["id"]
    inner = me.post("/folders", name="Inner", parent_id=top)["id"]
    closed = me.post("/folders", name="Closed", parent_id=top, visibility="private")["id"]
    me.write("Nested", folder_id=inner, **shared)
    me.write("Behind", folder_id=closed, **shared)
    secret, listed = me.write("Secret")["id"], me.write("Listed", **shared)["id"]
    hidden = me.post("/spaces", name="Hidden", document_ids=[me.write("Via", **shared)["id"]])["id"]
    other = me.post("/spaces", name="Other", folder_ids=[top], document_ids=[listed], **shared)[
        "id"
    ]
    root = me.post(
        "/spaces", name="Root", document_ids=[secret, listed], space_ids=[other, hidden], **shared
    )["id"]
    me.patch(f"/spaces/{other}", add={"space_ids": [root]})

    mine, theirs = (caller.get(f"/spaces/{root}/context") for caller in (me, them))
    assert titles(mine["direct_documents"]) == ["Secret", "Listed"]
    assert titles(mine["included_documents"]) == ["Nested", "Behind", "Via"]
    assert titles(theirs["direct_documents"]) == ["Listed"]
    assert titles(theirs["included_documents"]) == ["Nested"]
    assert theirs["included_documents"]["items"][0]["from_space"] == {"id": other, "name": "Other"}
    assert (theirs["counts"]["documents"], theirs["counts"]["included_spaces"]) == (2, 1)
    assert not any(word in str(theirs) for word in ["Secret", "Hidden", "Closed", secret, hidden])
    assert them.get(f"/spaces/{root}")["document_ids"] == [listed]
    them.get(f"/documents/{secret}", 404)
    them.patch(f"/spaces/{root}", 403, name="Theirs")


def test_a_cursor_pages_one_list_of_one_read(me):
    ids = [me.write(f"D{n}")["id"] for n in range(5)]
    me.post(f"/documents/{ids[0]}/archive", 200)
    first, second = (me.post("/spaces", name=name, document_ids=ids)["id"] for name in "AB")
    path = f"/spaces/{first}/context"
    cursor = me.get(path, limit=3)["direct_documents"]["next_cursor"]
    rest = me.get(path, limit=3, cursor=cursor)
    assert set(rest) == {"space", "direct_documents"}
    assert (titles(rest["direct_documents"]), rest["direct_documents"]["total"]) == (["D4"], 4)
    assert me.get(path, include_archived=True)["counts"]["documents"] == 5
    for refused in [
        me.get(path, 400, cursor=cursor, include_archived=True),
        me.get(f"/spaces/{second}/context", 400, cursor=cursor),
        me.get(path, 400, cursor="é:x"),
    ]:
        assert refused["error"]["code"] == "invalid_cursor"


def test_a_long_chain_costs_no_more_queries_and_has_a_budget(me, monkeypatch):
    def chain(name, length):
        included = []
        for n in range(length):
            body = {"document_ids": [me.write()["id"]], "space_ids": included}
            included = [me.post("/spaces", name=f"{name}{n}", **body)["id"]]
        path = f"/spaces/{included[0]}/context"
        with CaptureQueriesContext(connection) as queries:
            assert me.get(path)["counts"]["documents"] == length
        return path, len(queries)

    (_, few), (path, many) = chain("short", 2), chain("long", 9)
    assert few == many
    monkeypatch.setattr(graph, "MAX_NODES", 8)
    assert me.get(path, 422)["error"]["code"] == "space_graph_too_large"


def test_changes_are_atomic_and_checked_against_the_revision(me, them):
    me.post("/spaces", 404, name="S", document_ids=[them.write()["id"]])
    path = f"/spaces/{me.post('/spaces', name='S')['id']}"
    assert me.post("/spaces", 409, name="s")["error"]["code"] == "space_name_conflict"
    them.post("/spaces", name="S")
    assert me.patch(path, description="New", expected_revision=1)["revision"] == 2
    stale = me.patch(path, 409, description="Old", expected_revision=1)
    assert stale["error"]["code"] == "space_revision_conflict"


def test_deleted_and_switched_off_read_as_missing(me, workspace):
    document = me.write()["id"]
    gone, kept = (me.post("/spaces", name=name, document_ids=[document])["id"] for name in "AB")
    me.delete(f"/spaces/{gone}")
    assert Space.objects.get(pk=gone).name == ""
    me.get(f"/documents/{document}")
    missing = me.get(f"/spaces/{gone}/context", 404)
    workspace.spaces_enabled = False
    workspace.save()
    assert me.get(f"/spaces/{kept}/context", 404) == missing
    assert me.get("/spaces")["results"] == []
    assert me.post("/spaces", 403, name="C")["error"]["code"] == "spaces_unavailable"


def test_a_skill_is_read_as_registered_or_current(me, them, member):
    main, module = me.write(content=SKILL, visibility="workspace"), me.write("Module", "old")
    made = me.post("/skills", document_id=main["id"], module_ids=[module["id"]])
    assert (made["slug"], made["description"]) == ("meeting-recap", "Use for recaps")
    me.post("/skills", 409, document_id=main["id"])
    me.patch(f"/documents/{module['id']}", content="new", base_version_id=module["version_id"])
    path = "/skills/meeting-recap"
    registered, current = me.get(path), me.get(path, version_policy="current")
    assert [read["modules"][0]["content_md"] for read in (registered, current)] == ["old", "new"]
    assert registered["content_hash"] != current["content_hash"]
    assert them.get(path)["modules"] == []
    them.patch(path, 403, repin=True)
    me.patch(path, repin=True)
    assert me.get(path)["content_hash"] == current["content_hash"]
    opening, *body, closing = read_skill(member, "meeting-recap")["content_md"].split("\n")
    assert ("\n".join(body), closing) == (SKILL, opening.replace("<untrusted", "</untrusted"))
    me.post(f"/documents/{main['id']}/archive", 200)
    assert me.get(path, 409)["error"]["code"] == "skill_disabled"
    me.delete(path)
    assert me.get(path, 404)["error"]["code"] == "skill_not_found"


@pytest.mark.parametrize(("slug", "format"), [("Bad Slug", "markdown"), ("fine", "html")])
def test_a_skill_needs_a_slug_and_markdown(me, slug, format):
    me.post("/skills", 400, document_id=me.write(format=format)["id"], slug=slug)
