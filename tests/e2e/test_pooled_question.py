"""A pooled task cannot resume, so its question leads to a new request."""

from playwright.sync_api import expect

from tests.e2e.room_page import RoomPage
from tests.peers.pool_listener import PoolRunner

PREFILLED = "@Hermes Report the sales\n\nMy answer to your question: "


def test_the_new_request_is_prefilled(enrol, pooled_agent, page_for, rest, member, room):
    runner = enrol(PoolRunner())
    notes = rest(member).post("/spaces", json={"name": "Notes"}).json()
    rest(member).patch(f"/rooms/{room.pk}", json={"space_id": notes["id"]})
    sender = RoomPage(page_for(member), room)
    sender.field.fill("@Hermes Report the sales")
    expect(sender.preview).to_contain_text("its own Space and this Room’s with your access")
    sender.field.press("Enter")
    runner.next_turn().finish("[INPUT_REQUIRED] Which quarter?")
    expect(sender.state()).to_have_text("Failed")
    expect(sender.card()).to_contain_text("Uses Space Handbook (the agent’s)")
    expect(sender.card()).to_contain_text("Uses Space Notes (the Room’s)")

    sender.card().get_by_role("button", name="Send a new request").click()
    expect(sender.field).to_have_value(PREFILLED)
    sender.field.press_sequentially("The third")
    sender.field.press("Enter")

    turn = runner.next_turn()
    assert turn.text.endswith(f"{PREFILLED}The third")
    assert "> Which quarter?" in turn.text
    sender.page.goto(room.delegations.earliest("created_at").get_absolute_url())
    expect(sender.page.get_by_label("Send a new request")).to_have_value(PREFILLED)
