from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from artifactbridge.core.errors import Invalid
from artifactbridge.inbox.models import Item
from artifactbridge.ops.signals import backup_restored
from artifactbridge.workspaces.members import remove_member
from artifactbridge.workspaces.models import Audience
from delegations.lifecycle.actions import cancel
from delegations.lifecycle.starting import send_again
from delegations.triggers import timetable
from delegations.triggers.models import Schedule
from delegations.triggers.schedules import create_schedule, run_if_due
from rooms.actions import close_room
from tests.processes import eventually
from tests.work import Task

DAILY = {"name": "Digest", "instructions": "Sum up", "cron": "0 9 * * *", "time_zone": "UTC"}


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.fixture
def clock(monkeypatch):
    return lambda moment: monkeypatch.setattr(timezone, "now", lambda: moment)


@pytest.fixture
def agent(make_agent):
    return make_agent()


@pytest.fixture
def plan(member, room, agent):
    return lambda owner=member, **fields: create_schedule(
        member=owner, room_id=room.pk, agent_id=agent.pk, **DAILY | fields
    )


def fire(schedule):
    Schedule.objects.filter(pk=schedule.pk).update(next_run_at=timezone.now())
    run_if_due(schedule.pk)
    schedule.refresh_from_db()


@pytest.mark.parametrize(
    ("cron", "start", "runs"),
    [
        # New York's clocks skip 02:00 to 03:00 at 07:00 UTC on 14 March 2027 ...
        ("30 2 * * *", "2027-03-14 05:00", ["07:00"]),
        ("0,30 2,3 * * *", "2027-03-14 05:00", ["07:00", "07:30"]),
        # ... and repeat 01:00 to 02:00 at 06:00 UTC on 7 November.
        ("30 1 * * *", "2027-11-07 04:00", ["05:30"]),
        ("0,30 1 * * *", "2027-11-07 04:00", ["05:00", "05:30"]),
        ("0 * * * *", "2027-11-07 04:30", ["05:00", "06:00", "07:00", "08:00"]),
    ],
)
def test_each_time_of_day_runs_once_across_a_clock_change(plan, clock, member, cron, start, runs):
    clock(at(start))
    schedule, fired = plan(cron=cron, time_zone="America/New_York"), []
    for step in range(1, 16):
        clock(now := at(start) + step * timedelta(minutes=15))
        run_if_due(schedule.pk)
        for task in schedule.room.delegations.open():
            fired.append(f"{now:%H:%M}")
            cancel(member=member, delegation_id=task.pk)
    assert fired == runs


def test_a_late_run_in_the_repeated_hour_is_not_followed_by_another():
    after = timetable.next_run("30 1 * * *", "America/New_York", at("2027-11-07 06:10"))
    assert after == at("2027-11-08 06:30")


def test_after_downtime_one_run_is_made_up(plan, clock, member, room):
    clock(at("2027-05-01 08:00"))
    schedule = plan()
    clock(at("2027-05-20 12:00"))
    run_if_due(schedule.pk)
    cancel(member=member, delegation_id=room.delegations.get().pk)
    run_if_due(schedule.pk)
    schedule.refresh_from_db()
    assert room.delegations.count() == 1
    assert schedule.next_run_at == at("2027-05-21 09:00")


def test_a_restored_backup_makes_up_no_run(plan, clock, room):
    clock(at("2027-05-01 08:00"))
    schedule = plan()
    clock(at("2027-05-20 12:00"))
    backup_restored.send(None)
    run_if_due(schedule.pk)
    assert not room.delegations.exists()


def test_it_never_overlaps_itself(plan, member, room):
    schedule = plan()
    fire(schedule)
    first = schedule.last_task
    fire(schedule)
    assert schedule.last_problem.endswith("The run before has not finished.")
    assert schedule.next_run_at > timezone.now()

    cancel(member=member, delegation_id=first.pk)
    resent = send_again(member=member, delegation_id=first.pk)
    fire(schedule)
    cancel(member=member, delegation_id=resent.pk)
    room.delegations.filter(pk=resent.pk).update(holds_slot=True)
    fire(schedule)
    assert schedule.last_task == first

    room.delegations.update(holds_slot=False)
    fire(schedule)
    assert (room.delegations.count(), schedule.last_problem) == (3, "")


def test_a_refused_run_leaves_only_its_reason(plan, room, settings):
    settings.TASKS_PER_MEMBER_HOUR = 0
    fire(schedule := plan())
    assert "which is the limit" in schedule.last_problem
    assert schedule.is_active
    assert not room.events.exists()


@pytest.mark.parametrize(
    ("how", "reason"),
    [("closed", "Room was closed"), ("removed", "lost access"), ("unshared", "no longer shared")],
)
def test_it_stops_with_a_reason(plan, admin, colleague, room, agent, how, reason):
    schedule = plan(colleague)
    if how == "closed":
        close_room(member=admin, room_id=room.pk)
    elif how == "removed":
        remove_member(actor=admin, member_id=colleague.pk)
    else:
        Audience.objects.filter(pk=agent.audience_id).update(everyone=False)
        fire(schedule)
        assert reason in Item.objects.get(member=colleague).body
    schedule.refresh_from_db()
    assert reason in schedule.stop_reason
    fire(schedule)
    assert not room.delegations.exists()


def test_a_schedule_over_rest(api, member, colleague, room, agent, clock):
    client, schedules = api(member), f"/api/v1/rooms/{room.pk}/schedules"
    clock(at("2027-03-26 12:00"))
    fields = DAILY | {"agent_id": agent.pk, "time_zone": " europe/berlin"}
    created = client.post(schedules, fields).json()
    url = f"{schedules}/{created['id']}"
    assert (created["time_zone"], created["in_words"]) == ("Europe/Berlin", "At 09:00 every day")
    assert created["next_runs"][:2] == ["2027-03-27T08:00:00Z", "2027-03-28T07:00:00Z"]
    assert api(colleague).get(schedules).json()["results"] == [created]
    assert api(colleague).post(f"{url}/run").status_code == 403

    assert client.patch(url, {"cron": "@hourly"}).json()["next_runs"][0] == "2027-03-26T13:00:00Z"
    assert client.post(f"{url}/pause").json()["next_runs"] == []
    clock(at("2027-04-01 00:30"))
    assert client.post(f"{url}/resume").json()["next_runs"][0] == "2027-04-01T01:00:00Z"
    assert client.post(f"{url}/run").json()["state"] == "queued"
    assert client.post(f"{url}/run").json()["error"]["code"] == "still_running"
    assert client.patch(url, {"time_zone": "../etc"}).json()["error"]["code"] == "invalid_time_zone"
    assert client.delete(url).status_code == 204


@pytest.mark.parametrize("cron", ["", "9am", "* * * * * *", "0 9 30 2 *", "0 0 */31 2 1#5"])
def test_a_cron_expression_that_cannot_run_is_refused(cron):
    with pytest.raises(Invalid, match="cron expression"):
        timetable.checked_cron(cron)


@settings(deadline=None)
@given(*[st.sampled_from(["*", "1", "L", "LW", "5L/2", "1#2/2", "L-3", "1-L", "2,L", "*/7"])] * 2)
def test_any_cron_expression_is_refused_or_usable(day, weekday):
    try:
        cron = timetable.checked_cron(f"0 9 {day} * {weekday}")
    except Invalid:
        return
    assert timetable.in_words(cron)
    assert timetable.next_run(cron, "Asia/Tehran", timezone.now()) > timezone.now()


def test_the_server_runs_it_once_though_others_race_it(server, rest, member, room, hermes):
    fields = DAILY | {"agent_id": hermes.agent_id, "cron": "30 1 * * *"}
    fields["time_zone"] = "America/New_York"
    created = rest(member).post(f"/rooms/{room.pk}/schedules", json=fields).json()
    row = Schedule.objects.filter(pk=created["id"])

    def finish_run():
        turn = hermes.next_turn()
        assert "Task from Digest:\nSum up" in turn.text
        turn.finish("Quiet day")
        task_id = str(row.get().last_task_id)
        Task(rest(member), {"id": task_id, "room_id": room.pk}).reaches("answered")

    def other_scheduler(_):
        run_if_due(created["id"])
        connection.close()

    # Due in the repeated hour of a clock change that the server slept through.
    row.update(next_run_at=at("2024-11-03 05:30"))
    eventually(room.delegations.exists)
    finish_run()

    row.update(next_run_at=timezone.now())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(other_scheduler, range(4)))
    finish_run()
    schedule = row.get()
    assert (room.delegations.count(), schedule.last_problem) == (2, "")
    assert schedule.next_run_at > timezone.now()
    row.delete()
