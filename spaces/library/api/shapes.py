from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as fields

from artifactbridge.core.links import public_url
from artifactbridge.workspaces.audiences import VISIBILITIES, members_of
from spaces.library.content import MAX_SUMMARY, MAX_TITLE
from spaces.library.models import Document, Folder, Format, Owned, Proposal, Version
from spaces.library.search import MAX_QUERY


class Shape(fields.Serializer[Any]):
    pass


class Content(fields.CharField):
    """Never trimmed. The action checks it, far faster than DRF's loop over each character."""

    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, allow_blank=True, **options)
        self.validators = []


def ids(**options: Any) -> fields.ListField:
    return fields.ListField(child=fields.UUIDField(), max_length=1000, required=False, **options)


class Linked(Shape):
    id = fields.UUIDField()
    url = fields.SerializerMethodField()
    created_at = fields.DateTimeField()

    def get_url(self, row: Document | Folder | Proposal | Version) -> str:
        return public_url(row.get_absolute_url())


class OwnedShape(Linked):
    owner_id = fields.UUIDField()
    visibility = fields.ChoiceField(VISIBILITIES, source="audience.visibility")


class WithMembers(Shape):
    member_ids = fields.SerializerMethodField(help_text="Who is listed, while it is private.")

    @extend_schema_field(ids())
    def get_member_ids(self, thing: Owned) -> list[str]:
        members = [] if thing.audience.everyone else members_of(thing.audience)
        return [str(member.pk) for member in members]


class Sharing(Shape):
    visibility = fields.ChoiceField(VISIBILITIES, required=False)
    member_ids = ids(help_text="Who else can open it while it is private. Replaces the list.")


class DocumentSummary(OwnedShape):
    title = fields.CharField()
    format = fields.ChoiceField(Format.choices)
    version_id = fields.UUIDField(source="head_id")
    folder_id = fields.UUIDField(allow_null=True)
    only_owner_edits = fields.BooleanField()
    agent_name = fields.CharField()
    source_url = fields.CharField()
    synced_at = fields.DateTimeField(allow_null=True)
    updated_at = fields.DateTimeField()
    archived_at = fields.DateTimeField(allow_null=True)


class NamedDocument(DocumentSummary):
    """As its owner's sync job sees it."""

    external_id = fields.CharField(required=False)
    upload_digest = fields.CharField(required=False, help_text="SHA-256 of the last upload.")
    edited_since_upload = fields.BooleanField(required=False)


class FullDocument(DocumentSummary, WithMembers):
    version_number = fields.IntegerField(source="current.number")
    content = fields.CharField(source="current.content")


class UpsertedDocument(NamedDocument):
    outcome = fields.ChoiceField(["created", "updated", "unchanged"])


class DocumentHit(DocumentSummary):
    snippet = fields.CharField()


class DocumentHits(Shape):
    results = DocumentHit(many=True)
    next = fields.CharField(allow_null=True)


class DocumentFilter(Shape):
    q = fields.CharField(required=False, allow_blank=True, help_text="Part of the title.")
    folder_id = fields.UUIDField(required=False)
    archived = fields.BooleanField(default=False, help_text="Only archived documents.")


class DocumentListFilter(DocumentFilter):
    external_id_prefix = fields.CharField(required=False, help_text="Only your own documents.")


class DocumentQuery(DocumentFilter):
    q = fields.CharField(max_length=MAX_QUERY, help_text="Words that must all occur.")
    limit = fields.IntegerField(min_value=1, max_value=50, default=20)


class NewDocument(Sharing):
    title = fields.CharField(max_length=MAX_TITLE)
    content = Content()
    format = fields.ChoiceField(Format.choices, default=Format.MARKDOWN)
    visibility = fields.ChoiceField(VISIBILITIES, default="private")
    folder_id = fields.UUIDField(required=False, allow_null=True)
    source_url = fields.CharField(required=False, help_text="Makes it a read-only synced copy.")


class DocumentUpsert(NewDocument):
    external_id = fields.CharField(max_length=500, help_text="Your name for it, such as a path.")


class DocumentUpload(Shape):
    source_url = fields.CharField(required=False)
    filename = fields.CharField(max_length=500)
    visibility = fields.ChoiceField(VISIBILITIES, default="private")
    folder_id = fields.UUIDField(required=False)
    external_id = fields.CharField(max_length=500, required=False, help_text="Makes it an upsert.")


class DocumentChange(Sharing):
    title = fields.CharField(max_length=MAX_TITLE, required=False)
    content = Content(required=False)
    base_version_id = fields.UUIDField(required=False, help_text="Needed with `content`.")
    summary = fields.CharField(max_length=MAX_SUMMARY, required=False, allow_blank=True)
    folder_id = fields.UUIDField(required=False, allow_null=True)
    only_owner_edits = fields.BooleanField(required=False)


class DocumentSync(Shape):
    content = Content()
    title = fields.CharField(max_length=MAX_TITLE, required=False)
    source_url = fields.CharField(required=False)


class VersionSummary(Linked):
    number = fields.IntegerField()
    title = fields.CharField()
    author_id = fields.UUIDField()
    agent_name = fields.CharField()
    summary = fields.CharField()
    content_hash = fields.CharField()
    size = fields.IntegerField()


class FullVersion(VersionSummary):
    content = fields.CharField()


class LibraryFolder(OwnedShape):
    name = fields.CharField()
    parent_id = fields.UUIDField(allow_null=True)


class FullFolder(LibraryFolder, WithMembers):
    pass


class NewFolder(Sharing):
    name = fields.CharField(max_length=100)
    parent_id = fields.UUIDField(required=False, allow_null=True)


class FolderChange(NewFolder):
    name = fields.CharField(max_length=100, required=False)


class FolderFilter(Shape):
    parent_id = fields.UUIDField(required=False)


class ProposalSummary(Linked):
    document_id = fields.UUIDField()
    base_version_id = fields.UUIDField(source="base_id")
    author_id = fields.UUIDField()
    agent_name = fields.CharField()
    summary = fields.CharField()
    status = fields.ChoiceField(Proposal.Status.choices)
    decided_by_id = fields.UUIDField(allow_null=True)
    decided_at = fields.DateTimeField(allow_null=True)
    decision_reason = fields.CharField()
    applied_version_id = fields.UUIDField(allow_null=True)


class FullProposal(ProposalSummary):
    content = fields.CharField()
    stale = fields.BooleanField(help_text="The document has changed since the base version.")
    unified_diff = fields.CharField(allow_null=True, help_text="Null if too large to compare.")


class NewProposal(Shape):
    content = Content()
    base_version_id = fields.UUIDField(required=False)
    summary = fields.CharField(max_length=MAX_SUMMARY, required=False, allow_blank=True)


class ProposalFilter(Shape):
    document_id = fields.UUIDField(required=False)
    status = fields.ChoiceField(Proposal.Status.choices, required=False)
