"""A task's whole life in the Room page, seen from two browsers, against a stand-in for Hermes."""

import re

import pytest
from playwright.sync_api import expect

from delegations.lifecycle.models import Delegation
from spaces.catalog.actions import create_space
from spaces.library.actions.documents import create_document
from tests.e2e.room_page import RoomPage
from tests.peers.hermes import Hermes
from tests.peers.scripted import HangUp, ScriptedPeer
from tests.processes import eventually


@pytest.fixture
def sender(page_for, member, room):
    return RoomPage(page_for(member), room)


@pytest.fixture
def watcher(page_for, colleague, room):
    return RoomPage(page_for(colleague), room)


def test_first_task(hermes, sender, watcher):
    sender.field.press_sequentially("@he")
    expect(sender.page.get_by_role("option", name="Hermes")).to_contain_text("Agent")
    sender.field.press("Enter")
    expect(sender.field).to_have_value("@Hermes ")
    expect(sender.preview).to_contain_text("Hermes starts a task and reads this Room with your")
    sender.field.press_sequentially("Sum up")
    sender.field.press("Enter")
    watcher.field.fill("half-typed")

    turn = hermes.next_turn()
    turn.call("contribute", kind="message", body="On it")
    for browser in (sender, watcher):
        expect(browser.event("On it")).to_contain_text("Hermes")
        expect(browser.state()).to_have_text("Running")
    expect(sender.card().get_by_role("button", name="Cancel")).to_be_visible()
    expect(watcher.card().get_by_role("button", name="Cancel")).to_be_hidden()
    sender.card().locator("summary").click()
    expect(sender.card().locator(".steps li").first).to_contain_text("Queued")

    turn.finish("# Summary\n\nIt is about the launch.")
    for browser in (sender, watcher):
        expect(browser.feed.locator(".outcome")).to_contain_text("It is about the launch.")
        expect(browser.state()).to_have_text("Answered")
        expect(browser.page.locator("#finished-tasks")).to_contain_text("Sum up")
        expect(browser.page.locator("#announcer")).to_contain_text("Hermes’s task: Answered")
    expect(sender.card().locator(".steps li").last).to_contain_text("Answered")
    expect(sender.feed.locator(".in-reply")).to_have_count(0)
    expect(sender.event("Sum up")).to_have_count(1)
    expect(watcher.field).to_have_value("half-typed")
    expect(watcher.field).to_be_focused()

    sender.card().get_by_role("button", name="Follow up").click()
    sender.send("Shorter")
    assert "Shorter" in hermes.next_turn().text

    with watcher.page.expect_download() as download:
        watcher.page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "summary.md"
    watcher.page.get_by_role("button", name="Save as document").click()
    expect(watcher.page).to_have_url(re.compile("/documents/"))


def test_question_and_answer(hermes, sender, watcher):
    sender.send("@Hermes Plan it")
    hermes.next_turn().finish("[INPUT_REQUIRED] Which month?")
    expect(watcher.state()).to_have_text("Needs input")

    sender.field.fill("@Hermes Something else")
    expect(sender.preview).to_contain_text("This answers Hermes’s question: “Which month?”")
    sender.preview.get_by_role("button", name="New task").click()
    expect(sender.preview).to_contain_text("starts a task")
    sender.field.press("Enter")
    hermes.next_turn().finish("The other thing")
    expect(watcher.state(1)).to_have_text("Answered")
    expect(watcher.state(0)).to_have_text("Needs input")

    watcher.event("Which month?").get_by_role("button", name="Answer").click()
    watcher.send("March")
    resumed = hermes.next_turn()
    assert "March" in resumed.text
    resumed.finish("[INPUT_REQUIRED] Which day?")
    expect(sender.event("Which day?").get_by_role("link", name="Re: Plan it")).to_be_visible()
    expect(sender.event("Which month?").get_by_role("button", name="Answer")).to_be_hidden()
    sender.send("@Hermes The third")
    hermes.next_turn().finish("3 March it is")
    for browser in (sender, watcher):
        expect(browser.state(0)).to_have_text("Answered")
        expect(browser.feed.locator(".task")).to_have_count(2)


def test_cancel_and_the_queue(connect, sender, watcher):
    hermes = connect(Hermes(), max_concurrency=1)
    sender.send("@Hermes First")
    turn = hermes.next_turn()
    watcher.field.fill("@Hermes Second")
    expect(watcher.preview).to_contain_text("It is busy")
    watcher.field.press("Enter")
    expect(watcher.card(1)).to_contain_text("Number 1 in the queue. The agent is busy")

    sender.card(0).get_by_role("button", name="Cancel").click()
    # The card changes under the open question, which must still work.
    turn.call("contribute", kind="message", body="Still going")
    expect(sender.event("Still going")).to_be_visible()
    sender.page.get_by_role("button", name="Cancel task").click()
    for browser in (sender, watcher):
        expect(browser.state(0)).to_have_text("Canceled")
        expect(browser.card(0)).to_contain_text("Access is revoked")


def test_steps_open_downwards_at_the_end_of_the_conversation(hermes, sender):
    sender.send("@Hermes Work" + "\n\nand more" * 30)
    hermes.next_turn().finish("Done")
    expect(sender.state()).to_have_text("Answered")
    summary = sender.card().locator("summary")
    summary.click(trial=True)
    top = summary.bounding_box()["y"]
    summary.click()
    expect(sender.page.locator("#to-latest")).to_be_visible()
    assert summary.bounding_box()["y"] == top


def test_an_uncertain_delivery_to_an_agent_added_since_the_page_opened(connect, sender):
    peer = connect(ScriptedPeer(), "Newcomer")
    peer.on |= {"SendMessage": HangUp(), "ListTasks": {"tasks": []}}

    def is_offered():
        sender.field.fill("")
        sender.field.fill("@")
        return sender.page.get_by_role("option", name="Newcomer").count()

    eventually(is_offered, interval=0.3)
    sender.send("@Newcomer Work")
    expect(sender.feed.locator(".mention")).to_have_text("@Newcomer")
    expect(sender.state()).to_have_text("Delivery uncertain")
    sender.card().get_by_role("button", name="Reconcile").click()
    expect(sender.page.locator(".toast")).to_contain_text("Nothing is resent")
    assert sum(call.method == "SendMessage" for call in peer.requests) == 1


def test_lost_task(hermes, sender, watcher):
    sender.send("@Hermes Work")
    hermes.next_turn()
    expect(sender.state()).to_have_text("Running")
    hermes.restart()
    expect(watcher.card()).to_contain_text("no longer has this task")
    watcher.card().get_by_role("link", name="Details").click()
    expect(watcher.page.locator("aside")).to_contain_text("task_not_found")

    sender.card().get_by_role("button", name="Cancel and send again").click()
    hermes.next_turn().finish("Done this time")
    expect(sender.state(1)).to_have_text("Answered")
    expect(sender.card(0).get_by_role("button", name="Send again")).to_have_count(0)
    expect(watcher.page.locator("#details .state")).to_have_text("Canceled")


def test_proposal_review(hermes, member, sender, watcher):
    plan = create_document(owner=member, title="Secret plan", content="Launch in May.\n")
    create_space(owner=member, name="Marketing")
    sender.field.fill("@Hermes Move the launch")
    sender.add("Add a Space", "Marketing")
    sender.add("Add a document", "Secret plan")
    sender.page.get_by_label("Allow proposals").check()
    expect(sender.preview).to_contain_text(
        "Hermes runs in the cloud and reads Marketing with your access, private documents included."
    )
    sender.field.press("Enter")

    turn = hermes.next_turn()
    turn.call(
        "propose_change",
        document_id=str(plan.pk),
        base_version_id=str(plan.head_id),
        proposed_md="Launch in June.\n",
        summary="A month later",
    )
    turn.finish("Proposed")
    expect(sender.card()).to_contain_text("Uses Space Marketing")
    expect(watcher.card()).to_contain_text("Uses a Space you can't open")
    expect(watcher.event("proposed a change")).to_contain_text("a document you can't open")
    assert not re.search("Marketing|Secret plan", watcher.page.content())

    sender.page.get_by_role("link", name="Review").click()
    expect(sender.page.locator(".diff")).to_contain_text("June")
    sender.page.get_by_role("button", name="Accept").click()
    expect(watcher.event("accepted the change")).to_be_visible()
    plan.refresh_from_db()
    assert plan.current.content == "Launch in June.\n"


def test_server_restart_in_mid_task(server, hermes, sender, watcher):
    sender.send("@Hermes Work")
    turn = hermes.next_turn()
    expect(watcher.state()).to_have_text("Running")

    server.kill()
    try:
        expect(watcher.page.get_by_text("Reconnecting…")).to_be_visible()
        watcher.send("Written while it was down")
        expect(watcher.page.locator(".unsent.failed")).to_contain_text("Could not reach the server")
        turn.finish("Survived")
    finally:
        server.start()
    watcher.page.get_by_role("button", name="Retry").click()
    for browser in (sender, watcher):
        expect(browser.state()).to_have_text("Answered", timeout=60_000)
        expect(browser.event("Survived")).to_have_count(1)
        expect(browser.event("Written while it was down")).to_have_count(1)
    assert len(hermes.turns) == Delegation.objects.filter(room=sender.room).count() == 1
    sender.page.forgive("net::ERR_")
