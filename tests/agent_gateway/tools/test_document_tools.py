"""The five document tools, through the official MCP client unless a test needs no server."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import httpx
import pytest
from django.db import connection
from PIL import Image

from rooms.actions import close_room, create_room, share_room
from spaces.library import search
from spaces.library.actions.documents import create_document, edit_document, set_archived
from spaces.library.actions.folders import create_folder, delete_folder
from spaces.library.actions.proposals import accept_proposal, reject_proposal
from spaces.library.actions.sharing import share
from spaces.library.models import Document, Proposal, Version
from tests.agent_gateway.tools.direct import DirectTask
from tests.processes import eventually

TEXT = "one\n\ntwo\n\nthree\n"


@pytest.fixture
def write(member):
    def create(title="Plan", content=TEXT, owner=member, **options):
        return create_document(owner=owner, title=title, content=content, **options)

    return create


@pytest.fixture
def start(member, room, make_agent):
    agent = make_agent()
    return lambda room=room, **scope: DirectTask(member, room, agent, **scope)


def titles(answer):
    return [document["title"] for document in answer["documents"]]


def edit(member, document, content):
    return edit_document(
        member=member, document_id=document.pk, base_version_id=None, content=content
    )


def test_a_task_reads_workspace_documents_and_the_private_ones_listed(hermes, ask, write):
    write("Café prices", "Espresso is 2", visibility="workspace")
    listed, unlisted = write("Listed", "Espresso is 3"), write("Unlisted", "Espresso is 4")
    ask(document_ids=[str(listed.pk)])
    turn = hermes.next_turn()

    read = turn.call("read_document", document_id=str(listed.pk))
    assert (read["title"], read["content_md"], read["cached"]) == ("Listed", "Espresso is 3", False)
    assert turn.call("read_document", document_id=str(unlisted.pk))["error"] == "not_found"
    assert titles(turn.call("list_documents")) == ["Listed", "Café prices"]
    assert titles(turn.call("list_documents", q="CAFE")) == ["Café prices"]
    [hit] = turn.call("search_documents", query="espresso cafe")["documents"]
    assert (hit["title"], hit["snippet"]) == ("Café prices", "Espresso is 2")


def test_a_link_works_as_an_id_and_anything_else_is_not_found(start, write):
    document, task = write(visibility="workspace"), start()
    link = f" https://ab.example.com/documents/{str(document.pk).upper()}?tab=history"
    assert task.call("read_document", document_id=link)["title"] == "Plan"
    assert task.call("read_document", document_id="Plan")["error"] == "not_found"


def test_an_archived_document_opens_but_leaves_lists(start, write, member):
    write("Old", visibility="workspace"), write("New", visibility="workspace")
    archived, task = write("Archived", visibility="workspace"), start()
    set_archived(member=member, document_id=archived.pk, archived=True)

    assert task.call("read_document", document_id=archived.pk)["archived"]
    page = task.call("list_documents", limit=1)
    assert (titles(page), page["has_more"]) == (["New"], True)
    assert titles(task.call("search_documents", query="two")) == ["New", "Old"]


def test_a_sender_grants_only_what_they_hold(api, member, colleague, room, make_agent, write):
    make_agent()
    hidden = write(owner=colleague)
    synced = write(source_url="https://wiki.example.com/plan")
    folder, _ = create_folder(owner=colleague, name="Theirs")
    for scope, status in [
        ({"document_ids": [hidden.pk]}, 404),
        ({"writable_document_ids": [hidden.pk]}, 404),
        ({"writable_document_ids": [synced.pk]}, 403),
        ({"destination_folder_id": folder.pk}, 404),
    ]:
        body = {"body": "@Hermes Go", **scope}
        assert api(member).post(f"/api/v1/rooms/{room.pk}/messages", body).status_code == status
    assert not room.events.exists()


def test_the_task_loses_what_its_sender_loses(start, write, member, colleague):
    document = write(owner=colleague, member_ids=[member.pk])
    task = start(writable_document_ids=[document.pk])
    assert task.call("read_brief")["documents"] == [
        {"document_id": str(document.pk), "title": "Plan", "writable": True}
    ]

    share(member=colleague, thing=document, member_ids=[])

    assert task.call("read_document", document_id=document.pk)["error"] == "not_found"
    refusal = task.call("propose_change", document_id=document.pk, proposed_md="x")
    assert refusal["error"] == "document_not_writable"
    scope = task.call("read_brief")["scope"]
    assert scope["documentIds"] == scope["writableDocumentIds"] == []
    assert "document.propose" not in scope["allowedActions"]


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_with_no_folder_a_document_opens_to_exactly_the_room(
    format, start, member, colleague, admin
):
    room = create_room(member=member, title="Private", private=True, member_ids=[colleague.pk])
    task = start(room)

    receipt = task.call("create_document", title="Report", content_md="Text", format=format)

    def readers():
        people = [member, colleague, admin]
        return [person for person in people if Document.objects.visible_to(person).exists()]

    assert Document.objects.get().owner == member
    assert str(room.attachments.get().version_id) == receipt["version_id"]
    assert task.call("read_document", document_id=receipt["document_id"])["format"] == format
    assert readers() == [member, colleague]
    share_room(member=member, room_id=room.pk, member_ids=[admin.pk])
    assert readers() == [member, admin]


def test_a_destination_folder_takes_documents_while_the_sender_has_it(start, member, room):
    folder, _ = create_folder(owner=member, name="Reports")
    task = start(destination_folder_id=folder.pk)

    filed = task.call("create_document", title="Filed", content_md="a")
    html = {"title": "Page", "content_md": "<p>", "format": "html"}
    attached = task.call("create_document", room_id=room.pk, **html)

    assert [str(document.pk) for document in folder.documents.all()] == [filed["document_id"]]
    assert str(room.attachments.get().pk) == attached["attachment"]["id"]
    delete_folder(member=member, folder_id=folder.pk)
    assert task.call("create_document", **html)["error"] == "destination_not_allowed"


def test_bad_documents_are_refused_and_nothing_is_written(start, room, member):
    task, other_room = start(), create_room(member=member, title="Other")
    for arguments, code, cause in [
        ({"content_md": "x" * 200_001}, "validation_error", "200,000"),
        ({"content_md": "é" * 5_000_001, "format": "html"}, "validation_error", "10,000,000"),
        ({"content_md": " \n", "format": "html"}, "validation_error", "empty"),
        ({"content_md": "a\0", "format": "html"}, "validation_error", "NUL"),
        ({"format": "pdf"}, "validation_error", "format"),
        ({"title": " "}, "validation_error", "title"),
        ({"room_id": room.pk}, "validation_error", "HTML"),
        ({"room_id": other_room.pk, "format": "html"}, "room_out_of_scope", "Room"),
    ]:
        refusal = task.call("create_document", **{"title": "T", "content_md": "x"} | arguments)
        assert (refusal["error"], cause in refusal["message"]) == (code, True), refusal
    assert not Document.objects.exists()


def test_ten_million_bytes_of_html_are_kept_byte_for_byte(hermes, ask, room):
    ask()
    turn = hermes.next_turn()
    html = '\ufeff<p title="é">\r\n  '
    html += "x" * (10_000_000 - len(html.encode()))

    receipt = turn.call(
        "create_document", title="Big", content_md=html, format="html", room_id=str(room.pk)
    )

    assert (receipt["library_scope"], receipt["attachment_created"]) == ("room", True)
    assert receipt["attachment"]["attachedVersionId"] == receipt["document_version_id"]
    is_same = Version.objects.get(pk=receipt["version_id"]).content == html
    assert is_same


def test_a_new_document_is_analysed_once_before_any_lock_is_taken(start, monkeypatch):
    task, analyse, depths = start(), search.analyse, []
    monkeypatch.setattr(
        search,
        "analyse",
        lambda *text: depths.append(len(connection.atomic_blocks)) or analyse(*text),
    )
    assert task.call("create_document", title="Plan", content_md=TEXT)["ok"]
    assert depths == [len(connection.atomic_blocks)]


def test_twins_with_one_key_write_once_and_store_no_token(hermes, ask, write, member):
    document = write()
    task = ask(writable_document_ids=[str(document.pk)])
    turn = hermes.next_turn()
    token = turn.token
    calls = {
        "create_document": {"title": token, "content_md": token},
        "propose_change": {"document_id": str(document.pk), "proposed_md": token, "summary": token},
    }
    with ThreadPoolExecutor(3) as pool:
        for tool, arguments in calls.items():
            twins = [pool.submit(turn.call, tool, idempotency_key="1", **arguments) for _ in "abc"]
            receipts = [twin.result() for twin in twins]
            assert sorted(receipt.pop("replayed") for receipt in receipts) == [False, True, True]
            assert receipts[0] == receipts[1] == receipts[2]

    created = Document.objects.filter(owner=member).exclude(pk=document.pk).get()
    proposal = document.proposals.get()
    written = {created.title, created.current.content, proposal.content, proposal.summary}
    assert written == {"dlt_[redacted]"}
    assert len(task.events("context_attached")) == len(task.events("proposal")) == 1


def test_a_proposal_is_against_the_version_read_and_the_room_hears_of_it(
    hermes, ask, write, member
):
    document = write()
    task = ask(writable_document_ids=[str(document.pk)])
    turn = hermes.next_turn()
    seen = edit(member, document, TEXT + "\nfour\n")
    read = turn.call("read_document", document_id=str(document.pk))
    edit(member, document, read["content_md"].replace("one", "ONE"))

    proposed = read["content_md"].replace("three", "THREE")
    receipt = turn.call("propose_change", document_id=str(document.pk), proposed_md=proposed)
    accepted = accept_proposal(member=member, proposal_id=receipt["review_request_id"])

    assert receipt["base_version_id"] == str(seen.pk)
    assert accepted.applied_version.content == "ONE\n\ntwo\n\nTHREE\n\nfour\n"
    ids = {"proposal_id": receipt["review_request_id"], "document_id": str(document.pk)}
    assert [event["data"] for event in task.events("proposal")] == [ids]
    assert [event["data"] for event in task.events("decision")] == [ids | {"status": "accepted"}]


def test_a_proposal_with_no_read_is_against_the_version_of_the_request(start, write, member):
    document = write()
    task = start(writable_document_ids=[document.pk])
    edit(member, document, "later")
    receipt = task.call("propose_change", document_id=document.pk, proposed_md="x")
    assert receipt["base_version_id"] == str(document.head_id)


def test_only_documents_listed_for_proposals_take_them(start, write):
    readable, public = write(), write(visibility="workspace")
    task = start(document_ids=[readable.pk])
    for document_id in [readable.pk, public.pk, "nonsense"]:
        refusal = task.call("propose_change", document_id=document_id, proposed_md="x")
        assert refusal["error"] == "document_not_writable"
    assert not Proposal.objects.exists()


def test_a_closed_room_gets_no_decision_event(start, write, member, room):
    document = write()
    task = start(writable_document_ids=[document.pk])
    receipt = task.call("propose_change", document_id=document.pk, proposed_md="x")
    close_room(member=member, room_id=room.pk)

    reject_proposal(member=member, proposal_id=receipt["review_request_id"])

    assert Proposal.objects.get().status == "rejected"
    assert room.events.latest("seq").type == "room_closed"


def test_deciding_while_the_agent_proposes_never_deadlocks(hermes, ask, write, member):
    document = write()
    task = ask(writable_document_ids=[str(document.pk)])
    turn = hermes.next_turn()
    with ThreadPoolExecutor(4) as pool:
        arguments = {"document_id": str(document.pk), "proposed_md": "x"}
        for call in [pool.submit(turn.call, "propose_change", **arguments) for _ in range(12)]:
            reject_proposal(member=member, proposal_id=call.result()["review_request_id"])
    assert len(task.events("decision")) == 12


def test_a_follow_up_may_propose_to_what_the_earlier_task_created(hermes, ask, member):
    task, turn = ask(), hermes.next_turn()
    created = turn.call("create_document", title="Report", content_md=TEXT)
    turn.finish("Done")
    task.reaches("answered")
    edit(member, Document.objects.get(pk=created["document_id"]), "Changed since")

    task.post("follow-up", body="Shorter, please")
    receipt = hermes.next_turn().call(
        "propose_change", document_id=created["document_id"], proposed_md="one"
    )

    assert receipt["base_version_id"] == created["version_id"]


def test_a_private_title_reaches_only_those_who_can_open_it(hermes, ask, write, rest, admin, room):
    document = write("Layoffs")
    task = ask(writable_document_ids=[str(document.pk)])
    turn = hermes.next_turn()
    turn.call("search_documents", query="Layoffs")
    turn.call("read_document", document_id=str(document.pk))
    turn.call("propose_change", document_id=str(document.pk), proposed_md="x", summary="Layoffs")

    def named_steps():
        return [step["label"] for step in task.timeline() if step["document"]]

    eventually(lambda: named_steps() == ["Read a document", "Proposed a change"])
    paths = [f"/delegations/{task.id}", f"/delegations/{task.id}/timeline"]
    theirs = [rest(admin).get(path).json() for path in [*paths, f"/rooms/{room.pk}/events"]]
    assert "Read a document" in json.dumps(theirs)
    assert "Layoffs" not in json.dumps(theirs)


def test_an_image_in_the_request_is_a_link_that_ends_with_the_task(hermes, ask, rest, member, room):
    png = BytesIO()
    Image.new("1", (8, 8)).save(png, "PNG")

    def upload(room):
        body = {
            "content_type": "image/png",
            "data_base64": base64.b64encode(png.getvalue()).decode(),
        }
        return rest(member).post(f"/rooms/{room.pk}/images", json=body).json()

    shown, unshown = upload(room), upload(room)
    elsewhere = upload(create_room(member=member, title="Other", private=True))
    task = ask(f"@Hermes What is {shown['markdown']} beside {elsewhere['markdown']}?")
    turn = hermes.next_turn()

    [image] = turn.call("read_brief")["images"]

    def fetch(url):
        return httpx.get(url, verify=False)

    assert fetch(image["url"]).content == png.getvalue()
    assert fetch(image["url"].replace(shown["id"], unshown["id"])).status_code == 404
    turn.finish("A square")
    task.reaches("answered")
    assert fetch(image["url"]).status_code == 404
