"""An executor's health for admins, and an agent's availability for everyone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Q

from delegations.executors import health
from delegations.executors.doctor.findings import Status, stored_findings
from delegations.executors.doctor.report import handshake_finding
from delegations.executors.eligibility import TAKES_TASKS
from delegations.executors.models import Agent, Executor, ExecutorKind
from delegations.lifecycle.models import Delegation
from delegations.pages.executors.load import Load

LOOKS = {
    "ready": ("Ready", "green"),
    "busy": ("Busy", "blue"),
    "paused": ("Paused", "amber"),
    "draining": ("Draining", "amber"),
    "rate_limited": ("Rate limited", "amber"),
    "needs_check": ("Needs a check", "amber"),
    "needs_consent": ("Needs consent", "amber"),
    "needs_handshake": ("Awaiting handshake", "amber"),
    "not_ready": ("Not ready", "red"),
    "unreachable": ("Unreachable", "red"),
    "unauthorized": ("Token refused", "red"),
    "check_failed": ("Check failed", "red"),
    "unavailable": ("Unavailable", "red"),
    "removed": ("Removed", ""),
}


@dataclass(frozen=True)
class Health:
    code: str
    detail: str = ""

    @property
    def label(self) -> str:
        return LOOKS[self.code][0]

    @property
    def tone(self) -> str:
        return LOOKS[self.code][1]


def health_of(executor: Executor, load: Load) -> Health:
    if executor.removed_at:
        return Health("removed", "It is listed until its last slot is free.")
    if executor.kind != ExecutorKind.RUNNER and executor.agent.is_paused:
        return Health("paused", "Its tool calls are refused and its queue waits.")
    if fault := _fault(executor, load) or _unfinished_set_up(executor):
        return fault
    if executor.is_draining:
        return Health("draining", "It finishes its tasks and takes no more.")
    if executor.trouble == health.RATE_LIMITED and health.is_backing_off(executor):
        return Health("rate_limited", executor.trouble_detail)
    return Health("busy" if load.holders.count >= executor.slots else "ready")


def _checked_at(executor: Executor) -> datetime:
    return executor.checked_at or executor.created_at


def refuses_token(executor: Executor, load: Load) -> bool:
    """Only what the current connection did since its last check counts."""
    tasks = [*load.holders.tasks, *load.recent[:1]]
    return any(
        task.note == "unauthorized"
        and task.connection_id == executor.connection_id
        and (task.finished_at is None or task.finished_at > _checked_at(executor))
        for task in tasks
    )


def _fault(executor: Executor, load: Load) -> Health | None:
    if executor.trouble == health.UNREACHABLE:
        return Health("unreachable", executor.trouble_detail)
    failures = [f for f in stored_findings(executor.diagnosis) if f.status == Status.FAILED]
    has_answered_since = (executor.last_contact_at or executor.created_at) > _checked_at(executor)
    if failures and (executor.kind == ExecutorKind.RUNNER or not has_answered_since):
        return Health("check_failed", failures[0].text)
    if refuses_token(executor, load):
        return Health("unauthorized", "Replace the bearer token with Change endpoint.")
    doubts = (task for task in load.holders.tasks if task.connection_id == executor.connection_id)
    if any(task.note == health.UNREACHABLE for task in doubts):
        return Health("unreachable", "It does not answer when it is asked about its tasks.")
    return None


def _unfinished_set_up(executor: Executor) -> Health | None:
    if executor.kind == ExecutorKind.RUNNER and not executor.is_proven:
        return Health("needs_check", "It has no capability proof for its current connection.")
    if executor.kind == ExecutorKind.RUNNER and not executor.has_consent:
        return Health("needs_consent", "It takes no task until an admin opens it to the pool.")
    if executor.kind == ExecutorKind.FLEET and not executor.handshake.get("ready"):
        finding = handshake_finding(executor)
        code = "not_ready" if finding.status == Status.FAILED else "needs_handshake"
        return Health(code, finding.text)
    return None


def availability_of(agents: Sequence[Agent]) -> dict[UUID, Health]:
    """By agent id, for agents of one workspace. It names no endpoint and no task."""
    if not agents:
        return {}
    theirs = Q(pk__in=[agent.executor_id for agent in agents]) | Q(kind=ExecutorKind.RUNNER)
    working = Executor.objects.filter(theirs, TAKES_TASKS, workspace=agents[0].workspace_id)
    rows = list(working.exclude(trouble=health.UNREACHABLE).values_list("pk", "kind", "slots"))
    holders = Delegation.objects.filter(holds_slot=True, executor__in=[row[0] for row in rows])
    held = dict(holders.values_list("executor").annotate(Count("executor")))
    free: dict[UUID | None, int] = {}
    for executor_id, kind, slots in rows:
        line = None if kind == ExecutorKind.RUNNER else executor_id
        free[line] = free.get(line, 0) + max(0, slots - held.get(executor_id, 0))

    def of(agent: Agent) -> Health:
        if agent.is_paused:
            return Health("paused", "Tasks wait until an admin resumes it.")
        if agent.executor_id not in free:
            what = "a cloud runner is" if agent.is_pooled else "it is"
            return Health("unavailable", f"Tasks wait until {what} ready.")
        if not free[agent.executor_id]:
            return Health("busy", "It is busy, so a new task waits for a free slot.")
        return Health("ready")

    return {agent.pk: of(agent) for agent in agents}
