"""The composer, the feed and the live stream, in a real browser."""

import io
import re

import pytest
from django.db import transaction
from PIL import Image
from playwright.sync_api import expect

from delegations.triggers.messages import post_message
from rooms import actions
from rooms.access import lock_room
from rooms.events import Author, append_event
from rooms.models import ReadMark
from tests.e2e.room_page import RoomPage
from tests.processes import eventually


@transaction.atomic
def say(member, room, *bodies):
    """Written by this process, so the server hears no notice and must find it by polling."""
    room = lock_room(room.pk)
    return [append_event(room, "message", Author.of(member), body) for body in bodies]


@pytest.fixture
def chat(server, page_for, member, room):
    return RoomPage(page_for(member), room)


def test_drafts_composition_and_images(server, chat, room):
    chat.field.fill("未確定")
    chat.field.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    chat.field.press("Shift+Enter")
    chat.page.reload()
    expect(chat.field).to_have_value("未確定\n")
    assert not room.events.exists()

    picture = io.BytesIO()
    Image.new("RGB", (40, 20), "teal").save(picture, "PNG")
    chat.field.evaluate(
        """(field, bytes) => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([new Uint8Array(bytes)], "a.png"));
            field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        list(picture.getvalue()),
    )
    expect(chat.field).to_have_value(re.compile(r"!\[image\]\(\S*/images/"))
    chat.field.press("Enter")
    expect(chat.feed.locator("img")).to_have_js_property("naturalWidth", 40)

    chat.send("x" * 20_001)
    expect(chat.page.locator("#composer-problem")).to_contain_text("the limit is 20,000")
    expect(chat.field).to_have_value("x" * 20_001)
    chat.page.forgive("400")


def test_code_can_be_copied(server, chat):
    chat.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    chat.send("Run this:\n```sh\nmake <all>\n```")
    chat.feed.get_by_role("button", name="Copy code").click()
    expect(chat.page.locator(".toast")).to_have_text("Copied")
    assert chat.page.evaluate("navigator.clipboard.readText()").strip() == "make <all>"


def test_a_retry_after_a_lost_reply_posts_once(server, chat, room):
    def lose_reply(route):
        route.fetch()
        route.abort()

    chat.page.route("**/messages", lose_reply, times=1)
    chat.send("Only once")
    expect(chat.page.locator(".unsent.failed")).to_contain_text("Only once")
    chat.page.reload()
    chat.page.get_by_role("button", name="Retry").click()
    expect(chat.page.locator(".unsent")).to_have_count(0)
    expect(chat.event("Only once")).to_have_count(1)
    assert room.events.count() == 1
    chat.page.forgive("net::ERR_")


def test_history_links_and_the_unread_line(server, page_for, member, colleague, room):
    events = say(colleague, room, *(f"Note {number}." for number in range(1, 161)))
    actions.mark_read(member=member, room_id=room.pk, seq=70)
    chat = RoomPage(page_for(member), room)
    expect(chat.page.locator(".unread-line + .event")).to_contain_text("Note 71.")
    expect(chat.event("Note 71.")).to_be_in_viewport()

    place = chat.event("Note 71.").bounding_box()
    say(colleague, room, "Note 161.")
    expect(chat.page.locator("#to-latest")).to_have_class(re.compile("primary"))
    assert chat.event("Note 71.").bounding_box() == place

    def scrolled_until_loaded(top, edge):
        chat.page.locator("#feed-scroll").evaluate(f"(box) => box.scrollTop = {top}")
        return chat.page.locator(edge).is_hidden()

    eventually(lambda: scrolled_until_loaded(0, "#older"))
    eventually(lambda: scrolled_until_loaded(10**6, "#newer"))
    shown = chat.feed.locator(".prose").all_inner_texts()
    assert shown == [f"Note {number}." for number in range(1, 162)]
    chat.page.locator("#feed-scroll").evaluate("(box) => box.scrollTop = 1e6")
    eventually(lambda: ReadMark.objects.get(room=room, member=member).seq == 161)

    chat.page.goto(events[19].get_absolute_url())
    expect(chat.feed.locator(".linked")).to_contain_text("Note 20.")
    expect(chat.feed.locator(".linked")).to_be_in_viewport()


def test_erasing_clears_every_copy(hermes, chat, page_for, colleague, room):
    watcher = RoomPage(page_for(colleague), room)
    chat.send("@Hermes the password is swordfish")
    expect(watcher.page.locator("#open-tasks")).to_contain_text("swordfish")
    watcher.event("swordfish").hover()
    expect(watcher.page.get_by_role("button", name="Erase")).to_be_hidden()

    chat.event("swordfish").hover()
    chat.feed.get_by_role("button", name="Erase").click()
    chat.page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    expect(watcher.event("This message was erased.")).to_be_visible()
    assert "swordfish" not in watcher.page.locator("body").inner_html()


def test_ten_tabs_share_one_connection(server, page_for, member, colleague):
    rooms = [actions.create_room(member=member, title=f"Room {number}") for number in range(10)]
    first = page_for(member)
    tabs = [RoomPage(first.context.new_page(), room) for room in rooms]
    for room in rooms:
        say(colleague, room, f"Hello, {room.title}")
    for tab in tabs:
        expect(tab.feed.locator(".prose")).to_have_text([f"Hello, {tab.room.title}"])
    tabs[0].send("Requests still get through")
    expect(tabs[0].event("Requests still get through")).to_be_visible()


def test_unread_marks_search_and_losing_access(server, chat, member, colleague):
    other = actions.create_room(
        member=colleague, title="Budget", private=True, member_ids=[member.pk]
    )
    say(colleague, other, "The café needs a new grinder")
    expect(chat.page.locator("#rail-rooms .unread")).to_contain_text("Budget")

    def finds_it():
        chat.page.get_by_role("combobox").fill("")
        with chat.page.expect_response(re.compile("q=CAFE")) as response:
            chat.page.get_by_role("combobox").fill("CAFE grinder")
        return "Colleague in Budget" in response.value.text()

    chat.page.keyboard.press("Control+k")
    eventually(finds_it, interval=0.3)
    chat.page.keyboard.press("Enter")
    expect(chat.feed.locator(".linked")).to_contain_text("grinder")

    actions.share_room(member=colleague, room_id=other.pk, member_ids=[])
    say(colleague, other, "After they left")
    expect(chat.page.get_by_text("You can no longer open this Room")).to_be_visible()
    expect(chat.page.locator("#rail-rooms")).not_to_contain_text("Budget")
    assert "After they left" not in chat.page.content()
    chat.page.forgive("404")


def test_create_rename_close_and_reopen(server, page_for, member, colleague):
    page = page_for(member)
    page.goto("/rooms?new")
    page.get_by_label("Title").fill("   ")
    page.get_by_label("Private").check()
    page.get_by_label("Colleague").check()
    page.get_by_role("button", name="Create Room").click()
    expect(page.get_by_role("alert")).to_contain_text("title is empty")
    page.get_by_label("Title").fill("Offsite")
    page.get_by_role("button", name="Create Room").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Offsite")
    room = actions.Room.objects.get(owner=member)
    guest = RoomPage(page_for(colleague), room)

    page.get_by_label("Room menu").click()
    page.get_by_role("link", name="Room settings").click()
    page.get_by_role("textbox", name="Title").fill("Retreat")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator(".toast")).to_have_text("Room renamed.")
    expect(guest.page.get_by_role("heading", level=1)).to_have_text("Retreat")

    page.get_by_role("button", name="Close Room").click()
    page.get_by_role("dialog").get_by_role("button", name="Close Room").click()
    expect(guest.field).to_be_hidden()
    page.get_by_role("button", name="Reopen").click()
    expect(guest.field).to_be_visible()
    guest.page.forgive("400")


def test_the_keyboard_alone_gets_around(server, chat, member, colleague, room):
    page = chat.page
    for text in ("First", "Second"):
        post_message(member=colleague, room_id=room.pk, body=f"@Member {text}")
    expect(chat.event("Second")).to_be_visible()
    page.keyboard.type("gik?")
    expect(chat.field).to_have_value("gik?")
    page.keyboard.press("Escape")
    page.keyboard.type("kk")
    expect(chat.event("First")).to_be_focused()
    page.keyboard.press("c")
    expect(chat.field).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    page.keyboard.press("Escape")

    other = actions.create_room(member=colleague, title="Elsewhere")
    for text in ("Older", "Newer"):
        post_message(member=colleague, room_id=other.pk, body=f"@Member {text}")
    page.keyboard.type("gi")
    page.wait_for_url("**/inbox")
    page.keyboard.type("jje")
    expect(page.locator(".item", has_text="Older")).to_have_count(0)
    expect(page.locator(".item", has_text="Newer")).to_be_visible()
