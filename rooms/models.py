from django.db import models
from django.db.models import Q
from django.utils import timezone

from artifactbridge.core.models import Record
from artifactbridge.workspaces.audiences import AudienceQuerySet
from artifactbridge.workspaces.models import Audience, Member, Workspace, WorkspaceKey
from spaces.catalog.models import Space
from spaces.library.models import Document, Version


class Room(Record):
    workspace = WorkspaceKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    audience = models.OneToOneField(Audience, models.PROTECT, related_name="+")
    owner = models.ForeignKey(Member, models.PROTECT, related_name="+")
    title = models.CharField(max_length=200)
    # In a private Room only the owner delegates, unless they turn this on.
    members_may_delegate = models.BooleanField(default=False)
    # Pooled agents read this Space beside their own.
    space = models.ForeignKey(Space, models.PROTECT, null=True, blank=True, related_name="+")
    closed_at = models.DateTimeField(null=True, blank=True)
    last_seq = models.PositiveBigIntegerField(default=0)
    last_change = models.PositiveBigIntegerField(default=0)
    last_activity_at = models.DateTimeField(default=timezone.now)

    objects = AudienceQuerySet["Room"].as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "-last_activity_at"]),
            models.Index(fields=["workspace", "-created_at"]),
        ]

    def get_absolute_url(self) -> str:
        return f"/rooms/{self.pk}"

    @property
    def is_closed(self) -> bool:
        return self.closed_at is not None


class EventType(models.TextChoices):
    MESSAGE = "message"
    EVIDENCE = "evidence"
    TASK_DELEGATED = "task_delegated"
    QUESTION = "question"
    ANSWER = "answer"
    TASK_RESULT = "task_result"
    FAILURE = "failure"
    PROPOSAL = "proposal"
    DECISION = "decision"
    CONTEXT_ATTACHED = "context_attached"
    ROOM_CLOSED = "room_closed"
    ROOM_REOPENED = "room_reopened"


class AuthorKind(models.TextChoices):
    MEMBER = "member"
    AGENT = "agent"
    PERSONAL_AGENT = "personal_agent"
    WEBHOOK = "webhook"
    SCHEDULE = "schedule"
    SYSTEM = "system"


class Event(Record):
    """Never changed, but for erasing its body. `change` also moves when its card does."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveBigIntegerField()
    change = models.PositiveBigIntegerField()
    type = models.CharField(max_length=20, choices=EventType)
    body = models.TextField(blank=True)
    author_kind = models.CharField(max_length=20, choices=AuthorKind)
    author_name = models.CharField(max_length=200)
    # The person who wrote it, or on whose behalf a personal agent, webhook or schedule did.
    member = models.ForeignKey(
        Member, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    delegation_id = models.UUIDField(null=True, blank=True)
    in_reply_to_id = models.UUIDField(null=True, blank=True)
    # The whole Room reads this, so it holds ids, never a private title.
    data = models.JSONField(default=dict, blank=True)
    erased_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["room", "seq"], name="one_event_per_seq"),
            models.UniqueConstraint(
                fields=["delegation_id"],
                condition=Q(type=EventType.TASK_RESULT),
                name="one_result_per_delegation",
            ),
        ]
        indexes = [models.Index(fields=["room", "change"])]

    def get_absolute_url(self) -> str:
        return f"/rooms/{self.room_id}?at={self.seq}#event-{self.seq}"


class File(Record):
    """An image, or another file from an agent's result. In the database, so one backup has all."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="files")
    name = models.CharField(max_length=200, blank=True)
    # Set only for an image that was checked; anything else is served as a download.
    image_type = models.CharField(max_length=20, blank=True)
    content = models.BinaryField()

    def get_absolute_url(self) -> str:
        return f"/{'images' if self.image_type else 'files'}/{self.pk}"


class Attachment(Record):
    room = models.ForeignKey(Room, models.CASCADE, related_name="attachments")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")


class ReadMark(models.Model):
    room = models.ForeignKey(Room, models.CASCADE, related_name="read_marks")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    seq = models.PositiveBigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "member"], name="one_read_mark")]
