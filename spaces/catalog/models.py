from typing import Self

from django.db import models
from django.utils import timezone

from artifactbridge.core.models import Record
from artifactbridge.workspaces.audiences import AudienceQuerySet
from artifactbridge.workspaces.models import Member, Workspace
from spaces.library.models import Document, Folder, Owned, Version, readable_by


class SkillQuerySet(models.QuerySet["Skill"]):
    def visible_to(self, member: Member) -> Self:
        """A skill is as visible as its document."""
        return self.filter(readable_by(member.pk, "document__"), workspace=member.workspace_id)


class Skill(Record):
    """A Markdown document that agents load by its slug. Archiving the document disables it."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    slug = models.CharField(max_length=64)
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    document = models.ForeignKey(Document, models.CASCADE, related_name="skills")
    registered_version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    registered_by = models.ForeignKey(Member, models.PROTECT, related_name="+")

    objects = SkillQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "slug"], name="one_skill_slug")]

    def get_absolute_url(self) -> str:
        return f"/skills/{self.pk}"

    @property
    def is_disabled(self) -> bool:
        return self.document.archived_at is not None


class SkillModule(models.Model):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="modules", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    registered_version = models.ForeignKey(Version, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["skill", "document"], name="one_module")]


class SpaceQuerySet(AudienceQuerySet["Space"]):
    def visible_to(self, member: Member) -> Self:
        return super().visible_to(member).filter(deleted_at=None, workspace__spaces_enabled=True)


class Space(Owned):
    """A description and references. It grants no access: each reader sees their own part.

    Deleting it leaves this row, emptied, for the tasks and agents that point to it.
    """

    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    revision = models.PositiveIntegerField(default=1)
    documents = models.ManyToManyField(Document, related_name="spaces")
    folders = models.ManyToManyField(Folder, related_name="spaces")
    skills = models.ManyToManyField(Skill, related_name="spaces")
    spaces = models.ManyToManyField("self", symmetrical=False, related_name="included_by")
    updated_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True)

    objects = SpaceQuerySet.as_manager()

    def get_absolute_url(self) -> str:
        return f"/spaces/{self.pk}"
