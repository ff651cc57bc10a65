from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from uuid import uuid4

import pytest

from artifactbridge.workspaces import members
from spaces.library.models import Document


def code(reply):
    return reply["error"]["code"]


def test_a_document_is_private_until_shared(me, them, acting_as, admin, outsider, colleague):
    path = f"/documents/{me.write()['id']}"
    missing = them.get(f"/documents/{uuid4()}", 404)
    assert them.get(path, 404) == acting_as(admin).get(path, 404) == missing
    me.patch(path, member_ids=[colleague.pk])
    assert them.get(path)["content"] == "text"
    assert code(them.patch(path, 403, visibility="workspace")) == "owner_required"
    me.patch(path, 400, member_ids=[outsider.pk])
    me.patch(path, member_ids=[])
    assert them.titles() == []
    me.patch(path, visibility="workspace")
    assert them.titles() == ["Plan"]
    acting_as(outsider).get(path, 404)


def test_edits_from_one_base_merge_or_conflict(me, them):
    made = me.write(content="one\ntwo\nthree\n", visibility="workspace")
    path, base = f"/documents/{made['id']}", made["version_id"]
    me.patch(path, content="ONE\ntwo\nthree\n", title="Renamed", base_version_id=base)
    merged = them.patch(path, content="one\r\ntwo\r\n3\r\n", title="Plan", base_version_id=base)
    assert (merged["title"], merged["content"]) == ("Renamed", "ONE\ntwo\n3\n")
    refused = them.patch(path, 409, content="1\ntwo\nthree\n", base_version_id=base)
    assert code(refused) == "version_conflict"
    me.patch(path, 400, content="no base")
    me.post(f"{path}/versions/1/restore", 200)
    assert [row["number"] for row in me.get(f"{path}/versions")["results"]] == [4, 3, 2, 1]
    assert me.get(path)["content"] == "one\ntwo\nthree\n"
    assert me.get(f"{path}/versions/3")["content"] == "ONE\ntwo\n3\n"
    me.get(f"{path}/versions/{10**30}", 404)
    me.patch(path, only_owner_edits=True)
    assert code(them.patch(path, 403, title="Mine")) == "document_not_writable"


def test_simultaneous_writers_lose_nothing(rest, member):
    client, lines = rest(member), [f"line {n}" for n in range(6)]
    made = client.post("/documents", json={"title": "T", "content": "\n".join(lines)}).json()

    def edit(n):
        content = "\n".join([*lines[:n], f"LINE {n}", *lines[n + 1 :]])
        body = {"content": content, "base_version_id": made["version_id"]}
        return client.patch(f"/documents/{made['id']}", json=body).status_code

    def push(_):
        body = {"external_id": "a.md", "title": "A", "content": "a"}
        return client.post("/documents/upsert", json=body).json()["outcome"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(edit, range(6))) == [200] * 6
        assert sorted(pool.map(push, range(4))) == ["created"] + ["unchanged"] * 3
    assert client.get(f"/documents/{made['id']}").json()["content"] == "\n".join(lines).upper()


def test_html_is_kept_byte_for_byte_up_to_its_limit(me):
    start = "\ufeff <p>caf\u00e9</p>\r\n<!--"
    html = start + "x" * (10_000_000 - len(start.encode()))
    made = me.write(content=html, format="html")
    assert me.client.get(f"/api/v1/documents/{made['id']}/content").content == html.encode()
    assert me.titles("/documents/search", q="cafe") == ["Plan"]
    refused = me.post("/documents", 400, title="T", content=html + "x", format="html")
    assert "10,000,001 bytes" in refused["error"]["message"]


@pytest.mark.parametrize(
    "body",
    [
        {"title": " "},
        {"content": "a\0"},
        {"content": "x" * 200_001},
        {"content": " \n", "format": "html"},
        {"source_url": "javascript:alert(1)"},
    ],
)
def test_bad_documents_are_refused(me, body):
    refused = me.post("/documents", 400, **{"title": "T", "content": "x", **body})
    assert (code(refused), me.titles()) == ("validation_error", [])


def test_a_synced_copy_changes_only_by_its_owners_sync(me, them):
    copy = {"external_id": "w/1", "title": "Wiki", "source_url": "http://wiki/1"}
    made = me.post("/documents/upsert", content="v1", visibility="workspace", **copy)
    path = f"/documents/{made['id']}"
    assert me.post("/documents/upsert", 200, content="v1", **copy)["outcome"] == "unchanged"
    assert me.post("/documents/upsert", 200, content="v2", **copy)["outcome"] == "updated"
    me.post(f"{path}/sync", 200, content="v3")
    them.post(f"{path}/sync", 403, content="theirs")
    assert code(me.patch(path, 403, title="Edited")) == "document_not_writable"
    assert code(me.post(f"{path}/proposals", 403, content="x")) == "document_not_writable"
    assert (them.get(path)["content"], them.get(path)["version_number"]) == ("v3", 3)
    assert them.post("/documents/upsert", content="own", **copy)["id"] != made["id"]


def test_archiving_hides_it_from_lists_and_ends_its_proposals(me):
    path = f"/documents/{me.write()['id']}"
    proposal = me.post(f"{path}/proposals", content="new")
    me.post(f"{path}/archive", 200)
    assert me.titles() == me.titles("/documents/search", q="plan") == []
    assert me.titles(archived=True) == ["Plan"]
    assert me.get(f"/proposals/{proposal['id']}")["status"] == "withdrawn"
    me.patch(path, 403, title="New")
    me.post(f"{path}/unarchive", 200)
    assert me.titles(q="PLÄ") == ["Plan"]


def test_folders_nest_and_give_up_their_contents_when_deleted(me, them):
    chain = [me.post("/folders", name="Top")["id"]]
    for _ in range(7):
        chain.append(me.post("/folders", name="Inner", parent_id=chain[-1])["id"])
    me.post("/folders", 400, name="Ninth", parent_id=chain[-1])
    assert me.post("/folders", 200, name="TOP")["id"] == chain[0]
    theirs = them.post("/folders", name="Top", visibility="workspace")["id"]
    me.patch(f"/folders/{chain[0]}", 400, parent_id=chain[2])
    me.patch(f"/folders/{chain[0]}", 400, parent_id=theirs)
    them.post("/documents", 404, title="T", content="", folder_id=chain[0])
    me.write(folder_id=chain[1])
    me.delete(f"/folders/{chain[1]}")
    assert me.titles(folder_id=chain[0]) == ["Plan"]
    assert me.get(f"/folders/{chain[2]}")["parent_id"] == chain[0]


@pytest.mark.parametrize(
    ("name", "data", "title", "content"),
    [
        ("a.md", b"\xef\xbb\xbf# Caf\xc3\xa9\r\n\r\nx\r\n", "Café", "# Café\n\nx\n"),
        ("A.MD", b"---\r\ntitle: 1.10\r\n---\r\n# H", "1.10", "---\ntitle: 1.10\n---\n# H"),
        ("notes.txt", b"---\nnot: [yaml\n---\rx", "notes", "---\nnot: [yaml\n---\nx"),
        ("a.html", b"<title>A &amp; B</title>\r\n", "A & B", "<title>A &amp; B</title>\r\n"),
    ],
)
def test_uploads_as_people_save_them(me, name, data, title, content):
    path = f"/api/v1/documents/upload?filename={name}"
    made = me.client.post(path, data, content_type="application/octet-stream").json()
    saved = me.get(f"/documents/{made['id']}")
    assert (saved["title"], saved["content"]) == (title, content)


@pytest.mark.parametrize(
    ("text", "encoding"), [("é", "cp1252"), ("a", "utf-16"), ("a", "utf-16le")]
)
def test_an_upload_that_is_not_utf8_says_so(me, text, encoding):
    path = "/api/v1/documents/upload?filename=a.md"
    reply = me.client.post(path, text.encode(encoding), content_type="text/plain")
    assert "not UTF-8" in reply.json()["error"]["message"]


def test_a_push_can_tell_what_changed_on_either_side(me, them):
    path = "/api/v1/documents/upload?filename=a.md&external_id=Docs/a.md&visibility=workspace"
    made = me.client.post(path, b"text", content_type="text/plain").json()
    assert (made["upload_digest"], made["edited_since_upload"]) == (
        sha256(b"text").hexdigest(),
        False,
    )
    them.patch(f"/documents/{made['id']}", title="Theirs")
    [row] = me.get("/documents", external_id_prefix="Docs/")["results"]
    assert (row["external_id"], row["edited_since_upload"]) == ("Docs/a.md", True)
    assert me.titles(external_id_prefix="docs/") == them.titles(external_id_prefix="Docs/") == []
    assert "Docs/" not in str(them.get("/documents"))


def test_an_upsert_never_writes_to_a_document_that_its_owner_has_lost(api, admin, member):
    def upsert(content):
        body = {"external_id": "plan.md", "title": "Plan", "content": content}
        return api(member).post("/api/v1/documents/upsert", body).json()

    lost = upsert("Before")
    members.remove_member(actor=admin, member_id=member.pk)
    members.add_member(workspace=member.workspace, email=member.user.email)

    fresh = upsert("After")
    assert (fresh["outcome"], upsert("Again")["id"]) == ("created", fresh["id"])
    assert Document.objects.get(pk=lost["id"]).current.content == "Before"
