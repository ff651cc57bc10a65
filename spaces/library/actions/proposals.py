from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Forbidden
from artifactbridge.core.secrets import mask_tokens
from artifactbridge.core.text import checked_text
from artifactbridge.inbox import actions as inbox
from artifactbridge.inbox import webhooks
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.audiences import members_of
from artifactbridge.workspaces.models import Member
from spaces.library.access import (
    access_document,
    access_proposal,
    access_version,
    may_edit,
    require_changeable,
    require_editor,
)
from spaces.library.actions.versions import (
    Draft,
    MergeConflict,
    append_version,
    checked_summary,
    merged_onto,
)
from spaces.library.content import MAX_SUMMARY, checked_content
from spaces.library.models import Document, Proposal
from spaces.library.signals import proposal_decided

Status = Proposal.Status


@transaction.atomic
def propose_change(
    *,
    member: Member,
    document_id: UUID,
    content: str,
    summary: str = "",
    base_version_id: UUID | None = None,
    agent_name: str = "",
    room_id: UUID | None = None,
    delegation_id: UUID | None = None,
) -> Proposal:
    """Anyone who can open a document may propose. The base is the version that they read."""
    # No lock: a caller may hold its Room's, which a decision takes after the document's.
    document = access_document(member, document_id)
    require_changeable(document)
    if agent_name:
        content, summary = mask_tokens(content), mask_tokens(summary)
    proposal = Proposal.objects.create(
        workspace_id=document.workspace_id,
        document=document,
        base=access_version(document, pk=base_version_id or document.head_id),
        author=member,
        agent_name=agent_name,
        room_id=room_id,
        delegation_id=delegation_id,
        content=checked_content(content, document.format),
        summary=checked_summary(summary),
    )
    _ask_for_review(proposal)
    _announce(proposal, "proposal.created")
    return proposal


def accept_proposal(
    *,
    member: Member,
    proposal_id: UUID,
    head_version_id: UUID | None = None,
    content: str | None = None,
) -> Proposal:
    """Only for a signed-in person: no door that takes a token may call this.

    `head_version_id` is the version that they reviewed it against, and `content` their own
    settlement of it. Raises MergeConflict if the document has since changed the same lines.
    """
    proposal = access_proposal(member, proposal_id)
    document, head = proposal.document, proposal.document.current
    _require_open(proposal)
    require_editor(member, document)
    base, text = proposal.base, proposal.content
    if content is not None:
        base = access_version(document, pk=head_version_id)
        text = checked_content(content, document.format)
    merged = merged_onto(head, base, text)
    if merged.conflicts:
        raise MergeConflict(merged, head)
    draft = Draft.of(
        head.title,
        merged.text,
        document.format,
        summary=proposal.summary,
        agent_name=proposal.agent_name,
    )
    with transaction.atomic():
        proposal = _locked(member, proposal_id)
        require_editor(member, proposal.document)
        if proposal.document.head_id != head.pk:
            raise Conflict("The document has just changed. Review again.", code="version_conflict")
        proposal.applied_version = append_version(proposal.document, draft, proposal.author)
        _decide(proposal, Status.ACCEPTED, member)
    return proposal


@transaction.atomic
def reject_proposal(*, member: Member, proposal_id: UUID, reason: str = "") -> Proposal:
    """Only for a signed-in person: no door that takes a token may call this."""
    proposal = _locked(member, proposal_id)
    require_editor(member, proposal.document)
    reason = checked_text(reason, "The reason", limit=MAX_SUMMARY, required=False)
    _decide(proposal, Status.REJECTED, member, reason)
    return proposal


@transaction.atomic
def withdraw_proposal(*, member: Member, proposal_id: UUID) -> Proposal:
    proposal = _locked(member, proposal_id)
    if not may_withdraw(member, proposal):
        raise Forbidden("Only its author can withdraw a proposal.")
    _decide(proposal, Status.WITHDRAWN, member)
    return proposal


def may_withdraw(member: Member, proposal: Proposal) -> bool:
    """A task's proposal is the agent's: for its sender to end it would be a rejection."""
    return proposal.author_id == member.pk and proposal.delegation_id is None


def withdraw_all(member: Member, document: Document, reason: str) -> None:
    """Under the workspace's lock and the document's."""
    for proposal in document.proposals.filter(status=Status.OPEN):
        _decide(proposal, Status.WITHDRAWN, member, reason)


def _locked(member: Member, proposal_id: UUID) -> Proposal:
    """The document's lock guards its proposals too."""
    access_document(member, access_proposal(member, proposal_id).document_id, lock=True)
    proposal = access_proposal(member, proposal_id)
    _require_open(proposal)
    return proposal


def _require_open(proposal: Proposal) -> None:
    if not proposal.is_open:
        raise Conflict(f"This proposal was already {proposal.status}.", code="proposal_decided")


def _decide(proposal: Proposal, status: str, member: Member, reason: str = "") -> None:
    proposal.status, proposal.decision_reason = status, reason
    proposal.decided_by, proposal.decided_at = member, timezone.now()
    proposal.save(
        update_fields=["status", "decision_reason", "decided_by", "decided_at", "applied_version"]
    )
    inbox.resolve(f"proposal:{proposal.pk}")
    audit.record(member, f"proposal.{status}", id=proposal.pk, document_id=proposal.document_id)
    _announce(proposal, "proposal.decided")
    proposal_decided.send(Proposal, proposal=proposal)


def _ask_for_review(proposal: Proposal) -> None:
    """Tells the document's owner, and the member for whom an agent proposed it."""
    document = proposal.document
    reviewers = {document.owner_id} - {proposal.author_id}
    if proposal.agent_name and may_edit(proposal.author, document):
        reviewers.add(proposal.author_id)
    direct = set(
        members_of(document.audience).filter(pk__in=reviewers).values_list("pk", flat=True)
    )
    for member_ids, audience_id in [
        (direct, document.audience_id),
        (reviewers - direct, document.room_audience_id),
    ]:
        if audience_id:
            inbox.notify(
                member_ids=member_ids,
                kind="proposal",
                title=f"{proposal.author_name} proposed a change to {document.title}",
                body=proposal.summary,
                url=proposal.get_absolute_url(),
                subject=f"proposal:{proposal.pk}",
                audience=audience_id,
            )


def _announce(proposal: Proposal, event: str) -> None:
    webhooks.emit(
        workspace_id=proposal.workspace_id,
        type=event,
        data={
            "proposal_id": proposal.pk,
            "document_id": proposal.document_id,
            "status": proposal.status,
        },
        audience=proposal.document.audience_id,
    )
