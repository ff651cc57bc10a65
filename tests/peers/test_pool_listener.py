import uuid
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from .pool_listener import PoolRunner
from .pool_wire import ASSIGNMENT, CANCEL, CAPABILITIES, CAPABILITIES_2, CLOUD_TERMINAL, PROBE
from .selftest import Recorder, card_of, mcp_answer, message, outcome, rpc

EXECUTOR = str(uuid.uuid4())
REFUSAL = {"error": {"code": "withdrawn", "message": "Withdrawn."}}
BUSY = {"error": {"code": "scheduler_busy", "message": "Busy."}, "retryable": True}


class Assignment:
    """The server's side of one assignment."""

    def __init__(self, runner):
        self.runner = runner
        ids = ("workspaceId", "serviceId", "delegationId", "assignmentId", "slotId")
        self.binding = {name: str(uuid.uuid4()) for name in ids} | {
            "executorId": EXECUTOR,
            "executionGeneration": 1,
            "reservationGeneration": "12",
            "executorConnectionRevision": "4",
        }
        self.later = (datetime.now(UTC) + timedelta(minutes=15)).isoformat()
        self.envelope = {
            "protocolVersion": 1,
            "dispatchId": "agd_1",
            "commandSequence": 1,
            "setupRevision": 2,
            "startBy": self.later,
            "binding": self.binding,
        }
        self.credential = "agx_" + "a" * 43
        self.reports = []

    def call(self, method, **params):
        headers = {
            "X-AB-Pool-Protocol-Version": "1",
            "X-AB-Control-Credential": self.credential,
            "X-AB-Start-Journal-Id": "agj_" + self.binding["assignmentId"].replace("-", ""),
        }
        return rpc(self.runner, method, params, headers=headers)

    def send(self):
        params = message("Go", messageId="agd_1")
        return self.call("SendMessage", **params, metadata={ASSIGNMENT: self.envelope})["task"]

    def read(self):
        return self.call("ListTasks", contextId="c1")["tasks"][0]

    def answer(self, name, body):
        if name == "start":
            permit = {**self.envelope, "startJournalId": body["startJournalId"]}
            return 200, {"outcome": "permit", "permit": permit}
        if name == "bootstrap":
            return 200, {"credential": f"dlc_{uuid.uuid4().hex}", "expiresAt": self.later}
        if name == "report":
            self.reports.append(body["outcome"] or body["kind"])
            return 200, {"recorded": True, "currentOccupant": True}
        return mcp_answer(name, body)


@pytest.fixture
def runner():
    with PoolRunner() as runner:
        yield runner


@pytest.fixture
def job(runner):
    job = Assignment(runner)
    with Recorder(job.answer) as job.server:
        runner.configure(EXECUTOR, 4, f"{job.server.url}/mcp/agent-gateway")
        yield job


def test_it_calls_back_inside_the_send_and_never_runs_twice(runner, job):
    task = job.send()
    assert job.server.names() == ["start", "bootstrap", "report"]
    assert outcome(task) == ("WORKING", "")
    assert job.send()["id"] == task["id"]
    turn = runner.next_turn()
    assert turn.call("artifactbridge_pool_delegation_read_brief") == {"ok": True}
    first = job.server.calls[-1][2]["Authorization"]
    runner.clock_skew = 14.5 * 60
    turn.call("read_brief")
    assert job.server.calls[-1][2]["Authorization"] != first
    turn.finish("Done")
    runner.restart()
    assert outcome(job.send()) == ("COMPLETED", "Done")
    assert (job.reports, runner.turns) == (["running", "completed"], [turn])


@pytest.mark.parametrize(
    ("part", "change", "code"),
    [
        ("envelope", {"extra": 1}, "invalid_envelope"),
        ("envelope", {"commandSequence": True}, "invalid_envelope"),
        ("envelope", {"startBy": "2100-01-01T00:00:00"}, "invalid_envelope"),
        ("envelope", {"protocolVersion": "1"}, "unsupported_protocol_version"),
        ("envelope", {"dispatchId": "agd_2"}, "message_id_mismatch"),
        ("envelope", {"setupRevision": 3}, "tuple_mismatch"),
        ("binding", {"reservationGeneration": 12}, "invalid_binding"),
        ("binding", {"executorConnectionRevision": "5"}, "executor_mismatch"),
        ("binding", {"executionGeneration": 2}, "continuation_unsupported"),
        ("binding", {"assignmentId": EXECUTOR}, "continuation_unsupported"),
        ("__dict__", {"credential": "agx_" + "b" * 43}, "grant_mismatch"),
    ],
)
def test_an_altered_send_is_rejected(runner, job, part, change, code):
    job.send()
    getattr(job, part).update(change)
    task = job.send()
    assert outcome(task) == ("REJECTED", f"ArtifactBridge pooled dispatch refused: {code}")
    assert ASSIGNMENT not in task.get("metadata", {})
    assert len(runner.turns) == 1


@pytest.mark.parametrize(
    ("route", "answer", "code", "sent", "stored", "reports"),
    [
        ("start", (409, REFUSAL), "withdrawn", "REJECTED", "REJECTED", []),
        ("start", (409, {**REFUSAL, "x": 1}), "start_unavailable", "FAILED", "SUBMITTED", []),
        (
            "start",
            (200, {"outcome": "permit", "permit": {}}),
            "permit_mismatch",
            "REJECTED",
            "REJECTED",
            [],
        ),
        ("bootstrap", (403, REFUSAL), "withdrawn", "REJECTED", "REJECTED", ["failed"]),
        ("bootstrap", (503, None), "bootstrap_unavailable", "FAILED", "FAILED", ["failed"]),
    ],
)
def test_control_faults(runner, job, route, answer, code, sent, stored, reports):
    runner.control.answer_once(route, *answer)
    task = job.send()
    assert (outcome(task)[0], outcome(job.read())[0]) == (sent, stored)
    assert ("metadata" in task) == (code != "bootstrap_unavailable")
    assert (runner.refusals, job.reports, runner.turns) == ([code], reports, [])


@pytest.mark.parametrize(("skew", "state"), [(0, "WORKING"), (3600, "REJECTED")])
def test_only_another_send_moves_an_unstarted_task(runner, job, skew, state):
    runner.control.fail_once("start")
    runner.control.answer_once("start", 409, BUSY)
    task = job.send()
    assert job.call("CancelTask", id=task["id"])["metadata"][CANCEL] == "pending"
    runner.clock_skew = skew
    assert outcome(job.send())[0] == state


def test_lost_sends_and_failed_intercepts(runner, job):
    runner.drop_next_send()
    runner.fail_next_intercept()
    runner.drop_next_answer()
    with pytest.raises(httpx.TransportError):
        job.send()
    assert outcome(job.send())[1].endswith("intercept_failed")
    assert job.call("ListTasks", contextId="c1")["tasks"] == []
    with pytest.raises(httpx.TransportError):
        job.send()
    assert outcome(job.read())[0] == "WORKING"


def test_reports_wait_for_a_poll_after_a_crash(runner, job):
    runner.control.fail_once("report")
    job.send()
    runner.restart()
    runner.journal.flush()
    assert job.reports == []
    assert outcome(job.read())[0] == "FAILED"
    assert job.reports == ["running", "crashed"]


def test_a_refused_report_silences_the_assignment_and_a_question_is_terminal(runner, job):
    runner.control.answer_once("report", 401, REFUSAL)
    job.send()
    runner.next_turn().finish("[INPUT_REQUIRED] Which quarter? ")
    task = job.read()
    assert (outcome(task)[0], job.reports) == ("FAILED", [])
    assert task["metadata"][CLOUD_TERMINAL]["question"] == "Which quarter?"
    assert job.call("CancelTask", id=task["id"]) == -32002


def test_cancel_is_pending_until_the_turn_stops(runner, job):
    task_id = job.send()["id"]
    runner.stops_on_cancel = False
    assert job.call("CancelTask", id=task_id)["metadata"][CANCEL] == "pending"
    runner.stops_on_cancel = True
    assert outcome(job.call("CancelTask", id=task_id))[0] == "CANCELED"
    assert runner.next_turn().done.wait(10)
    kinds = [call.body["kind"] for call in runner.control.calls if call.route == "report"]
    assert kinds == ["running", "cancel_acknowledged"]


def test_a_reply_after_the_timeout_is_dropped(runner, job):
    job.send()
    turn = runner.next_turn()
    runner.time_out(turn)
    turn.finish("Late")
    assert (outcome(job.read())[0], job.reports) == ("FAILED", ["running", "timed_out"])


def test_card_and_probe(runner, job):
    one = {
        "protocolVersion": 1,
        "executorId": EXECUTOR,
        "executorConnectionRevision": "4",
        "nonce": "n" * 43,
        "requiredCapabilities": CAPABILITIES,
    }
    two = one | {"protocolVersion": 2, "requiredCapabilities": CAPABILITIES_2}
    for wrong in (two, one | {"extra": 1}, one | {"executorConnectionRevision": 4}):
        assert rpc(runner, PROBE, wrong) == -32602
    runner.protocol = 2
    assert rpc(runner, PROBE, one)["capabilities"] == CAPABILITIES
    assert rpc(runner, PROBE, two)["capabilities"] == CAPABILITIES_2
    assert card_of(runner)["error"]["code"] == -32050
    card = card_of(runner, headers={"Authorization": f"Bearer {runner.token}"})
    assert card["capabilities"]["extensions"][0]["uri"].endswith("/2")
    assert rpc(runner, "GetTask", {"id": "x"}) == -32602
