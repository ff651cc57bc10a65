from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.rest import ApiListView, ApiView
from spaces.catalog import actions, shapes
from spaces.catalog.access import access_space, references_of
from spaces.catalog.context import space_context
from spaces.catalog.graph import graph_of
from spaces.catalog.models import Skill, Space
from spaces.catalog.skills import read_skill
from spaces.library.actions.sharing import share
from spaces.library.api.documents import picked


def _full(member: Member, space: Space, status: int = 200) -> Response:
    references = references_of(member, space)
    for kind, (field, _, key) in actions.KINDS.items():
        setattr(space, kind, references[field].order_by("created_at").values_list(key, flat=True))
    return Response(shapes.FullSpace(space).data, status)


class Spaces(ApiListView):
    serializer_class = shapes.SpaceSummary
    queryset = Space.objects.none()

    def get_queryset(self) -> QuerySet[Space]:
        return Space.objects.visible_to(self.member).select_related("audience")

    @extend_schema(request=shapes.NewSpace, responses={201: shapes.FullSpace})
    def post(self, request: Request) -> Response:
        body = self.parse(shapes.NewSpace)
        space = actions.create_space(
            owner=self.member,
            references=picked(body, *actions.KINDS),
            **picked(body, "name", "description", "visibility", "member_ids"),
        )
        return _full(self.member, space, 201)


class SpaceDetail(ApiView):
    serializer_class = shapes.FullSpace

    def get(self, request: Request, space_id: UUID) -> Response:
        return _full(self.member, access_space(self.member, space_id))

    @extend_schema(request=shapes.SpaceChange)
    @transaction.atomic
    def patch(self, request: Request, space_id: UUID) -> Response:
        body = self.parse(shapes.SpaceChange)
        space = actions.update_space(
            member=self.member,
            space_id=space_id,
            replace=picked(body, *actions.KINDS),
            **picked(body, "name", "description", "expected_revision", "add", "remove"),
        )
        if sharing := picked(body, "visibility", "member_ids"):
            share(member=self.member, thing=space, **sharing)
        return _full(self.member, space)

    def delete(self, request: Request, space_id: UUID) -> Response:
        """Deletes the Space alone, not what it points to."""
        actions.delete_space(member=self.member, space_id=space_id)
        return Response(status=204)


class SpaceContext(ApiView):
    """The Space as an agent reads it for you: an overview and paged lists, with no bodies."""

    @extend_schema(parameters=[shapes.ContextQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, space_id: UUID) -> Response:
        query = self.parse(shapes.ContextQuery)
        return Response(space_context(graph_of(self.member, space_id), **query))


class Skills(ApiListView):
    serializer_class = shapes.RegisteredSkill
    queryset = Skill.objects.none()
    ordering = ["slug"]

    def get_queryset(self) -> QuerySet[Skill]:
        return Skill.objects.visible_to(self.member).select_related("document")

    @extend_schema(request=shapes.NewSkill, responses={201: shapes.RegisteredSkill})
    def post(self, request: Request) -> Response:
        """Registers a Markdown document as a skill, at its current version."""
        skill = actions.register_skill(member=self.member, **self.parse(shapes.NewSkill))
        return Response(shapes.RegisteredSkill(skill).data, 201)


class SkillDetail(ApiView):
    serializer_class = shapes.RegisteredSkill

    @extend_schema(parameters=[shapes.SkillQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str) -> Response:
        """The skill's text, with the modules that you can open."""
        query = self.parse(shapes.SkillQuery)
        return Response(read_skill(self.member, slug, mark_untrusted=False, **query))

    @extend_schema(request=shapes.SkillChange)
    def patch(self, request: Request, slug: str) -> Response:
        body = self.parse(shapes.SkillChange)
        skill = actions.update_skill(member=self.member, slug=slug, **body)
        return Response(shapes.RegisteredSkill(skill).data)

    def delete(self, request: Request, slug: str) -> Response:
        """Its documents stay."""
        actions.unregister_skill(member=self.member, slug=slug)
        return Response(status=204)
