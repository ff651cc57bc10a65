"""What admins do to agents."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Invalid
from artifactbridge.core.secrets import hash_token, new_token
from artifactbridge.core.text import checked_text
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import lock_workspace, require_admin
from artifactbridge.workspaces.audiences import change_audience, create_audience
from artifactbridge.workspaces.models import Member
from delegations.executors import budget, signals
from delegations.executors.access import manage_agent
from delegations.executors.doctor.findings import Examination
from delegations.executors.fleet import handshakes
from delegations.executors.locks import lock_executor
from delegations.executors.models import Agent, Connection, Executor, ExecutorKind
from delegations.executors.names import checked_name, fold
from spaces.catalog.access import access_space, require_spaces

DEFAULT_SLOTS = 4
MAX_DESCRIPTION = 1000


@transaction.atomic
def add_dedicated_agent(
    *,
    member: Member,
    name: str,
    connection: Connection,
    max_concurrency: int = DEFAULT_SLOTS,
    requests_per_minute: int | None = None,
    exam: Examination | None = None,
    description: str = "",
    visibility: str = "workspace",
    member_ids: Iterable[UUID] = (),
) -> tuple[Agent, str]:
    """Returns the agent and its credential, which is never available again.

    It calls nobody. `exam` is what the doctor found, if it looked at the connection.
    """
    require_admin(member)
    connection.save()
    executor = Executor.objects.create(
        workspace_id=member.workspace_id,
        kind=exam.kind if exam else ExecutorKind.A2A,
        name=checked_name(name),
        connection=connection,
        slots=max_concurrency,
        requests_per_minute=requests_per_minute or budget.usual_limit(connection),
        diagnosis=exam.diagnosis() if exam else {},
        last_contact_at=timezone.now() if exam else None,
    )
    credential = new_token("agw")
    agent = Agent(executor=executor, credential_hash=hash_token(credential))
    _publish(member, agent, name, description, visibility, member_ids)
    if executor.kind == ExecutorKind.FLEET:
        handshakes.begin(executor)
    return agent, credential


@transaction.atomic
def add_pooled_agent(
    *,
    member: Member,
    name: str,
    space_id: UUID,
    description: str = "",
    visibility: str = "workspace",
    member_ids: Iterable[UUID] = (),
) -> Agent:
    require_admin(member)
    require_spaces(member)
    agent = Agent(space=access_space(member, space_id))
    _publish(member, agent, name, description, visibility, member_ids)
    return agent


def _publish(
    member: Member,
    agent: Agent,
    name: str,
    description: str,
    visibility: str,
    member_ids: Iterable[UUID],
) -> None:
    agent.workspace_id = member.workspace_id
    everyone = visibility == "workspace"
    agent.audience = create_audience(member, everyone=everyone, member_ids=member_ids)
    _save_named(agent, name, description)
    _audit(member, "agent.added", agent, kind=agent.kind)


def _save_named(agent: Agent, name: str, description: str) -> None:
    agent.name = checked_name(name)
    agent.name_key = fold(agent.name)
    agent.description = checked_text(
        description, "The description", limit=MAX_DESCRIPTION, required=False
    )
    try:
        with transaction.atomic():
            agent.save()
    except IntegrityError:
        raise Conflict(
            f"Another agent already answers to @{agent.name}: mentions ignore case and accents. "
            "Choose another name.",
            code="name_taken",
        ) from None


@transaction.atomic
def update_agent(
    *,
    member: Member,
    agent_id: UUID,
    name: str | None = None,
    description: str | None = None,
    visibility: str | None = None,
    member_ids: Iterable[UUID] | None = None,
    max_concurrency: int | None = None,
    requests_per_minute: int | None = None,
) -> None:
    agent = manage_agent(member, agent_id, lock=True)
    _save_named(
        agent,
        agent.name if name is None else name,
        agent.description if description is None else description,
    )
    everyone = None if visibility is None else visibility == "workspace"
    change_audience(agent.audience, everyone=everyone, member_ids=member_ids)
    limits: dict[str, Any] = {"slots": max_concurrency, "requests_per_minute": requests_per_minute}
    limits = {column: value for column, value in limits.items() if value is not None}
    if agent.executor_id:
        Executor.objects.filter(pk=agent.executor_id).update(name=agent.name, **limits)
    elif limits:
        raise Invalid("A pooled agent has no limits of its own: they belong to the cloud runners.")
    _audit(member, "agent.updated", agent, everyone=agent.audience.everyone, **limits)


@transaction.atomic
def set_paused(*, member: Member, agent_id: UUID, is_paused: bool) -> None:
    """While it is paused, its tool calls are refused and its queue waits."""
    agent = manage_agent(member, agent_id, lock=True)
    if agent.is_paused != is_paused:
        agent.is_paused = is_paused
        agent.save(update_fields=["is_paused"])
        _audit(member, "agent.paused" if is_paused else "agent.resumed", agent)


@transaction.atomic
def replace_key(*, member: Member, agent_id: UUID) -> str:
    """Returns the new credential. The old one stops at once."""
    agent = manage_agent(member, agent_id, lock=True)
    executor_id, credential = own_executor_id(agent), new_token("agw")
    # Neither a tool call nor a handshake has shown yet that the agent has this key.
    agent.credential_hash, agent.last_tool_call_at = hash_token(credential), None
    agent.save(update_fields=["credential_hash", "last_tool_call_at"])
    if agent.kind == ExecutorKind.FLEET:
        handshakes.begin(lock_executor(executor_id))
    _audit(member, "agent.key_replaced", agent)
    return credential


@transaction.atomic
def repeat_handshake(*, member: Member, agent_id: UUID) -> None:
    agent = manage_agent(member, agent_id, lock=True)
    if agent.kind != ExecutorKind.FLEET:
        raise Conflict("Only a Fleet receiver has a handshake.", code="not_fleet")
    handshakes.begin(lock_executor(own_executor_id(agent)))
    _audit(member, "agent.handshake_repeated", agent)


@transaction.atomic
def remove_agent(*, member: Member, agent_id: UUID) -> None:
    """Cancels its open tasks and frees its name. What it wrote and did stays."""
    lock_workspace(member)
    signals.agent_removed.send(Agent, agent=manage_agent(member, agent_id), actor=member)
    agent = manage_agent(member, agent_id, lock=True)
    # Unpaused, so that dispatch cancels a task that was queued just now.
    agent.removed_at, agent.credential_hash, agent.is_paused = timezone.now(), None, False
    agent.save(update_fields=["removed_at", "credential_hash", "is_paused"])
    if agent.executor_id:
        executor = Executor.objects.filter(pk=agent.executor_id)
        executor.update(removed_at=agent.removed_at, check_at=None)
    _audit(member, "agent.removed", agent)


def own_executor_id(agent: Agent) -> UUID:
    if agent.executor_id is None:
        raise Conflict(
            "A pooled agent has no endpoint or key of its own: it runs on the cloud runners.",
            code="pooled_agent",
        )
    return agent.executor_id


def _audit(member: Member, action: str, agent: Agent, **data: str | int) -> None:
    audit.record(member, action, agent_id=agent.pk, name=agent.name, **data)
