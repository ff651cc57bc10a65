"""What every task tool shares: its declaration, and the way a write commits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_type_hints

import msgspec
from msgspec import Meta

from agent_gateway.mcp.tools import Json, Tool
from artifactbridge.core.commits import group_commit
from artifactbridge.core.idempotency import once_in_this_transaction
from delegations.lifecycle import activity, writer
from delegations.lifecycle.activity import ToolCall
from delegations.lifecycle.models import Delegation
from rooms.access import lock_room

IdempotencyKey = Annotated[
    str,
    Meta(min_length=1, max_length=255, description="A repeat returns the first write's receipt."),
]


class Arguments(msgspec.Struct, kw_only=True):
    """The token decides the task and the Room. A caller who names them must name those."""

    delegation_id: str | None = None
    room_id: str | None = None


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True, kw_only=True)
class TaskTool(Tool[Any]):
    """Its `run` takes the ToolCall, whose `document_id` it may set for the timeline."""

    # What the card says afterwards, such as "Read the Room".
    label: str
    is_space_tool: bool = False


def task_tool(
    name: str, label: str, **options: Any
) -> Callable[[Callable[[ToolCall, A], Json]], TaskTool]:
    """The function's docstring is what a model reads about the tool."""

    def declare(run: Callable[[ToolCall, A], Json]) -> TaskTool:
        return TaskTool(
            name=f"artifactbridge_{name}",
            description=" ".join((run.__doc__ or "").split()),
            arguments=get_type_hints(run)["arguments"],
            run=run,
            label=label,
            **options,
        )

    return declare


@group_commit
def commit(call: ToolCall, key: str | None, write: Callable[[Delegation], Json]) -> Json:
    """Runs a write under the Room's lock, if the task may still act and the key is new."""
    standing = call.authority.standing
    delegation = writer.lock_delegation(lock_room(standing.room_id), standing.delegation_id)
    call.authority.recheck()

    def write_and_record() -> Json:
        receipt = write(delegation)
        activity.record_write(call, delegation)
        return receipt

    # Keys are as weak as "contrib-1", so each generation and tool has its own.
    scope = f"task:{delegation.pk}:{delegation.generation}:{call.tool}"
    receipt, replayed = once_in_this_transaction(scope, key, write_and_record, keep=None)
    return receipt | {"replayed": replayed}
