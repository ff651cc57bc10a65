from agent_gateway.mcp.tools import Json
from agent_gateway.tools.task.base import Arguments, task_tool
from delegations.lifecycle import brief
from delegations.lifecycle.activity import ToolCall
from delegations.lifecycle.models import Delegation


def _scope_of(delegation: Delegation) -> Json:
    proposing = ["document.propose"] if delegation.writable_document_ids else []
    actions = ["room.read", "room.contribute", "document.read", "document.create", *proposing]
    return {
        "workspaceId": delegation.workspace_id,
        "roomId": delegation.room_id,
        "documentIds": delegation.document_ids,
        "writableDocumentIds": delegation.writable_document_ids,
        "destinationFolderId": delegation.destination_folder_id,
        "allowedActions": actions,
    }


def _earlier_task(delegation: Delegation) -> Json | None:
    if (earlier := delegation.follows) is None:
        return None
    result = brief.text_of(earlier.result) if earlier.result else None
    return {"task": brief.text_of(earlier.request), "state": earlier.state, "result": result}


@task_tool("delegation_read_brief", "Read the brief")
def read_brief(call: ToolCall, arguments: Arguments) -> Json:
    """Read the exact request, what you may read and change, and how to finish. Call this first."""
    delegation = call.authority.delegation
    return {
        "room_id": delegation.room_id,
        "room_title": delegation.room.title,
        "requested_by": delegation.request.author_name,
        "task": brief.text_of(delegation.request),
        "generation": delegation.generation,
        "follows_up": _earlier_task(delegation),
        "questions_and_answers": [
            {"kind": event.type, "author": event.author_name, "body": brief.text_of(event)}
            for event in brief.exchange_of(delegation)
        ],
        "scope": _scope_of(delegation),
        "space_instructions": [
            *brief.space_names(delegation),
            *brief.space_instructions(delegation),
        ],
        "how_to_finish": brief.HOW_TO_FINISH,
        "how_to_ask": brief.how_to_ask(delegation),
    }


TOOLS = [read_brief]
