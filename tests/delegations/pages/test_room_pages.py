import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from artifactbridge.inbox.models import Item
from delegations.executors.observations import Seen
from delegations.pages.tasks import index_messages
from delegations.triggers.messages import post_message
from rooms import actions
from rooms.events import Author
from spaces.catalog.actions import create_space
from spaces.library.actions.documents import create_document

HTMX = {"HX-Request": "true"}


def say(member, room, body):
    return post_message(member=member, room_id=room.pk, body=body).event


def test_queries_stay_flat(signed_in, admin, member, room, make_agent, start, reply):
    make_agent()
    client = signed_in(admin)

    def grow():
        space = create_space(owner=member, name=f"Space {room.events.count()}")
        document = create_document(owner=member, title="Plan", content="Text")
        actions.attach_document(actions.lock_room(room.pk), document.current, Author.of(member))
        actions.create_room(member=member, title="Another")
        start()
        task = reply(start(space_id=space.pk, document_ids=[document.pk]))
        index_messages()
        return task

    def counts(task):
        url, counted = room.get_absolute_url(), {}
        for name, path in {
            "room": url,
            "history": f"{url}/events?before=50",
            "mentions": f"{url}/mentions",
            "settings": f"{url}/settings",
            "rooms": "/rooms",
            "tasks": "/tasks",
            "details": task.get_absolute_url(),
            "overview": "/tasks/overview",
            "search": "/jump?q=sum",
        }.items():
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200, path
            counted[name] = len(queries)
        return counted

    few = counts(grow())
    assert counts([grow() for _ in range(5)][-1]) == few
    assert max(few.values()) <= 20, few


def test_a_private_room_is_missing_to_others(signed_in, member, admin, outsider, make_agent, start):
    make_agent()
    room = actions.create_room(member=member, title="Payroll", private=True)
    task = start("@Hermes Confidential", room=room)
    index_messages()
    url, event = room.get_absolute_url(), f"events/{task.request_id}"
    reads = ["events", "queue", "mentions", "settings", "choices/space", f"{event}/download"]
    writes = ["messages", "preview", "read", "rename", "share", "leave", "close", "reopen"]
    for client in (signed_in(admin), signed_in(outsider)):
        assert client.get(url).status_code == 404
        assert client.get(f"/tasks/{task.pk}/steps").status_code == 404
        for path in reads:
            assert client.get(f"{url}/{path}").status_code == 404, path
        for path in [*writes, f"{event}/erase", f"{event}/save"]:
            assert client.post(f"{url}/{path}", {"body": "Hello"}).status_code == 404, path
        for path in ("/rooms", "/tasks", "/tasks/overview", "/jump?q=confidential", "/jump?q=pay"):
            text = client.get(path).text
            assert "Payroll" not in text
            assert "Confidential" not in text
    assert "Confidential" in signed_in(member).get("/jump?q=confidential").text


def test_an_admin_sees_an_outline_and_can_cancel(signed_in, member, admin, make_agent, start):
    agent = make_agent("Ledger")
    room = actions.create_room(member=member, title="Payroll", private=True)
    task, client = start("@Ledger Confidential", room=room), signed_in(admin)
    assert str(task.pk) in client.get("/tasks").text
    for narrowed in (f"agent={agent.pk}", f"room={room.pk}"):
        assert str(task.pk) not in client.get(f"/tasks?{narrowed}").text
    page = client.post(f"/tasks/{task.pk}/cancel?show", follow=True).text
    assert "Canceled" in page
    assert not any(word in page for word in ("Payroll", "Confidential", "Ledger"))


def test_private_names_reach_only_those_who_can_open_them(
    signed_in, member, colleague, room, make_agent, start
):
    make_agent()
    space = create_space(owner=member, name="Mergers")
    document = create_document(owner=member, title="Term sheet", content="Text")
    task = start(space_id=space.pk, document_ids=[document.pk])
    actions.attach_document(actions.lock_room(room.pk), document.current, Author.of(member))
    for path in (room.get_absolute_url(), task.get_absolute_url()):
        own, other = signed_in(member).get(path).text, signed_in(colleague).get(path).text
        for name in ("Mergers", "Term sheet"):
            assert name in own
            assert name not in other
        assert "Uses a Space you can't open" in other


def test_a_space_with_no_task_is_refused_rather_than_dropped(signed_in, member, room):
    form = {"body": "Hello", "space_id": create_space(owner=member, name="Mergers").pk}
    response = signed_in(member).post(f"/rooms/{room.pk}/messages", form, headers=HTMX)
    assert "Mention an agent" in response.json()["error"]["message"]
    assert not room.events.exists()


def test_task_filters(signed_in, member, colleague, make_agent, start, reply):
    make_agent()
    scribe = make_agent("Scribe")
    tasks = {
        "answered": reply(start()),
        "failed": reply(start(sender=colleague), Seen.FAILED),
        "queued": start("@Scribe Write"),
    }
    for query, expected in {
        "": ["answered", "failed", "queued"],
        "state=open": ["queued"],
        "state=failed": ["failed"],
        f"agent={scribe.pk}": ["queued"],
        f"sender={member.pk}": ["answered", "queued"],
    }.items():
        page = signed_in(member).get(f"/tasks?{query}").text
        assert [name for name, task in tasks.items() if str(task.pk) in page] == expected


@pytest.mark.parametrize("days", ["1", "7", "30"])
def test_overview(signed_in, admin, member, make_agent, start, reply, days):
    make_agent()
    for seen in (Seen.RESULT, Seen.RESULT, Seen.FAILED):
        reply(start(), seen)
    start()
    page = signed_in(admin).get(f"/tasks/overview?days={days}")
    assert page.context["totals"] == {"Answered": 2, "Failed": 1, "Open": 1}
    assert "2 answered, 1 failed, 1 open" in page.text
    assert signed_in(member).get("/tasks/overview").status_code == 403


def test_a_long_result_is_cut_only_in_the_room(signed_in, member, room, make_agent, start, reply):
    make_agent()
    text = "word " * 6000 + "FINIS"
    task, client = reply(start(), text=text), signed_in(member)
    page = client.get(room.get_absolute_url()).text
    assert "FINIS" not in page
    assert "Read all 30,005 characters" in page
    assert "FINIS" in client.get(task.get_absolute_url()).text
    assert client.get(f"/rooms/{room.pk}/events/{task.outcome_id}/download").text == text


def test_reading_clears_results_but_not_questions(
    signed_in, member, room, make_agent, start, reply
):
    make_agent()
    answered, asking = reply(start()), reply(start(), Seen.QUESTION, "Which?")

    def left_after_reading(seq):
        signed_in(member).post(f"/rooms/{room.pk}/read", {"seq": seq})
        return set(Item.objects.filter(resolved_at=None).values_list("kind", flat=True))

    assert left_after_reading(answered.outcome.seq - 1) == {"result", "question"}
    assert left_after_reading(asking.question.seq) == {"question"}


def test_search_matches_every_word_and_forgets_erased_text(signed_in, member, room):
    kept, erased = (say(member, room, text) for text in ("Crème brûlée 東京都", "Crème hunter2"))
    index_messages()

    def found(query):
        page = signed_in(member).get("/jump", {"q": query}).text
        return [event for event in (kept, erased) if f"at={event.seq}#" in page]

    assert found("CREME") == [kept, erased]
    assert found('"creme" -brulee*') == found("東京") == [kept]
    assert found("\0'\\") == []
    actions.erase_event(member=member, room_id=room.pk, event_id=erased.pk)
    assert found("hunter2") == []
    with connection.cursor() as cursor:
        cursor.execute("SELECT terms FROM pages_terms")
        assert "hunter2" not in str(cursor.fetchall())


@pytest.mark.parametrize(
    "path", ["{room}?at=x", "{room}/events?before=-1", "/tasks?agent=1", "{room}?at=" + "9" * 30]
)
def test_a_mangled_address_is_a_clear_error(signed_in, member, room, path):
    assert signed_in(member).get(path.format(room=room.get_absolute_url())).status_code == 400


def test_stale_forms_say_what_to_do(member, room):
    url = f"/rooms/{room.pk}/messages"
    assert "signed out" in Client().post(url, headers=HTMX).json()["error"]["message"]
    client = Client(enforce_csrf_checks=True)
    client.force_login(member.user)
    assert client.post(url, headers=HTMX).json()["error"]["code"] == "csrf_failed"
    assert "Reload the page" in client.post(url).text


def test_the_composer_says_who_cannot_start_yet(signed_in, member, room, make_agent):
    make_agent("Alpha")
    make_agent("Coder", kind="fleet")
    client, url = signed_in(member), room.get_absolute_url()

    picker = client.get(f"{url}/mentions").text
    assert re.findall("Ready|Unavailable", picker) == ["Ready", "Unavailable"]
    for name, waits in [("Alpha", False), ("Coder", True)]:
        assert ("Tasks wait" in client.post(f"{url}/preview", {"body": f"@{name}"}).text) == waits
