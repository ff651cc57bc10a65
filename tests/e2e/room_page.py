"""The Room page, as browser tests drive it."""

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


class RoomPage:
    def __init__(self, page, room, query=""):
        self.page, self.room = page, room
        self.field = page.get_by_role("textbox", name="Message")
        self.feed = page.locator("#feed")
        self.preview = page.locator("#preview")
        page.goto(room.get_absolute_url() + query)
        self.wait_until_live()

    def wait_until_live(self):
        self.page.wait_for_selector(
            "body[data-live=online] #composer[data-ready]", state="attached"
        )

    def send(self, text):
        self.field.fill(text)
        self.field.press("Enter")

    def add(self, button, title):
        self.page.get_by_role("button", name=button).click()
        self.page.get_by_role("option", name=title).click()

    def event(self, text):
        return self.feed.locator(".event:not(.carded)", has_text=text)

    def card(self, number=0):
        return self.feed.locator(".task").nth(number)

    def state(self, number=0):
        return self.card(number).locator(".state")
