"""Tools that create a document or propose a change to one."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from agent_gateway.mcp.tools import Json
from agent_gateway.tools.task import readings
from agent_gateway.tools.task.base import Arguments, IdempotencyKey, commit, task_tool
from agent_gateway.tools.task.documents import DocumentId, id_in
from artifactbridge.core.errors import Forbidden, Invalid, NotFound
from artifactbridge.core.links import public_url
from delegations.lifecycle.activity import ToolCall
from delegations.lifecycle.announcements import agent_author
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.scope import writable_documents
from rooms.actions import attach_document
from rooms.events import append_event
from rooms.models import EventType
from spaces.library.actions import documents, proposals
from spaces.library.actions.versions import Draft
from spaces.library.content import MAX_MARKDOWN, MAX_SUMMARY, MAX_TITLE
from spaces.library.models import Document, Format


class CreateDocument(Arguments):
    title: Annotated[str, Meta(min_length=1, max_length=MAX_TITLE)]
    content_md: Annotated[
        str,
        Meta(min_length=1, description="Up to 200,000 characters, or 10,000,000 bytes of HTML."),
    ]
    format: Literal["markdown", "html"] | None = None
    idempotency_key: IdempotencyKey | None = None


@task_tool("delegation_create_document", "Created a document", read_only=False)
def create_document(call: ToolCall, arguments: CreateDocument) -> Json:
    """Create a document for the sender. It goes into the task's destination folder; if there is
    none, it is attached to the Room. For HTML, pass `room_id` to attach it in either case."""
    task, format = call.authority.delegation, Format(arguments.format or Format.MARKDOWN)
    if arguments.room_id and format != Format.HTML:
        raise Invalid("Only an HTML document takes a room_id. Leave it out for Markdown.")
    draft = Draft.of(arguments.title, arguments.content_md, format, agent_name=task.agent.name)
    folder_id = None if arguments.room_id else task.destination_folder_id

    def create(delegation: Delegation) -> Json:
        document = _store(delegation, draft, format, folder_id)
        call.document_id = document.pk
        delegation.created_document_ids.append(str(document.pk))
        delegation.save(update_fields=["created_document_ids"])
        readings.remember(delegation, {document.pk: document.current.pk})
        receipt = {
            "document_id": document.pk,
            "version_id": document.head_id,
            "document_version_id": document.head_id,
            "url": public_url(document.get_absolute_url()),
            "folder_id": folder_id,
        }
        return receipt if folder_id else receipt | _attach(delegation, document)

    return commit(call, arguments.idempotency_key, create)


def _store(delegation: Delegation, draft: Draft, format: str, folder_id: UUID | None) -> Document:
    try:
        return documents.store_document(
            owner=delegation.sender,
            draft=draft,
            format=format,
            folder_id=folder_id,
            room_audience=None if folder_id else delegation.room.audience,
        )
    except NotFound:
        raise Forbidden(
            "The destination folder is gone, or the sender can no longer open it. Put the text "
            "in your reply, or ask the sender what to do.",
            code="destination_not_allowed",
        ) from None


def _attach(delegation: Delegation, document: Document) -> Json:
    attachment = attach_document(
        delegation.room, document.current, agent_author(delegation), delegation_id=delegation.pk
    )
    return {
        "room_id": delegation.room_id,
        "library_scope": "room",
        "attachment_created": True,
        "attachment": {"id": attachment.pk, "attachedVersionId": attachment.version_id},
    }


class ProposeChange(Arguments):
    document_id: DocumentId
    proposed_md: Annotated[
        str, Meta(min_length=1, max_length=MAX_MARKDOWN, description="The whole new text.")
    ]
    summary: Annotated[str, Meta(max_length=MAX_SUMMARY)] | None = None
    idempotency_key: IdempotencyKey | None = None


@task_tool("delegation_propose_change", "Proposed a change", read_only=False)
def propose_change(call: ToolCall, arguments: ProposeChange) -> Json:
    """Propose a new text for a document in the brief's `writableDocumentIds`, against the version
    that you last read. Nothing changes until a person accepts it."""

    def propose(delegation: Delegation) -> Json:
        document = (
            writable_documents(delegation).filter(pk__in=[id_in(arguments.document_id)]).first()
        )
        if document is None:
            raise Forbidden(
                "This task may propose changes only to the documents that it lists for that, "
                "while its sender may edit them.",
                code="document_not_writable",
            )
        call.document_id = document.pk
        proposal = proposals.propose_change(
            member=delegation.sender,
            document_id=document.pk,
            content=arguments.proposed_md,
            summary=arguments.summary or "",
            base_version_id=readings.base_version_id(delegation, document.pk),
            agent_name=delegation.agent.name,
            room_id=delegation.room_id,
            delegation_id=delegation.pk,
        )
        append_event(
            delegation.room,
            EventType.PROPOSAL,
            agent_author(delegation),
            delegation_id=delegation.pk,
            data={"proposal_id": str(proposal.pk), "document_id": str(document.pk)},
        )
        return {
            "review_request_id": proposal.pk,
            "document_id": document.pk,
            "base_version_id": proposal.base_id,
            "status": proposal.status,
            "url": public_url(proposal.get_absolute_url()),
        }

    return commit(call, arguments.idempotency_key, propose)


TOOLS = [create_document, propose_change]
