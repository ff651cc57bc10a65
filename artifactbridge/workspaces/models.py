from typing import Any, ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.fields.related_lookups import RelatedExact

from artifactbridge.core.models import Record


class User(AbstractBaseUser, Record):
    """A person. E-mail addresses are stored in lower case."""

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100)

    USERNAME_FIELD = "email"
    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()


class Workspace(Record):
    name = models.CharField(max_length=100)
    spaces_enabled = models.BooleanField(default=True)


class WorkspaceKey(models.ForeignKey[Workspace, Workspace]):
    """The link from a row to its workspace."""


@WorkspaceKey.register_lookup
class InWorkspace(RelatedExact):
    """SQLite takes any indexed equality for a few rows, and would scan a whole workspace sooner
    than look twenty ids up."""

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        condition, parameters = self.as_sql(compiler, connection)
        return f"likely({condition})", parameters


class Member(Record):
    """A person in one workspace. The row outlives their removal, so history keeps its names."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    is_admin = models.BooleanField(default=False)
    removed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership")]

    @property
    def name(self) -> str:
        return self.user.name


class Audience(Record):
    """Who may see something: the whole workspace, or the members with a Grant."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    everyone = models.BooleanField()

    @property
    def visibility(self) -> str:
        return "workspace" if self.everyone else "private"


class Grant(models.Model):
    audience = models.ForeignKey(Audience, models.CASCADE, related_name="grants")
    member = models.ForeignKey(Member, models.CASCADE, related_name="grants")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audience", "member"], name="one_grant")]


class Scope(models.TextChoices):
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


class ApiToken(Record):
    member = models.ForeignKey(Member, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    token_hash = models.CharField(max_length=64, unique=True)
    scopes = models.JSONField()
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)


class Purpose(models.TextChoices):
    SETUP = "setup"
    INVITATION = "invitation"
    RESET = "reset"


class Link(Record):
    """A one-time link. Using it deletes it."""

    purpose = models.CharField(max_length=10, choices=Purpose)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    email = models.EmailField(blank=True, db_index=True)
    is_admin = models.BooleanField(default=False)
    # The admin who made it, whose workspace it is for; none if it came from the server itself.
    issuer = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")


class CacheEntry(models.Model):
    """The table of Django's database cache, where every process counts sign-in attempts."""

    cache_key = models.CharField(primary_key=True, max_length=255)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)


class AuditEntry(Record):
    """Admins read these, so `data` holds ids and settings, never private titles or text."""

    workspace = WorkspaceKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    actor = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=60)
    data = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["workspace", "-created_at"])]
