"""The transport to a cloud runner. Its journal makes an identical re-send safe."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from artifactbridge.core.outbound import CallFailed
from artifactbridge.core.text import scrubbed
from delegations.executors.a2a import replies, rpc
from delegations.executors.a2a.faults import failed_check, failed_send
from delegations.executors.a2a.replies import as_dict, dicts_in, state_of
from delegations.executors.a2a.rpc import RpcError
from delegations.executors.models import Connection
from delegations.executors.observations import Call, Observation, OverBudget, Report, Seen, Spend

ASSIGNMENT = "artifactbridge.assignment"
TERMINAL = "artifactbridge.cloudTerminal"
REFUSAL = "ArtifactBridge pooled dispatch refused: "
WRONG_CONNECTION = "executor_mismatch"
QUESTION_TOO_LONG = "outcome_too_long"
# The runner makes two callbacks and waits for admission before it answers.
SEND_SECONDS = 100
CANCEL_SECONDS = 30
# After these the first send may have started, or may yet start.
UNDECIDED = {
    "start_unavailable",
    "intercept_failed",
    "tuple_mismatch",
    "grant_mismatch",
    "context_mismatch",
}
ADVICE = {
    "start_deadline_passed": "It did not start in time. Check the runner's clock and its load.",
    "bootstrap_unavailable": "It could not reach ArtifactBridge. Check ARTIFACTBRIDGE_TOOLS_URL.",
    "continuation_unsupported": "A pooled task cannot be continued. Send a new request.",
    WRONG_CONNECTION: "Its executor id or connection revision is not the one in Settings.",
}


def journal_id(assignment_id: object) -> str:
    return f"agj_{str(assignment_id).replace('-', '')}"


def _journal_of(call: Call) -> str:
    assert call.envelope is not None
    return journal_id(call.envelope["binding"]["assignmentId"])


def _is_ours(call: Call, task: dict[str, Any]) -> bool:
    assignment = as_dict(as_dict(task.get("metadata")).get(ASSIGNMENT))
    return assignment.get("startJournalId") == _journal_of(call)


def read_task(call: Call, task: dict[str, Any]) -> Observation:
    seen = replies.read_task(task)
    if not _is_ours(call, task):
        # A refusal comes under a throwaway id.
        seen = replace(seen, task_id="", context_id="")
    terminal = as_dict(as_dict(task.get("metadata")).get(TERMINAL))
    if seen.seen is not Seen.FAILED:
        return seen
    if terminal.get("reason") == "clarification_unsupported" or seen.text == QUESTION_TOO_LONG:
        question = scrubbed(str(terminal.get("question") or ""))
        return replace(seen, seen=Seen.QUESTION, text=question, code="")
    refusal = str(terminal.get("reason") or "")
    if seen.text.startswith(REFUSAL):
        refusal = seen.text.removeprefix(REFUSAL).strip()
    if refusal in UNDECIDED:
        text = f"The runner could not settle the start ({refusal})."
        return replace(seen, seen=Seen.OUTCOME_UNKNOWN, text=text, code="")
    if refusal:
        text = f"The cloud runner refused the task ({refusal}). {ADVICE.get(refusal, '')}"
        return replace(seen, text=scrubbed(text).strip(), code=scrubbed(refusal)[:64])
    return seen


class PoolTransport:
    def __init__(self, connection: Connection, spend: Spend) -> None:
        self.connection = connection
        self.spend = spend

    async def is_up(self) -> bool:
        return await rpc.answers_http(self.connection)

    async def send(self, call: Call) -> Observation:
        try:
            seen = await self._send(call)
        except (CallFailed, RpcError) as error:
            return failed_send(error)
        # The runner journaled nothing, so another one may take the task.
        return replace(seen, seen=Seen.NOT_DELIVERED) if seen.code == WRONG_CONNECTION else seen

    async def check(self, calls: Sequence[Call], report: Report) -> None:
        await asyncio.gather(*(self._check_and_report(call, report) for call in calls))

    def can_follow(self, observation: Observation) -> bool:
        return False

    async def follow(self, call: Call, report: Report) -> None:
        """A runner reports the end of a task by calling back."""

    async def _check_and_report(self, call: Call, report: Report) -> None:
        # The send answers soon, and its callbacks show progress meanwhile. One that is marked
        # as held for longer never went out: its claim committed, but did not learn that it had.
        if call.is_held and not call.has_arrived and call.age_seconds < SEND_SECONDS:
            return
        try:
            seen = await self._check(call)
        except OverBudget:
            return
        except (CallFailed, RpcError) as error:
            if isinstance(error, RpcError) and error.is_rate_limit:
                return
            seen = failed_check(error)
        await report(call, seen)

    async def _check(self, call: Call) -> Observation:
        task = await self._find(call)
        if not task and (call.has_arrived or call.is_started):
            return Observation(Seen.NOT_FOUND, "The runner had the task and no longer lists it.")
        if not task or (state_of(task) == "submitted" and not call.has_arrived):
            # For a canceled task too: its start is refused, which ends it for certain.
            await self.spend(True)
            seen = await self._send(call)
            if seen.code == WRONG_CONNECTION:
                return Observation(Seen.OUTCOME_UNKNOWN, seen.text)
        else:
            seen = read_task(call, task)
        if call.wants_cancel and seen.task_id and seen.seen in {Seen.WORKING, Seen.OUTCOME_UNKNOWN}:
            return await self._cancel(call, seen.task_id)
        return seen

    async def _find(self, call: Call) -> dict[str, Any]:
        await self.spend(call.is_urgent or call.wants_cancel)
        if call.task_id:
            params = {"id": call.task_id, "historyLength": 0}
            return as_dict(await self._call(call, "GetTask", params))
        filters = {"contextId": call.context_id, "pageSize": 50, "historyLength": 0}
        listed = await self._call(call, "ListTasks", filters | {"includeArtifacts": True})
        return next((t for t in dicts_in(as_dict(listed).get("tasks")) if _is_ours(call, t)), {})

    async def _cancel(self, call: Call, task_id: str) -> Observation:
        await self.spend(True)
        try:
            task = as_dict(await self._call(call, "CancelTask", {"id": task_id}, CANCEL_SECONDS))
        except RpcError as error:
            if error.code != rpc.NOT_CANCELABLE:
                raise
            task = await self._find(call)
        return read_task(call, task)

    async def _send(self, call: Call) -> Observation:
        assert call.envelope is not None
        params = {
            "message": {
                "messageId": call.envelope["dispatchId"],
                "contextId": call.context_id,
                "role": "ROLE_USER",
                "parts": [{"text": call.text, "mediaType": "text/plain"}],
            },
            "configuration": {"acceptedOutputModes": ["text/plain"], "returnImmediately": True},
            "metadata": {ASSIGNMENT: call.envelope},
        }
        result = await self._call(call, "SendMessage", params, SEND_SECONDS)
        task = as_dict(as_dict(result).get("task"))
        seen = read_task(call, task)
        if state_of(task) == "submitted":
            # Journaled, but not yet admitted: only a report or a later check shows that it runs.
            return replace(seen, seen=Seen.OUTCOME_UNKNOWN, text="The runner has not started it.")
        return seen

    async def _call(
        self, call: Call, method: str, params: dict[str, Any], deadline: float = rpc.CHECK_SECONDS
    ) -> Any:
        headers = {
            "X-AB-Pool-Protocol-Version": "1",
            "X-AB-Control-Credential": call.control_credential,
            "X-AB-Start-Journal-Id": _journal_of(call),
        }
        return await rpc.call(self.connection, method, params, headers=headers, deadline=deadline)
