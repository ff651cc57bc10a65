"""The transport to a dedicated A2A agent: stock Hermes, or any conforming server."""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

from httpx_sse import EventSource

from artifactbridge.core import outbound
from artifactbridge.core.outbound import CallFailed
from delegations.executors.a2a import replies, rpc
from delegations.executors.a2a.faults import failed_check, failed_send
from delegations.executors.a2a.replies import as_dict, dicts_in, id_in, state_of
from delegations.executors.a2a.rpc import RpcError
from delegations.executors.models import Connection
from delegations.executors.observations import Call, Observation, OverBudget, Report, Seen, Spend

METHODS = {
    "1.0": {
        "send": "SendMessage",
        "get": "GetTask",
        "cancel": "CancelTask",
        "subscribe": "SubscribeToTask",
    },
    "0.3": {
        "send": "message/send",
        "get": "tasks/get",
        "cancel": "tasks/cancel",
        "subscribe": "tasks/resubscribe",
    },
}
UNDER_WAY = {"submitted", "working"}
NOT_OFFERED = {rpc.METHOD_NOT_FOUND, rpc.UNSUPPORTED, rpc.WRONG_VERSION}
CONTEXT_ID = re.compile("context[ _]?id|(unknown|invalid) context|context not found", re.IGNORECASE)
CHECKS_AT_ONCE = 8
PAGE_SIZE = 100
# Below this, asking by id is no dearer than a list page.
MIN_TASKS_TO_LIST = 2


def message_params(call: Call, protocol: str) -> dict[str, Any]:
    message: dict[str, Any] = {"messageId": uuid4().hex}
    if call.context_id:
        message["contextId"] = call.context_id
    if call.resumed_task_id:
        message["taskId"] = call.resumed_task_id
    if protocol == "1.0":
        message |= {"role": "ROLE_USER", "parts": [{"text": call.text}]}
        return {"message": message, "configuration": {"returnImmediately": True}}
    message |= {"kind": "message", "role": "user", "parts": [{"kind": "text", "text": call.text}]}
    return {"message": message, "configuration": {"blocking": False}}


def _refuses_context(error: CallFailed | RpcError) -> bool:
    """A conforming server may take only the contexts that it made, and checks before it starts."""
    is_invalid = isinstance(error, RpcError) and error.code == rpc.INVALID_PARAMS
    return is_invalid and bool(CONTEXT_ID.search(str(error)))


class A2aTransport:
    def __init__(self, connection: Connection, spend: Spend) -> None:
        self.connection = connection
        self.spend = spend

    async def is_up(self) -> bool:
        return await rpc.answers_http(self.connection)

    async def send(self, call: Call) -> Observation:
        try:
            result = await self._call("send", lambda p: message_params(call, p), deadline=None)
        except (CallFailed, RpcError) as error:
            is_gone = isinstance(error, RpcError) and error.code in {
                rpc.TASK_NOT_FOUND,
                rpc.UNSUPPORTED,
            }
            if call.continues_context and (is_gone or _refuses_context(error)):
                return Observation(Seen.NOT_DELIVERED, str(error), "context_ended")
            if call.context_id and _refuses_context(error):
                with suppress(OverBudget):
                    await self.spend(True)
                return await self.send(replace(call, context_id=""))
            return failed_send(error)
        seen = replies.read_send_result(result)
        at_turn_cap = seen.code == "rejected" and seen.text.startswith(replies.TURN_CAP)
        if at_turn_cap and call.continues_context:
            return Observation(Seen.NOT_DELIVERED, seen.text, "context_ended")
        return self._qualified(seen)

    async def check(self, calls: Sequence[Call], report: Report) -> None:
        routine = [call for call in calls if not call.wants_cancel and not call.is_urgent]
        page: list[dict[str, Any]] = []
        if len(routine) >= MIN_TASKS_TO_LIST:
            with suppress(CallFailed, RpcError, OverBudget):
                page = await self._list({}, urgent=False) or []
        turns = asyncio.Semaphore(CHECKS_AT_ONCE)

        async def check_one(call: Call) -> None:
            async with turns:
                await self._check_and_report(call, page, report)

        await asyncio.gather(*map(check_one, sorted(calls, key=lambda c: not c.wants_cancel)))

    def can_follow(self, observation: Observation) -> bool:
        is_working = observation.seen is Seen.WORKING and bool(observation.task_id)
        return is_working and self.connection.can_subscribe

    async def follow(self, call: Call, report: Report) -> None:
        with suppress(CallFailed, OverBudget):
            await self.spend(False)
            if await self._hears_the_end(call):
                # A stream may carry the text in pieces; only a full task is final.
                await self._check_and_report(replace(call, is_urgent=True), [], report)

    async def _hears_the_end(self, call: Call) -> bool:
        protocol = self.connection.protocol
        async with outbound.stream(
            "POST",
            self.connection.rpc_url,
            headers=rpc.headers_for(self.connection, protocol) | {"Accept": "text/event-stream"},
            body=rpc.request_body(
                METHODS[protocol]["subscribe"], self._with_tenant({"id": call.task_id})
            ),
            deadline=None,
            max_bytes=rpc.MAX_REPLY_BYTES,
        ) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                # A conforming server refuses to stream a task that has already ended.
                return True
            async for event in EventSource(response).aiter_sse():
                answer = rpc.json_object(event.data) or {}
                result = as_dict(answer.get("result"))
                state = state_of(
                    as_dict(result.get("statusUpdate") or result.get("task") or result)
                )
                if "error" in answer or (state and state not in UNDER_WAY):
                    return True
        return False

    async def _check_and_report(
        self, call: Call, page: list[dict[str, Any]], report: Report
    ) -> None:
        try:
            seen = await self._check(call, page)
        except OverBudget:
            return
        except (CallFailed, RpcError) as error:
            if isinstance(error, RpcError) and error.is_rate_limit:
                return
            seen = failed_check(error)
        # Only the send's reply says why a task was rejected.
        if seen and not (call.is_held and seen.code == "rejected" and not seen.text):
            await report(call, self._qualified(seen))

    async def _check(self, call: Call, page: list[dict[str, Any]]) -> Observation | None:
        urgent = call.is_urgent or call.wants_cancel
        listed = self._task_for(call, page)
        task_id = call.task_id or id_in(listed.get("id"))
        if not task_id:
            in_context = await self._list({"contextId": call.context_id}, urgent=urgent)
            listed = self._task_for(call, in_context or [])
            task_id = id_in(listed.get("id")) or self._continued_task(call)
            if not task_id:
                return self._nothing_found(call, was_listed=in_context is not None)
        if call.wants_cancel:
            return await self._cancel(task_id)
        if state_of(listed) in UNDER_WAY:
            return replies.read_task(listed)
        # A list entry may lack the result, so it is never final.
        return await self._get(task_id, urgent=urgent or bool(listed))

    def _task_for(self, call: Call, tasks: list[dict[str, Any]]) -> dict[str, Any]:
        for task in tasks:
            task_id = id_in(task.get("id"))
            is_new = task.get("contextId") == call.context_id and task_id not in call.past_task_ids
            if task_id == call.task_id if call.task_id else is_new:
                return task
        return {}

    def _continued_task(self, call: Call) -> str:
        """A conforming server goes on with the old task; Hermes leaves it to be swept."""
        return "" if self.connection.is_hermes or call.is_held else call.resumed_task_id

    def _nothing_found(self, call: Call, *, was_listed: bool) -> Observation | None:
        if was_listed and call.has_arrived and self.connection.is_hermes:
            return Observation(Seen.NOT_FOUND, "Hermes had the task and no longer lists it.")
        if call.is_held:
            return None
        reason = "lists no task for it" if was_listed else "cannot be asked without a task id"
        return Observation(Seen.OUTCOME_UNKNOWN, f"No reply came, and the agent {reason}.")

    async def _list(self, filters: dict[str, str], *, urgent: bool) -> list[dict[str, Any]] | None:
        """None if the peer has no ListTasks."""
        if self.connection.protocol != "1.0":
            return None
        await self.spend(urgent)
        params = self._with_tenant({**filters, "pageSize": PAGE_SIZE, "historyLength": 0})
        try:
            result = await rpc.call(self.connection, "ListTasks", params)
        except RpcError as error:
            if error.code in NOT_OFFERED | {rpc.INVALID_PARAMS, rpc.TASK_NOT_FOUND}:
                return None
            raise
        return dicts_in(as_dict(result).get("tasks"))

    async def _get(self, task_id: str, *, urgent: bool) -> Observation:
        await self.spend(urgent)
        return replies.read_task(await self._call("get", lambda _: {"id": task_id}))

    async def _cancel(self, task_id: str) -> Observation:
        await self.spend(True)
        try:
            return replies.read_task(await self._call("cancel", lambda _: {"id": task_id}))
        except RpcError as error:
            if error.code in NOT_OFFERED:
                return Observation(Seen.CANNOT_CANCEL, "This agent has no way to cancel a task.")
            if error.code == rpc.NOT_CANCELABLE:
                return await self._get(task_id, urgent=True)
            raise

    async def _call(
        self,
        action: str,
        params_for: Callable[[str], dict[str, Any]],
        deadline: float | None = rpc.CHECK_SECONDS,
    ) -> Any:
        """A peer that does not know the method has run nothing, so the other version is tried."""

        async def in_version(protocol: str) -> Any:
            params = self._with_tenant(params_for(protocol))
            method = METHODS[protocol][action]
            return await rpc.call(
                self.connection, method, params, protocol=protocol, deadline=deadline
            )

        try:
            return await in_version(self.connection.protocol)
        except RpcError as error:
            if error.code not in {rpc.METHOD_NOT_FOUND, rpc.WRONG_VERSION}:
                raise
        with suppress(OverBudget):
            await self.spend(True)
        return await in_version("0.3" if self.connection.protocol == "1.0" else "1.0")

    def _with_tenant(self, params: dict[str, Any]) -> dict[str, Any]:
        return params | ({"tenant": self.connection.tenant} if self.connection.tenant else {})

    def _qualified(self, seen: Observation) -> Observation:
        """Hermes marks a task CANCELED without stopping its agent."""
        if seen.seen is Seen.CANCELED and self.connection.is_hermes:
            return replace(seen, may_be_running=True)
        return seen
