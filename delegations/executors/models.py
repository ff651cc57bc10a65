from datetime import datetime

from django.db import models
from django.db.models import Q

from artifactbridge.core.models import Record
from artifactbridge.core.secrets import EncryptedField
from artifactbridge.workspaces.audiences import AudienceQuerySet
from artifactbridge.workspaces.models import Audience, Workspace
from spaces.catalog.models import Space

MIN_MASKED_BEARER = 12


class ExecutorKind(models.TextChoices):
    A2A = "a2a", "A2A agent"
    FLEET = "fleet", "Fleet receiver"
    RUNNER = "runner", "Cloud runner"


class Connection(Record):
    """One endpoint. A task keeps the one it was sent to, so another URL is another row."""

    url = models.CharField(max_length=500)
    # Where JSON-RPC goes: always on the origin of `url`.
    rpc_url = models.CharField(max_length=1000)
    bearer = EncryptedField()
    revision = models.PositiveBigIntegerField(default=1)
    protocol = models.CharField(max_length=5, default="1.0")
    tenant = models.CharField(max_length=200, blank=True)
    can_subscribe = models.BooleanField(default=False)
    is_hermes = models.BooleanField(default=False)
    # What the Agent Card said of itself: name, description and skills.
    card = models.JSONField(default=dict)

    def without_bearer(self, text: str) -> str:
        """A peer may quote the bearer back. A short one could be an ordinary word, so it stays."""
        is_distinct = len(self.bearer) >= MIN_MASKED_BEARER
        return text.replace(self.bearer, "[bearer]") if is_distinct else text


class Executor(Record):
    """A place where tasks run."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=ExecutorKind)
    name = models.CharField(max_length=100)
    connection = models.OneToOneField(Connection, models.PROTECT, related_name="+")
    slots = models.PositiveIntegerField()
    removed_at = models.DateTimeField(null=True, blank=True)

    requests_per_minute = models.PositiveIntegerField()
    # The last minute's POSTs, as {second: [sends, others]}. See budget.py.
    recent_requests = models.JSONField(default=dict)

    # While there is trouble the queue waits until `retry_at`. See health.py.
    trouble = models.CharField(max_length=20, blank=True)
    trouble_detail = models.TextField(blank=True)
    failures = models.PositiveIntegerField(default=0)
    retry_at = models.DateTimeField(null=True, blank=True)
    last_contact_at = models.DateTimeField(null=True, blank=True)
    # The doctor's last findings.
    diagnosis = models.JSONField(default=dict)
    # When a runner's proof is next checked, or a Fleet receiver's handshake next sent.
    check_at = models.DateTimeField(null=True, blank=True, db_index=True)

    # A cloud runner takes tasks while both of these name its current connection.
    proven_revision = models.PositiveBigIntegerField(null=True, blank=True)
    consented_revision = models.PositiveBigIntegerField(null=True, blank=True)
    proof = models.JSONField(default=dict)
    is_draining = models.BooleanField(default=False)
    reservations = models.PositiveBigIntegerField(default=0)

    # A Fleet receiver's answer to the handshake, which comes before any real task.
    handshake = models.JSONField(default=dict)

    def get_absolute_url(self) -> str:
        return f"/settings/executors/{self.pk}"

    @property
    def checked_at(self) -> datetime | None:
        return datetime.fromisoformat(self.diagnosis["at"]) if self.diagnosis else None

    @property
    def is_proven(self) -> bool:
        return self.proven_revision == self.connection.revision

    @property
    def has_consent(self) -> bool:
        return self.consented_revision == self.connection.revision


class Agent(Record):
    """The identity that members mention. With no executor of its own it is pooled."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    audience = models.OneToOneField(Audience, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    # The name as mentions compare it. See names.py.
    name_key = models.CharField(max_length=400)
    description = models.TextField(blank=True)
    executor = models.OneToOneField(Executor, models.PROTECT, null=True, blank=True)
    space = models.ForeignKey(Space, models.PROTECT, null=True, blank=True, related_name="+")
    credential_hash = models.CharField(max_length=64, null=True, blank=True, unique=True)
    is_paused = models.BooleanField(default=False)
    removed_at = models.DateTimeField(null=True, blank=True)
    last_tool_call_at = models.DateTimeField(null=True, blank=True)

    objects = AudienceQuerySet["Agent"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "name_key"],
                condition=Q(removed_at=None),
                name="one_agent_per_name",
            ),
            models.CheckConstraint(
                condition=Q(executor=None) ^ Q(space=None), name="dedicated_or_pooled"
            ),
        ]

    def get_absolute_url(self) -> str:
        return f"/agents/{self.pk}"

    @property
    def kind(self) -> str:
        return self.executor.kind if self.executor else "pooled"

    @property
    def is_pooled(self) -> bool:
        return self.executor_id is None
