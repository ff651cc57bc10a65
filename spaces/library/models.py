from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from artifactbridge.core.models import Record
from artifactbridge.workspaces.audiences import AudienceQuerySet, open_to
from artifactbridge.workspaces.models import Audience, Member, Workspace, WorkspaceKey


class Owned(Record):
    """Something that one member owns and shares through an audience."""

    workspace = WorkspaceKey(Workspace, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Member, models.PROTECT, related_name="+")
    audience = models.ForeignKey(Audience, models.PROTECT, related_name="+")

    class Meta:
        abstract = True


class FolderQuerySet(AudienceQuerySet["Folder"]):
    pass


class Folder(Owned):
    """It grants no access to what it holds. Whoever can open it may file into it."""

    name = models.CharField(max_length=100)
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")

    objects = FolderQuerySet.as_manager()

    def get_absolute_url(self) -> str:
        return f"/library/folders/{self.pk}"


def readable_by(member: Any, prefix: str = "") -> Q:
    """Documents, reached by `prefix`, that a member of their workspace can open.

    `member` is an id or an expression, as for `open_to`.
    """
    return open_to(member, f"{prefix}audience") | open_to(member, f"{prefix}room_audience")


def editable_by(member: Any) -> Q:
    """Of the documents that a member can open, those that they may change."""
    return Q(synced_at=None, archived_at=None) & (Q(only_owner_edits=False) | Q(owner=member))


class DocumentQuerySet(AudienceQuerySet["Document"]):
    def visible_to(self, member: Member) -> Self:
        """Archived ones included."""
        return self.filter(readable_by(member.pk), workspace=member.workspace_id)

    def editable_by(self, member: Member) -> Self:
        return self.visible_to(member).filter(editable_by(member.pk))

    def active(self) -> Self:
        return self.filter(archived_at=None)


class Format(models.TextChoices):
    MARKDOWN = "markdown", "Markdown"
    HTML = "html", "HTML"


class Document(Owned):
    """Its text is in its versions, so a list of documents loads no bodies."""

    title = models.CharField(max_length=200)
    # The title without case or accents, for filters.
    folded_title = models.TextField()
    format = models.CharField(max_length=10, choices=Format)
    # Empty only inside the transaction that creates the document.
    head = models.ForeignKey("Version", models.PROTECT, null=True, related_name="+")
    folder = models.ForeignKey(
        Folder, models.SET_NULL, null=True, related_name="documents", db_index=False
    )
    room_audience = models.ForeignKey(Audience, models.PROTECT, null=True, related_name="+")
    only_owner_edits = models.BooleanField(default=False)
    agent_name = models.CharField(max_length=100, blank=True)
    # The owner's own name for it, such as a file's path, so that an upsert finds it again.
    external_id = models.CharField(max_length=500, blank=True)
    # The last file uploaded under that name, and the version that it made.
    upload_digest = models.CharField(max_length=64, blank=True)
    uploaded_version_id = models.UUIDField(null=True)
    source_url = models.URLField(max_length=2000, blank=True)
    synced_at = models.DateTimeField(null=True)
    updated_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        indexes = [
            # With the title, so that a filter on it reads no row that it does not match.
            models.Index(
                fields=["workspace", "-updated_at", "-id", "folded_title"], name="recent_documents"
            ),
            models.Index(fields=["folder", "-updated_at", "-id"], name="documents_in_folder"),
            models.Index(
                fields=["workspace", "-updated_at"],
                condition=Q(archived_at__isnull=False),
                name="archived_documents",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "external_id"],
                condition=Q(external_id__gt=""),
                name="one_document_per_external_id",
            )
        ]

    def get_absolute_url(self) -> str:
        return f"/documents/{self.pk}"

    @property
    def current(self) -> "Version":
        assert self.head is not None
        return self.head

    @property
    def is_synced(self) -> bool:
        return self.synced_at is not None

    @property
    def edited_since_upload(self) -> bool:
        return self.uploaded_version_id not in (None, self.head_id)


class Version(Record):
    """Append-only."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    title = models.CharField(max_length=200)
    author = models.ForeignKey(Member, models.PROTECT, related_name="+")
    agent_name = models.CharField(max_length=100, blank=True)
    summary = models.TextField(blank=True)
    content_hash = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    # Last, so that SQLite reads the other columns without walking through it.
    content = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_version")]

    def get_absolute_url(self) -> str:
        return f"/documents/{self.document_id}/versions/{self.number}"


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def visible_to(self, member: Member) -> Self:
        return self.filter(readable_by(member.pk, "document__"), workspace=member.workspace_id)


class Proposal(Record):
    """A whole new text for a document. It changes nothing until a person accepts it."""

    class Status(models.TextChoices):
        OPEN = "awaiting_human", "Awaiting review"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    workspace = WorkspaceKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="proposals")
    base = models.ForeignKey(Version, models.PROTECT, related_name="+")
    # For an agent's proposal, the member for whom it works.
    author = models.ForeignKey(Member, models.PROTECT, related_name="+")
    agent_name = models.CharField(max_length=100, blank=True)
    # Opaque here: the floors above use them to announce a decision.
    room_id = models.UUIDField(null=True)
    delegation_id = models.UUIDField(null=True, db_index=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN)
    decided_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    decision_reason = models.TextField(blank=True)
    applied_version = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+")
    summary = models.TextField(blank=True)
    content = models.TextField()

    objects = ProposalQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["workspace", "status", "-created_at"], name="proposals")]

    def get_absolute_url(self) -> str:
        return f"/proposals/{self.pk}"

    @property
    def is_open(self) -> bool:
        return self.status == self.Status.OPEN

    @property
    def author_name(self) -> str:
        return self.agent_name or self.author.name


class SearchEntry(models.Model):
    """A document's place in the full-text index. Each change makes a new one: ids are recency."""

    document = models.OneToOneField(Document, models.CASCADE, related_name="search_entry")
    # What a reader sees, without markup; snippets are cut from it.
    text = models.TextField()
    # Its runs of Chinese, Japanese and the like, to confirm that a query's characters adjoin.
    unspaced = models.TextField()
