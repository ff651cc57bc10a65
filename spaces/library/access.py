"""Who may open, change and share what is in the library."""

from uuid import UUID

from artifactbridge.core.errors import Forbidden
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member
from spaces.library.models import Document, DocumentQuerySet, Folder, Owned, Proposal, Version


def access_document(member: Member, document_id: UUID, *, lock: bool = False) -> Document:
    documents = Document.objects.visible_to(member)
    if lock:
        documents = documents.select_for_update(of=["self"], no_key=True)
    return found(documents, "document", pk=document_id)


def access_version(document: Document, **lookup: object) -> Version:
    """A version, by `pk` or `number`, of a document that the caller has opened."""
    return found(document.versions.all(), "version", **lookup)


def access_folder(member: Member, folder_id: UUID, *, lock: bool = False) -> Folder:
    """Whoever can open a folder may file into it."""
    folders = Folder.objects.visible_to(member)
    if lock:
        folders = folders.select_for_update(of=["self"], no_key=True)
    return found(folders, "folder", pk=folder_id)


def access_proposal(member: Member, proposal_id: UUID) -> Proposal:
    proposals = Proposal.objects.visible_to(member).select_related("document", "author__user")
    return found(proposals, "proposal", pk=proposal_id)


def named_by(owner: Member) -> DocumentQuerySet:
    """The member's own documents that have an external id."""
    return Document.objects.filter(owner=owner, external_id__gt="")


def may_edit(member: Member, document: Document) -> bool:
    return Document.objects.editable_by(member).filter(pk=document.pk).exists()


def require_editor(member: Member, document: Document) -> None:
    if not may_edit(member, document):
        require_changeable(document)
        raise Forbidden("Only its owner can edit this document.", code="document_not_writable")


def require_changeable(document: Document) -> None:
    if document.is_synced:
        message = "This document is a synced copy. Change it at its source."
        raise Forbidden(message, code="document_not_writable")
    if document.archived_at:
        message = "This document is archived. Restore it first."
        raise Forbidden(message, code="document_not_writable")


def may_manage(member: Member, thing: Owned) -> bool:
    """Of something that the member can open: may they share, move, archive or delete it?

    Its owner may. An admin may too, once it is open to everyone or its owner has left.
    """
    if thing.owner_id == member.pk:
        return True
    return member.is_admin and (thing.audience.everyone or thing.owner.removed_at is not None)


def require_manager(member: Member, thing: Owned) -> None:
    if not may_manage(member, thing):
        raise Forbidden("Only its owner can do this.", code="owner_required")
