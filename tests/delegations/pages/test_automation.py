import httpx
import pytest
from playwright.sync_api import expect

from delegations.pages.automation import presets
from delegations.triggers.models import Schedule
from delegations.triggers.schedules import create_schedule
from delegations.triggers.webhooks import create_webhook
from spaces.catalog.actions import create_space


@pytest.mark.parametrize(
    ("cron", "repeat"),
    [
        ("5 7 * * 1-5", "weekdays"),
        ("0 0 * * *", "daily"),
        ("30 18 * * 0", "weekly"),
        ("0 9 L * *", "monthly"),
        ("0 * * * *", "hourly"),
        ("0 9 31 * *", "custom"),
        ("*/5 9-17 * * MON", "custom"),
    ],
)
def test_opening_and_saving_the_form_keeps_the_timetable(cron, repeat):
    form = presets.form_of(cron)
    assert (form["repeat"], presets.cron_of(form)) == (repeat, cron)


def test_others_see_it_without_its_controls_or_private_space(
    signed_in, member, colleague, outsider, room, make_agent
):
    space = create_space(owner=member, name="Merger papers")
    task = {"agent_id": make_agent().pk, "instructions": "<b>Go</b>", "space_id": space.pk}
    task |= {"member": member, "room_id": room.pk, "name": "Digest"}
    schedule = create_schedule(cron="@daily", time_zone="UTC", **task)
    webhook, _ = create_webhook(**task)
    url = schedule.get_absolute_url()

    mine, theirs = (signed_in(who).get(url).text for who in [member, colleague])
    assert mine.count("Merger papers") == mine.count("/delete") / 2 == 2
    assert theirs.count("&lt;b&gt;Go") == 2
    assert "Merger papers" not in theirs
    assert "/delete" not in theirs
    for edit in f"{url}/schedules/{schedule.pk}", f"{url}/webhooks/{webhook.pk}":
        statuses = [signed_in(who).get(edit).status_code for who in [member, colleague, outsider]]
        assert statuses == [200, 403, 404]
    assert signed_in(outsider).get(url).status_code == 404


def test_a_member_sets_up_a_schedule_and_a_webhook(page_for, member, room, hermes):
    page = page_for(member, timezone_id="Europe/Berlin")
    page.goto(room.get_absolute_url())
    page.get_by_label("Room menu").click()
    page.get_by_role("link", name="Schedules and webhooks").click()

    page.get_by_role("link", name="New schedule").click()
    page.get_by_label("Name", exact=True).fill("Weekly review")
    page.locator("[name=instructions]").fill("Review the week")
    page.get_by_label("Repeat").select_option("custom")
    page.get_by_label("Cron expression").fill("61 * * * *")
    expect(page.locator("#preview")).to_contain_text("Bad minute")
    page.get_by_label("Repeat").select_option("weekly")
    page.get_by_label("Day of the week").select_option("Friday")
    expect(page.locator("#preview")).to_contain_text("At 09:00 on Friday")
    page.get_by_role("button", name="Create schedule").click()
    page.get_by_label("Actions for this schedule").click()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_text("Member paused it.")).to_be_visible()
    schedule = Schedule.objects.get(room=room)
    assert (schedule.cron, schedule.time_zone) == ("0 9 * * 5", "Europe/Berlin")

    page.get_by_role("link", name="New webhook").click()
    page.get_by_label("Name", exact=True).fill("Alerts")
    page.get_by_role("button", name="Create webhook").click()
    address = page.locator(".secret code").inner_text()
    assert httpx.post(address, content="@Hermes the disk is full").json()["delegation_id"] is None
    page.reload()
    expect(page.locator(".secret")).to_have_count(0)

    page.get_by_label("Actions for this schedule").click()
    page.get_by_role("button", name="Run now").click()
    hermes.next_turn().finish("A good week")
    expect(page.locator("#room")).to_contain_text("@Hermes the disk is full")
    expect(page.locator("#room")).to_contain_text("A good week")
