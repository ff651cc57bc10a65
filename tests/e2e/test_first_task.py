"""A new user's first minutes: a real `serve --demo`, its one-time link and a browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.processes import Server

expect.set_options(timeout=20_000)


@pytest.fixture
def page(tmp_path, new_page):
    """In the demo Room, as the first admin."""
    with Server(tmp_path, "--demo") as server:
        page = new_page()
        page.goto(re.search(r"one-time link: (\S+)", server.log.read_text())[1])
        page.get_by_label("Your name").fill("Admin")
        page.get_by_label("E-mail address").fill("admin@example.com")
        page.locator("input[name=password]").fill("a long and unusual password")
        page.get_by_role("button", name="Create and sign in").click()
        page.wait_for_selector("body[data-live=online] #composer[data-ready]", state="attached")
        yield page
        page.context.browser.close()
    assert "Traceback" not in server.log.read_text()


def test_the_suggested_first_task_is_answered_with_no_reload(page):
    feed, field = page.locator("#feed"), page.get_by_role("textbox", name="Message")
    expect(feed).to_contain_text("a scripted agent")
    page.get_by_role("button", name="Try this task").click()
    expect(field).to_have_value(re.compile("^@Demo Read the brief and this Room"))
    page.evaluate("window.isFirstLoad = true")

    page.get_by_role("button", name="Send", exact=True).click()

    acknowledgment = feed.locator(".event", has_text="On it: I have read the brief")
    expect(acknowledgment.locator(".event-head")).to_contain_text("Demo")
    expect(feed.locator(".event").last).to_contain_text("I read 2 messages from Demo and Admin")
    expect(feed.locator(".task .state")).to_have_text("Answered")
    assert page.evaluate("window.isFirstLoad")

    feed.get_by_role("button", name="@Demo Ask me a question first").click()
    field.press("Enter")
    expect(feed.locator(".outcome").last).to_contain_text("Who is this summary for?")


def test_the_demo_proposes_a_change_from_a_space_and_the_admin_accepts_it(page):
    room_url, feed = page.url, page.locator("#feed")
    page.get_by_role("textbox", name="Message").fill(
        "@Demo Proofread the announcement in our house style"
    )
    for button, title in [("Add a Space", "Launch"), ("Add a document", "Launch announcement")]:
        page.get_by_role("button", name=button).click()
        page.get_by_role("option", name=title).click()
    page.get_by_label("Allow proposals").check()
    expect(page.locator("#preview")).to_contain_text(
        "Demo runs in the cloud and reads Launch with your access, private documents included."
    )
    expect(page.locator("#preview")).to_contain_text("Results post to this Room.")

    page.get_by_role("button", name="Send", exact=True).click()

    expect(feed).to_contain_text("I loaded the skill house-style")
    expect(feed.locator(".task")).to_contain_text("Uses Space Launch")
    feed.get_by_role("link", name="Review", exact=True).click()
    # Only the Space's skill has this rule.
    expect(page.locator(".diff .removed", has_text="A reminder prior to each")).to_be_visible()
    expect(page.locator(".diff .added", has_text="A reminder before each")).to_be_visible()
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(page.get_by_role("button", name="Accept", exact=True)).to_have_count(0)

    page.goto(room_url)
    decision = feed.locator(".event", has_text="accepted the change to")
    decision.get_by_role("link", name="Launch announcement").click()
    expect(page.locator("main")).to_contain_text("Teams use five different tools to plan")
