from urllib.parse import urlsplit

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q
from django.utils import timezone

from artifactbridge.core.models import Record
from artifactbridge.core.secrets import EncryptedField
from artifactbridge.workspaces.models import Audience, Member, Workspace

EMAIL = "E-mail"


class Kind(models.TextChoices):
    QUESTION = "question"
    PROPOSAL = "proposal"
    RESULT = "result"
    FAILURE = "failure"
    LOST = "lost", "Lost task"
    MENTION = "mention"


class Item(Record):
    """Something that needs one member. They see it only while they are in its audience."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    audience = models.ForeignKey(Audience, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    subject = models.CharField(max_length=100, db_index=True)
    title = models.CharField(max_length=300)
    url = models.CharField(max_length=500)
    body = models.TextField(blank=True)
    source_id = models.UUIDField(null=True, blank=True, db_index=True)
    resolved_at = models.DateTimeField(null=True, blank=True, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["member", "-created_at"], name="inbox_all"),
            models.Index(
                fields=["member", "-created_at"], condition=Q(resolved_at=None), name="inbox_open"
            ),
        ]


class Channel(Record):
    """Where a member's items also go: their e-mail address, or an Apprise URL."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="channels")
    service = models.CharField(max_length=60)
    url = EncryptedField(blank=True)
    kinds = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["member"], condition=Q(service=EMAIL), name="one_email_channel"
            )
        ]


class Webhook(Record):
    """An endpoint for a workspace's events. `events` holds patterns such as `task.*`."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Member, models.PROTECT, related_name="+")
    url = EncryptedField()
    secret = EncryptedField()
    events = models.JSONField()
    is_paused = models.BooleanField(default=False)

    @property
    def host(self) -> str:
        """All that is shown of the URL, whose path often holds a secret."""
        return urlsplit(self.url).netloc

    @property
    def is_active(self) -> bool:
        """The endpoint is its owner's, so it hears nothing once they have left."""
        return not self.is_paused and self.owner.removed_at is None


class State(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"
    DROPPED = "dropped"


class Delivery(Record):
    """One thing to send, and how its last attempt went. It is due while `due_at` is set."""

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    outcome = models.CharField(max_length=500, blank=True)

    class Meta:
        abstract = True


class Notification(Delivery):
    """Holds no text: that is read from the item when it is sent."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["channel", "-created_at"])]


class WebhookDelivery(Delivery):
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    audience = models.ForeignKey(Audience, models.CASCADE, null=True, related_name="+")
    type = models.CharField(max_length=60)
    data = models.JSONField(encoder=DjangoJSONEncoder)

    class Meta:
        indexes = [
            models.Index(fields=["webhook", "-created_at"]),
            models.Index(fields=["created_at"]),
        ]

    @property
    def has_become_private(self) -> bool:
        return self.audience is not None and not self.audience.everyone
