"""Pooled tasks, against a strict stand-in for the cloud runner's listener."""

import threading
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from delegations.executors.models import Executor
from delegations.lifecycle.models import Assignment, Delegation, Holder, TaskToken
from tests.peers.pool_listener import PoolRunner
from tests.peers.wire import RpcError
from tests.processes import eventually

pytestmark = pytest.mark.usefixtures("pooled_agent")

LONG = timedelta(hours=1)


@pytest.fixture
def runner(enrol):
    return enrol(PoolRunner())


def finishes_once(runner, task):
    runner.next_turn().finish("Done")
    task.reaches("answered", result="Done", holds_slot=False)
    assert len(runner.turns) == 1


def test_a_task_runs_with_its_own_credential_and_no_secret_in_its_text(runner, ask):
    task = ask()
    turn = runner.next_turn()
    task.reaches("running")
    assert turn.token is None
    assert "artifactbridge_pool_delegation_read_brief" in turn.text
    assert turn.call("contribute", kind="message", body="On it")["ok"]
    turn.finish("Done")

    task.reaches("answered", result="Done", holds_slot=False)
    assert turn.call("read_room")["error"] == "delegation_not_active"
    assert runner.refusals == []


def test_every_instruction_names_the_tools_that_work_in_a_pooled_turn(runner, ask):
    ask()
    turn = runner.next_turn()
    for text in [turn.text, "\n".join(turn.call("read_brief")["space_instructions"])]:
        assert "Start with artifactbridge_pool_read_space_context" in text
        assert "artifactbridge_pool_read_skill" in text
        assert "that tool is named artifactbridge_pool_read_space_context" in text


def test_a_send_that_answers_with_a_finished_task_needs_no_check(enrol, ask):
    runner = enrol(PoolRunner(lambda turn: "Done"))
    start = runner._start

    def start_and_finish(*call):
        start(*call)
        runner.next_turn().done.wait()

    runner._start = start_and_finish
    runner.control.unreachable.add("report")

    ask().reaches("answered", result="Done", holds_slot=False)

    assert runner.requests[-1] == "SendMessage"


def test_a_stopped_report_prompts_a_check_and_is_never_final_itself(runner, ask):
    task = ask()
    turn = runner.next_turn()
    row = Delegation.objects.filter(pk=task.id)
    eventually(lambda: row.filter(checks__gt=0).update(check_at=datetime.now(UTC) + LONG))
    eventually(lambda: "GetTask" in runner.requests)
    runner.rate_limit = 0

    turn.finish("Done")

    eventually(lambda: runner.rate_limited)
    assert runner.control.calls[-1].body["kind"] == "stopped"
    task.reaches("running", holds_slot=True, result=None)
    runner.rate_limit = 10_000
    task.reaches("answered", result="Done")


def test_the_spaces_are_pinned_when_the_task_is_accepted(
    runner, ask, rest, member, room, colleague
):
    own = rest(member).post("/spaces", json={"name": "Private notes"}).json()
    rest(member).patch(f"/rooms/{room.pk}", json={"space_id": own["id"]}).raise_for_status()
    task = ask()
    rest(member).patch(f"/rooms/{room.pk}", json={"space_id": None})

    def names(reader):
        spaces = rest(reader).get(f"/delegations/{task.id}").json()["spaces"]
        return {space["role"]: space["name"] for space in spaces}

    assert names(member) == {"agent": "Handbook", "room": "Private notes"}
    assert names(colleague) == {"agent": "Handbook", "room": None}
    body = {"body": "@Hermes go", "space_id": own["id"]}
    override = rest(member).post(f"/rooms/{room.pk}/messages", json=body)
    assert override.json()["error"]["code"] == "space_not_allowed"


def test_tasks_go_oldest_first_to_runners_that_are_eligible(enrol, ask, rest, admin):
    first = enrol(PoolRunner(), consent=False, slots=1)
    tasks = [ask(f"@Hermes Task {name}") for name in "ABC"]
    tasks[2].reaches("queued", note="no_runner", queue_position=3)

    rest(admin).post(f"/executors/{first.id}/consent")
    turn = first.next_turn()
    rest(admin).patch(f"/executors/{first.id}", json={"is_draining": True})
    second = enrol(PoolRunner(), slots=1)
    assert (turn.text[-1], second.next_turn().text[-1]) == ("A", "B")
    turn.finish("Done")

    tasks[0].reaches("answered")
    tasks[2].reaches("queued", note="waiting_for_slot", queue_position=1)
    assert len(first.turns) == 1


def test_a_rejection_that_ran_nothing_fails_the_task_with_no_second_assignment(runner, ask):
    for code in [
        *["empty_task", "missing_assignment", "unsupported_protocol_version", "invalid_envelope"],
        *["invalid_binding", "journal_mismatch", "message_id_mismatch"],
        *["context_bound_to_other_delegation", "continuation_unsupported"],
    ]:
        runner.reject_next(code)
        task = ask()
        assert code in task.reaches("failed", note=code, holds_slot=False)["failure"]
        assert Delegation.objects.values_list("attempt", "task_id").get(pk=task.id) == (1, "")
    assert runner.turns == []


@pytest.mark.parametrize("code", ["tuple_mismatch", "grant_mismatch", "context_mismatch"])
def test_a_rejected_re_send_leaves_the_first_free_to_run(runner, ask, code):
    runner.control.before["start"] = lambda: runner.refusals or runner.reject_next(code)
    runner.control.fail_once("start")

    finishes_once(runner, ask())

    assert runner.refusals == ["start_unavailable", code]


def test_a_runner_that_refuses_its_bearer_costs_one_task_not_the_queue(enrol, ask, rest, admin):
    wrong = enrol(PoolRunner(), consent=False, slots=1)
    first, second = ask(), ask()
    wrong.token = "rotated"
    rest(admin).post(f"/executors/{wrong.id}/consent")

    first.reaches("failed", note="unauthorized")
    second.reaches("queued", note="no_runner")
    eventually(
        lambda: rest(admin).get(f"/executors/{wrong.id}").json()["check"]["outcome"] == "failed"
    )
    finishes_once(enrol(PoolRunner()), second)


def test_a_runner_with_the_wrong_identity_loses_its_proof_and_another_takes_the_task(enrol, ask):
    wrong = enrol(PoolRunner())
    wrong.revision = "99"
    task = ask()
    task.reaches("queued", note="no_runner")
    finishes_once(enrol(PoolRunner()), task)
    assert wrong.refusals == ["executor_mismatch"]


@pytest.mark.parametrize(
    ("provoke", "code"),
    [
        (lambda runner: setattr(runner, "clock_skew", 3600), "start_deadline_passed"),
        (
            lambda r: r.control.answer_once("start", 200, {"outcome": "permit", "permit": {}}),
            "permit_mismatch",
        ),
        (
            lambda r: r.control.answer_once("start", 409, {"outcome": "refused", "reason": "no"}),
            "no",
        ),
        (
            lambda r: r.control.answer_once(
                "bootstrap", 409, {"error": {"code": "withdrawn", "message": ""}}
            ),
            "withdrawn",
        ),
        (
            lambda r: r.control.before.update(bootstrap=lambda: setattr(r, "clock_skew", 3600)),
            "start_deadline_passed",
        ),
        (lambda runner: runner.control.fail_once("bootstrap"), "bootstrap_unavailable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_final_refusal_fails_the_task_and_frees_its_slot(runner, ask, provoke, code):
    provoke(runner)
    ask().reaches("failed", note=code, holds_slot=False)
    assert runner.turns == []


@pytest.mark.parametrize(
    "provoke",
    [
        pytest.param(lambda r: r.control.fail_once("start"), id="start_unavailable"),
        pytest.param(lambda r: r.control.lose_answer_once("start"), id="permit lost"),
        pytest.param(lambda r: r.fail_next_intercept(), id="intercept_failed early"),
        pytest.param(lambda r: r.fail_next_intercept(after_start=True), id="intercept_failed late"),
        pytest.param(lambda r: r.drop_next_send(), id="send lost"),
        pytest.param(lambda r: r.drop_next_answer(), id="answer lost"),
        pytest.param(lambda r: setattr(r, "reports_running", False), id="no running report"),
        pytest.param(lambda r: r.control.unreachable.add("report"), id="no reports"),
    ],
)
def test_an_undecided_send_is_settled_and_runs_once(runner, ask, provoke):
    provoke(runner)
    task = ask()
    finishes_once(runner, task)
    assert Assignment.objects.filter(delegation=task.id).count() == 1


def test_a_late_proof_of_non_delivery_does_not_requeue_what_a_re_send_started(runner, ask):
    send, is_stalled, may_refuse = runner._send, threading.Event(), threading.Event()

    def refuse_the_first_late(*call):
        if is_stalled.is_set():
            return send(*call)
        is_stalled.set()
        may_refuse.wait()
        raise RpcError(-32051, "rate limit exceeded", 429)

    runner._send, runner.reports_running = refuse_the_first_late, False
    task = ask()
    eventually(is_stalled.is_set)
    # As after a database outage, when the sweep takes a living sender for dead.
    Delegation.objects.filter(pk=task.id).update(holder_id=None)
    turn = runner.next_turn()
    may_refuse.set()
    eventually(lambda: Executor.objects.get(pk=runner.id).failures)

    assert turn.call("read_room")["ok"]
    turn.finish("Done")
    task.reaches("answered", result="Done")
    assert Assignment.objects.filter(delegation=task.id).count() == 1


def test_a_runner_that_lost_its_journal_after_the_start_gets_no_re_send(runner, ask):
    runner.reports_running = False
    runner.control.before["bootstrap"] = lambda: runner.journal.records.clear()
    runner.drop_next_answer()
    task = ask()

    task.reaches("rechecking", note="task_not_found", holds_slot=True)

    assert (len(runner.turns), runner.requests.count("SendMessage")) == (1, 1)


def test_a_send_that_is_marked_as_held_but_is_not_is_still_settled(runner, ask):
    runner.control.unreachable.add("start")
    task = ask()
    task.reaches("delivery_uncertain")
    held = Holder.objects.latest("alive_until").pk
    let_go = Delegation.objects.filter(pk=task.id, holder_id=None)
    eventually(lambda: let_go.update(holder_id=held, sent_at=datetime.now(UTC) - LONG))
    runner.control.unreachable.clear()
    finishes_once(runner, task)


def test_a_task_stuck_in_submitted_is_rejected_after_its_deadline(runner, ask):
    runner.control.unreachable.add("start")
    task = ask()
    task.reaches("delivery_uncertain")
    runner.clock_skew = 3600
    task.reaches("failed", note="start_deadline_passed", holds_slot=False)


def test_an_unreachable_or_forgetful_runner_does_not_fail_the_task(runner, ask):
    task = ask()
    runner.next_turn()
    eventually(lambda: "GetTask" in runner.requests)
    runner.stop()
    task.post("reconcile")
    task.reaches("rechecking", note="unreachable", holds_slot=True)

    journal, runner.journal = runner.journal, type(runner.journal)(runner.control)
    runner.start()
    task.post("reconcile")
    task.reaches("rechecking", note="task_not_found", holds_slot=True)

    runner.journal = journal
    task.post("reconcile")
    task.reaches("failed", holds_slot=False)
    assert len(runner.turns) == 1


def test_a_rate_limited_check_changes_nothing(runner, ask):
    task = ask()
    turn = runner.next_turn()
    task.reaches("running")
    runner.rate_limit = 0
    task.post("reconcile")
    eventually(lambda: runner.rate_limited)
    assert task.get()["state"] == "running"
    runner.rate_limit = 10_000
    turn.finish("Done")
    task.reaches("answered")


def test_a_timed_out_turn_fails_and_loses_its_access(runner, ask):
    task = ask()
    turn = runner.next_turn()
    runner.time_out(turn)
    task.reaches("failed", note="reply_timeout", stop="may_be_running")
    assert turn.call("read_room")["error"] == "credential_revoked"


def test_an_acknowledged_cancel_is_a_stop(runner, ask):
    task = ask()
    turn = runner.next_turn()
    task.post("cancel")
    assert turn.call("read_room")["error"] == "credential_revoked"
    task.reaches("canceled", stop="stopped", holds_slot=False)


def test_a_pending_cancel_keeps_the_slot_and_is_repeated(runner, ask):
    runner.stops_on_cancel = False
    task = ask()
    turn = runner.next_turn()
    task.post("cancel")
    eventually(lambda: runner.requests.count("CancelTask") >= 2)
    task.reaches("canceled", stop="requested", holds_slot=True)

    turn.finish("Too late")
    task.reaches("canceled", stop="stopped", holds_slot=False, result=None)


def test_a_cancel_that_meets_a_finished_task_reads_it_and_frees_the_slot(runner, ask):
    runner.stops_on_cancel = False
    task = ask()
    turn = runner.next_turn()
    cancel = runner._cancel
    runner._cancel = lambda record: turn.finish("Just in time") or cancel(record)
    task.post("cancel")
    task.reaches("canceled", stop="stopped", holds_slot=False, result=None)


def test_a_cancel_before_the_start_refuses_the_start(runner, ask):
    runner.control.unreachable.add("start")
    task = ask()
    task.reaches("delivery_uncertain")
    task.post("cancel")
    runner.control.unreachable.clear()
    task.reaches("canceled", holds_slot=False)
    assert (runner.turns, runner.refusals[-1]) == ([], "delegation_not_active")


def test_a_cancel_between_start_and_bootstrap_refuses_the_credential(runner, ask):
    is_asked = threading.Event()
    runner.control.before["bootstrap"] = lambda: is_asked.wait() and task.post("cancel")
    task = ask()
    is_asked.set()

    task.reaches("canceled", holds_slot=False)

    assert (runner.turns, runner.refusals) == ([], ["delegation_not_active"])
    assert not TaskToken.objects.filter(delegation=task.id).exists()


@pytest.mark.parametrize(
    ("asked", "question"),
    [("Which quarter?", "Which quarter?"), ("", None), ("why " * 6000, None)],
    ids=["asked", "empty", "too long"],
)
def test_a_question_ends_the_task(runner, ask, asked, question):
    task = ask()
    runner.next_turn().finish(f"[INPUT_REQUIRED] {asked}")

    failed = task.reaches(
        "failed", note="clarification_unsupported", question=question, action="new_request"
    )
    assert ("question is unavailable" in failed["cause"]) == (question is None)
    assert [event["body"] for event in task.events("question")] == [question] * bool(question)
    assert task.post("answer", body="The third").status_code == 409
    assert len(runner.turns) == 1


def test_a_closed_room_gets_no_question(runner, ask, rest, member, room):
    runner.stops_on_cancel = False
    task = ask()
    turn = runner.next_turn()
    rest(member).post(f"/rooms/{room.pk}/close")
    turn.finish("[INPUT_REQUIRED] Which quarter?")
    task.reaches("canceled", holds_slot=False, question=None)
    assert task.events("question") == task.events("failure") == []


def test_bootstrap_renews_the_credential_and_revokes_the_last(runner, ask):
    task = ask()
    turn = runner.next_turn()
    first = runner.record_of(turn).task_credential
    TaskToken.objects.filter(delegation=task.id).update(expires_at=datetime.now(UTC))

    assert turn.call("read_room")["ok"]

    assert runner.record_of(turn).task_credential != first
    stale = httpx.post(runner.tools_url, headers={"Authorization": f"Bearer {first}"}, verify=False)
    assert stale.json()["error"]["code"] == "credential_revoked"


def test_the_control_routes_fence_wrong_and_stale_callers(enrol, server, ask):
    runner = enrol(PoolRunner(), slots=1)
    done, successor = ask(), ask()
    turn = runner.next_turn()
    record = runner.record_of(turn)
    binding = record.envelope["binding"]
    start = {
        "protocolVersion": 1,
        "binding": binding,
        "dispatchId": record.envelope["dispatchId"],
        "startJournalId": record.journal_id,
    }

    def post(route, body, credential=record.control_credential):
        reply = httpx.post(
            f"{server.url}/api/agent-gateway/pool/{route}",
            json=body,
            headers={"Authorization": f"Bearer {credential}"},
            verify=False,
        )
        answer = reply.json()
        return reply.status_code, answer.get("reason") or answer.get("error", {}).get(
            "code", answer
        )

    assert post("start", start, record.task_credential) == (401, "unauthorized")
    assert post("start", start | {"extra": 1}) == (400, "invalid_request")
    assert post("start", start | {"dispatchId": "other"}) == (409, "assignment_tuple_mismatch")
    assert post("start", start | {"startJournalId": "agj_0"}) == (409, "start_owned")
    wrong_binding = {"binding": binding | {"reservationGeneration": "7"}}
    assert post("start", start | wrong_binding) == (409, "assignment_tuple_mismatch")
    as_tool_caller = {"Authorization": f"Bearer {record.control_credential}"}
    assert httpx.post(server.tools_url, headers=as_tool_caller, verify=False).status_code == 401
    turn.finish("Done")
    done.reaches("answered")
    successor.reaches("running")

    report = {"binding": binding, "kind": "cancel_acknowledged", "outcome": "canceled"}
    late = {"recorded": True, "currentOccupant": False}
    assert post("report", report | {"reportSequence": 9}) == (200, late)
    assert post("report", report | {"reportSequence": 9}) == (200, late | {"recorded": False})
    assert post("start", start) == (409, "delegation_not_active")
    successor.reaches("running", holds_slot=True)
    assert runner.record_of(runner.next_turn()).envelope["binding"]["slotId"] == binding["slotId"]
