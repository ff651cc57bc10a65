from agent_gateway.mcp.tools import Json
from agent_gateway.tools.task import images
from agent_gateway.tools.task.base import Arguments, task_tool
from delegations.lifecycle import brief
from delegations.lifecycle.activity import ToolCall
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.scope import writable_documents
from spaces.library.models import Document


def _listed_documents(delegation: Delegation) -> list[Json]:
    """Without those that the sender has since lost."""
    ids = delegation.document_ids
    if not ids:
        return []
    listed = Document.objects.visible_to(delegation.sender).filter(pk__in=ids)
    titles = {str(pk): title for pk, title in listed.values_list("pk", "title")}
    writable = set(map(str, writable_documents(delegation).values_list("pk", flat=True)))
    return [
        {"document_id": pk, "title": titles[pk], "writable": pk in writable}
        for pk in ids
        if pk in titles
    ]


def _scope_of(delegation: Delegation, documents: list[Json]) -> Json:
    writable = [document["document_id"] for document in documents if document["writable"]]
    actions = ["room.read", "room.contribute", "document.read", "document.create"]
    return {
        "workspaceId": delegation.workspace_id,
        "roomId": delegation.room_id,
        "documentIds": [document["document_id"] for document in documents],
        "writableDocumentIds": writable,
        "destinationFolderId": delegation.destination_folder_id,
        "allowedActions": [*actions, "document.propose"] if writable else actions,
    }


def _earlier_task(delegation: Delegation) -> Json | None:
    if (earlier := delegation.follows) is None:
        return None
    result = brief.text_of(earlier.result) if earlier.result else None
    return {"task": brief.text_of(earlier.request), "state": earlier.state, "result": result}


@task_tool("delegation_read_brief", "Read the brief")
def read_brief(call: ToolCall, arguments: Arguments) -> Json:
    """Read the exact request, what you may read and change, and how to finish. Call this first.
    To see an image in the request, fetch its `url` from `images`; that needs no header."""
    delegation = call.authority.delegation
    documents, exchange = _listed_documents(delegation), brief.exchange_of(delegation)
    earlier = [delegation.follows.request] if delegation.follows else []
    texts = [event.body for event in [delegation.request, *exchange, *earlier]]
    return {
        "room_id": delegation.room_id,
        "room_title": delegation.room.title,
        "requested_by": delegation.request.author_name,
        "task": brief.text_of(delegation.request),
        "generation": delegation.generation,
        "follows_up": _earlier_task(delegation),
        "questions_and_answers": [
            {"kind": event.type, "author": event.author_name, "body": brief.text_of(event)}
            for event in exchange
        ],
        "images": images.links_in(delegation, texts),
        "documents": documents,
        "scope": _scope_of(delegation, documents),
        "space_instructions": [
            *brief.space_names(delegation),
            *brief.space_instructions(delegation),
        ],
        "how_to_finish": brief.HOW_TO_FINISH,
        "how_to_ask": brief.how_to_ask(delegation),
    }


TOOLS = [read_brief]
