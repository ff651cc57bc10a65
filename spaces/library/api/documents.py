import hashlib
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.core.errors import Invalid
from artifactbridge.core.rest import list_response
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.rest import ApiListView, ApiView
from spaces.library import files
from spaces.library.access import (
    access_document,
    access_folder,
    access_version,
    named_by,
    require_manager,
)
from spaces.library.actions import documents as actions
from spaces.library.actions.sharing import share
from spaces.library.api import shapes
from spaces.library.models import Document, Version
from spaces.library.search import search, titled


def picked(body: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: body[name] for name in names if name in body}


def _filtered(member: Member, query: dict[str, Any]) -> QuerySet[Document]:
    documents = Document.objects.visible_to(member).select_related("audience")
    if "folder_id" in query:
        documents = documents.filter(folder=access_folder(member, query["folder_id"]))
    return documents.filter(archived_at__isnull=not query["archived"])


def _upserted(document: Document, outcome: str) -> Response:
    data = {**shapes.NamedDocument(document).data, "outcome": outcome}
    return Response(data, 201 if outcome == "created" else 200)


@extend_schema_view(
    get=extend_schema(
        parameters=[shapes.DocumentListFilter], responses=shapes.NamedDocument(many=True)
    )
)
class Documents(ApiListView):
    """Documents that you can open, the latest change first."""

    queryset = Document.objects.none()
    ordering = ["-updated_at"]

    def get_queryset(self) -> QuerySet[Document]:
        query = self.parse(shapes.DocumentListFilter)
        documents = titled(_filtered(self.member, query), query.get("q", ""))
        if prefix := query.get("external_id_prefix"):
            # Not `startswith`, which ignores case on SQLite.
            own = named_by(self.member).alias(start=Left("external_id", len(prefix)))
            return documents & own.filter(start=prefix)
        return documents

    def get_serializer_class(self) -> type[shapes.DocumentSummary]:
        are_own = self.request.query_params.get("external_id_prefix", "").strip()
        return shapes.NamedDocument if are_own else shapes.DocumentSummary

    @extend_schema(request=shapes.NewDocument, responses={201: shapes.DocumentSummary})
    def post(self, request: Request) -> Response:
        """Creates a document."""
        document = actions.create_document(owner=self.member, **self.parse(shapes.NewDocument))
        return Response(shapes.DocumentSummary(document).data, 201)


class Search(ApiView):
    """Ranked full-text search."""

    @extend_schema(parameters=[shapes.DocumentQuery], responses=shapes.DocumentHits)
    def get(self, request: Request) -> Response:
        query = self.parse(shapes.DocumentQuery)
        hits = search(_filtered(self.member, query), query["q"], query["limit"])
        rows = shapes.DocumentSummary([hit.document for hit in hits], many=True).data
        return list_response(
            [{**row, "snippet": hit.snippet} for row, hit in zip(rows, hits, strict=True)], None
        )


UPSERTED = {200: shapes.UpsertedDocument, 201: shapes.UpsertedDocument}


class Upsert(ApiView):
    """Creates or updates your document with this `external_id`. Safe to repeat."""

    @extend_schema(request=shapes.DocumentUpsert, responses=UPSERTED)
    def post(self, request: Request) -> Response:
        body = self.parse(shapes.DocumentUpsert)
        return _upserted(*actions.upsert_document(owner=self.member, **body))


class Upload(ApiView):
    """The body is a .md, .txt or .html file, from which the title is taken."""

    @extend_schema(
        parameters=[shapes.DocumentUpload],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses=UPSERTED,
    )
    def post(self, request: Request) -> Response:
        query = shapes.DocumentUpload(data=request.query_params)
        query.is_valid(raise_exception=True)
        values = dict(query.validated_data)
        values |= files.read_upload(values.pop("filename"), request.body)._asdict()
        if "external_id" in values:
            values["upload_digest"] = hashlib.sha256(request.body).hexdigest()
            return _upserted(*actions.upsert_document(owner=self.member, **values))
        return _upserted(actions.create_document(owner=self.member, **values), "created")


class DocumentDetail(ApiView):
    serializer_class = shapes.FullDocument

    def get(self, request: Request, document_id: UUID) -> Response:
        return Response(shapes.FullDocument(access_document(self.member, document_id)).data)

    @extend_schema(request=shapes.DocumentChange)
    def patch(self, request: Request, document_id: UUID) -> Response:
        """Edits, moves or shares it. New content is merged with what came after its base."""
        member, body = self.member, self.parse(shapes.DocumentChange)
        if "content" in body and "base_version_id" not in body:
            raise Invalid("base_version_id: give the version_id that this content started from.")
        document = access_document(member, document_id)
        if body.keys() & {"folder_id", "only_owner_edits", "visibility", "member_ids"}:
            require_manager(member, document)
        if body.get("folder_id"):
            access_folder(member, body["folder_id"])
        # Outside the transaction, since a merge may be slow.
        if body.keys() & {"title", "content"}:
            actions.edit_document(
                member=member,
                document_id=document_id,
                base_version_id=body.get("base_version_id"),
                **picked(body, "title", "content", "summary"),
            )
        with transaction.atomic():
            if folder := picked(body, "folder_id"):
                actions.move_document(member=member, document_id=document_id, **folder)
            if editing := picked(body, "only_owner_edits"):
                actions.set_editing(member=member, document_id=document_id, **editing)
            if sharing := picked(body, "visibility", "member_ids"):
                share(member=member, thing=document, **sharing)
        return Response(shapes.FullDocument(Document.objects.get(pk=document_id)).data)


class DocumentContent(ApiView):
    """The current version, byte for byte."""

    @extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Request, document_id: UUID) -> HttpResponse:
        document = access_document(self.member, document_id)
        return files.download(document.current, document.format)


class Archive(ApiView):
    archived = True

    @extend_schema(request=None, responses=shapes.DocumentSummary)
    def post(self, request: Request, document_id: UUID) -> Response:
        document = actions.set_archived(
            member=self.member, document_id=document_id, archived=self.archived
        )
        return Response(shapes.DocumentSummary(document).data)


class Sync(ApiView):
    """Refreshes your synced copy. Unchanged content adds no version."""

    @extend_schema(request=shapes.DocumentSync, responses=shapes.DocumentSummary)
    def post(self, request: Request, document_id: UUID) -> Response:
        body = self.parse(shapes.DocumentSync)
        document = actions.sync_document(member=self.member, document_id=document_id, **body)
        return Response(shapes.DocumentSummary(document).data)


class Versions(ApiListView):
    serializer_class = shapes.VersionSummary
    queryset = Version.objects.none()
    ordering = ["-number"]

    def get_queryset(self) -> QuerySet[Version]:
        return access_document(self.member, self.kwargs["document_id"]).versions.defer("content")


class VersionDetail(ApiView):
    serializer_class = shapes.FullVersion

    def get(self, request: Request, document_id: UUID, number: int) -> Response:
        version = access_version(access_document(self.member, document_id), number=number)
        return Response(shapes.FullVersion(version).data)


class RestoreVersion(ApiView):
    """Adds a new version with this one's title and content."""

    @extend_schema(request=None, responses=shapes.VersionSummary)
    def post(self, request: Request, document_id: UUID, number: int) -> Response:
        new = actions.restore_version(member=self.member, document_id=document_id, number=number)
        return Response(shapes.VersionSummary(new).data)
