import re
from collections.abc import Iterable
from typing import TypedDict, Unpack
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Forbidden, Invalid
from artifactbridge.core.text import checked_text
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import lock_workspace
from artifactbridge.workspaces.models import Audience, Member
from spaces.library.access import (
    access_document,
    access_folder,
    access_version,
    named_by,
    require_changeable,
    require_editor,
    require_manager,
)
from spaces.library.actions.proposals import withdraw_all
from spaces.library.actions.sharing import new_audience
from spaces.library.actions.versions import Draft, MergeConflict, append_version, merged_onto
from spaces.library.content import checked_content
from spaces.library.models import Document, Format, Version

MERGE_ATTEMPTS = 20


class Placement(TypedDict, total=False):
    """Where a new document goes, and who can open it."""

    folder_id: UUID | None
    visibility: str | None
    member_ids: Iterable[UUID]
    room_audience: Audience | None


def create_document(
    *,
    owner: Member,
    title: str,
    content: str,
    format: str = Format.MARKDOWN,
    agent_name: str = "",
    source_url: str = "",
    **placement: Unpack[Placement],
) -> Document:
    """With a `source_url` it is a synced copy, which only its owner's sync changes."""
    draft = Draft.of(title, content, format, agent_name=agent_name)
    return store_document(
        owner=owner, draft=draft, format=format, source_url=source_url, **placement
    )


@transaction.atomic
def store_document(
    *,
    owner: Member,
    draft: Draft,
    format: str,
    folder_id: UUID | None = None,
    visibility: str | None = None,
    member_ids: Iterable[UUID] = (),
    room_audience: Audience | None = None,
    external_id: str = "",
    source_url: str = "",
) -> Document:
    """The quick half of `create_document`, for a caller that holds a lock."""
    source_url = _checked_source(source_url)
    folder = access_folder(owner, folder_id, lock=True) if folder_id else None
    document = Document.objects.create(
        workspace_id=owner.workspace_id,
        owner=owner,
        audience=new_audience(owner, visibility, member_ids, folder),
        room_audience=room_audience,
        folder=folder,
        format=format,
        agent_name=draft.agent_name,
        external_id=external_id,
        source_url=source_url,
        synced_at=timezone.now() if source_url else None,
    )
    append_version(document, draft, owner)
    return document


def edit_document(
    *,
    member: Member,
    document_id: UUID,
    base_version_id: UUID | None,
    content: str | None = None,
    title: str | None = None,
    summary: str = "",
    agent_name: str = "",
) -> Version:
    """Saves a text that was written from the base version, merged with what came since.

    Raises MergeConflict if both changed the same lines. With no base, it replaces the head.
    """
    for _ in range(MERGE_ATTEMPTS):
        document = access_document(member, document_id)
        require_editor(member, document)
        head = document.current
        is_current = base_version_id in (None, head.pk)
        base = head if is_current else access_version(document, pk=base_version_id)
        text = base.content if content is None else checked_content(content, document.format)
        merged = merged_onto(head, base, text)
        if merged.conflicts:
            raise MergeConflict(merged, head)
        new_title = head.title if title is None or title == base.title else title
        draft = Draft.of(
            new_title, merged.text, document.format, summary=summary, agent_name=agent_name
        )
        with transaction.atomic():
            document = access_document(member, document_id, lock=True)
            require_editor(member, document)
            if document.head_id == head.pk:
                return append_version(document, draft, member)
    raise Conflict("This document keeps changing. Save again.", code="version_conflict")


def restore_version(*, member: Member, document_id: UUID, number: int) -> Version:
    old = access_version(access_document(member, document_id), number=number)
    return edit_document(
        member=member,
        document_id=document_id,
        base_version_id=None,
        content=old.content,
        title=old.title,
        summary=f"Restored version {old.number}",
    )


def sync_document(
    *,
    member: Member,
    document_id: UUID,
    content: str,
    title: str | None = None,
    source_url: str = "",
) -> Document:
    """Refreshes a synced copy. Unchanged text adds no version."""
    document = access_document(member, document_id)
    if document.owner_id != member.pk:
        raise Forbidden("Only its owner can refresh a synced document.", code="owner_required")
    draft = Draft.of(document.title if title is None else title, content, document.format)
    with transaction.atomic():
        document = access_document(member, document_id, lock=True)
        _note_sync(document, source_url)
        append_version(document, draft, member)
    return document


def upsert_document(
    *,
    owner: Member,
    external_id: str,
    title: str,
    content: str,
    format: str = Format.MARKDOWN,
    source_url: str = "",
    upload_digest: str = "",
    **placement: Unpack[Placement],
) -> tuple[Document, str]:
    """The owner's document of that name, and `created`, `updated` or `unchanged`.

    The placement applies only when it is created.
    """
    external_id = checked_text(external_id, "The external id", limit=500)
    draft = Draft.of(title, content, format)
    with transaction.atomic():
        # One owner's upserts take turns, so that two cannot both create it.
        Member.objects.select_for_update(no_key=True).get(pk=owner.pk)
        named = named_by(owner).filter(external_id=external_id)
        document = named.visible_to(owner).select_for_update(of=["self"], no_key=True).first()
        if document is None:
            # Someone who left and came back has lost the private documents that they had.
            named.update(external_id="")
            outcome = "created"
            document = store_document(
                owner=owner,
                draft=draft,
                format=format,
                external_id=external_id,
                source_url=source_url,
                **placement,
            )
        else:
            if document.format != format:
                raise Conflict(f"This document is {document.get_format_display()} and stays so.")
            before = document.head_id
            if document.is_synced or source_url:
                _note_sync(document, source_url)
            else:
                require_changeable(document)
            is_same = append_version(document, draft, owner).pk == before
            outcome = "unchanged" if is_same else "updated"
        document.upload_digest, document.uploaded_version_id = upload_digest, document.head_id
        document.save(update_fields=["upload_digest", "uploaded_version_id"])
    return document, outcome


def _note_sync(document: Document, source_url: str) -> None:
    if not document.is_synced:
        raise Conflict("This document is not a synced copy.", code="document_not_synced")
    document.source_url = _checked_source(source_url) or document.source_url
    document.synced_at = timezone.now()
    document.save(update_fields=["source_url", "synced_at"])


@transaction.atomic
def move_document(*, member: Member, document_id: UUID, folder_id: UUID | None) -> Document:
    """Who can open it does not change."""
    folder = access_folder(member, folder_id, lock=True) if folder_id else None
    document = _managed(member, document_id)
    document.folder = folder
    document.save(update_fields=["folder"])
    return document


@transaction.atomic
def set_editing(*, member: Member, document_id: UUID, only_owner_edits: bool) -> Document:
    document = _managed(member, document_id)
    document.only_owner_edits = only_owner_edits
    document.save(update_fields=["only_owner_edits"])
    return document


@transaction.atomic
def set_archived(*, member: Member, document_id: UUID, archived: bool) -> Document:
    """An archived document still opens by its link, but leaves lists and searches."""
    # Withdrawing its proposals locks each one's Room.
    lock_workspace(member)
    document = _managed(member, document_id)
    if archived != bool(document.archived_at):
        document.archived_at = timezone.now() if archived else None
        document.save(update_fields=["archived_at"])
        if archived:
            withdraw_all(member, document, "The document was archived.")
        audit.record(member, f"document.{'archived' if archived else 'restored'}", id=document.pk)
    return document


def _managed(member: Member, document_id: UUID) -> Document:
    document = access_document(member, document_id, lock=True)
    require_manager(member, document)
    return document


def _checked_source(url: str) -> str:
    url = checked_text(url, "The source link", limit=2000, required=False)
    # Django's validator would refuse an intranet host such as http://wiki/.
    if url and not re.fullmatch(r"(?i)https?://[^\s/]\S*", url):
        raise Invalid("The source link must be an http or https address.")
    return url
