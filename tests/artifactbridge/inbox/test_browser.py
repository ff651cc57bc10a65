from playwright.sync_api import expect


def test_the_inbox_is_cleared_by_keyboard_and_stays_current(page_for, member, notify):
    notify(title="First")
    notify(title="Second")
    page = page_for(member)
    page.goto("/inbox")
    titles = page.locator(".item-title")
    notify(title="Third")
    expect(titles).to_have_text(["Third", "Second", "First"])

    page.get_by_role("button", name="Mark as done").nth(1).press("Enter")

    expect(titles).to_have_text(["Third", "First"])
    expect(page.locator("#rail-inbox")).to_have_text("2")
    expect(page.locator(".item button:focus")).to_have_count(1)
    page.get_by_role("button", name="Mark all as done").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
