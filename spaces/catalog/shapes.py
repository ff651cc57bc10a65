from typing import Any

from rest_framework import serializers as fields

from spaces.catalog.actions import MAX_DESCRIPTION, MAX_REFERENCES
from spaces.catalog.skills import POLICIES, SLUG
from spaces.library.api.shapes import Linked, OwnedShape, Shape, Sharing, WithMembers, ids


def slug(**options: Any) -> fields.RegexField:
    return fields.RegexField(f"^{SLUG.pattern}$", **options)


class SpaceReferences(Shape):
    document_ids = ids()
    folder_ids = ids()
    space_ids = ids()
    skill_slugs = fields.ListField(child=slug(), max_length=MAX_REFERENCES, required=False)


class SpaceSummary(OwnedShape):
    name = fields.CharField()
    description = fields.CharField()
    revision = fields.IntegerField()
    updated_at = fields.DateTimeField()


class FullSpace(SpaceSummary, WithMembers, SpaceReferences):
    """Its references are those that you can open."""


class NewSpace(Sharing, SpaceReferences):
    name = fields.CharField(max_length=100)
    description = fields.CharField(max_length=MAX_DESCRIPTION, required=False, allow_blank=True)


class SpaceChange(NewSpace):
    """A list of references replaces that list; `add` and `remove` change single ones."""

    name = fields.CharField(max_length=100, required=False)
    expected_revision = fields.IntegerField(required=False)
    add = SpaceReferences(required=False)
    remove = SpaceReferences(required=False)


class ContextQuery(Shape):
    limit = fields.IntegerField(min_value=1, max_value=100, default=50)
    cursor = fields.CharField(required=False)
    include_archived = fields.BooleanField(default=False)


class RegisteredSkill(Linked):
    slug = fields.CharField()
    name = fields.CharField()
    description = fields.CharField()
    document_id = fields.UUIDField()
    registered_version_id = fields.UUIDField()
    current_version_id = fields.UUIDField(source="document.head_id")
    disabled = fields.BooleanField(source="is_disabled")


class NewSkill(Shape):
    document_id = fields.UUIDField()
    slug = fields.CharField(required=False, help_text="By default, made from its name.")
    module_ids = ids()


class SkillChange(Shape):
    repin = fields.BooleanField(default=False, help_text="Registers the current versions.")
    module_ids = ids()


class SkillQuery(Shape):
    version_policy = fields.ChoiceField(POLICIES, default="registered")
