from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from artifactbridge.core.models import Record
from artifactbridge.core.secrets import EncryptedField
from artifactbridge.workspaces.audiences import open_to
from artifactbridge.workspaces.models import Member, Workspace, WorkspaceKey
from delegations.executors.models import Agent, Connection, Executor
from delegations.lifecycle.states import FINAL, IN_FLIGHT, OPEN, TASK_NOT_FOUND, State, Stop
from rooms.models import Event, Room
from spaces.catalog.models import Space

# For links that are followed but never searched by, to rows that are never deleted.
UNINDEXED: dict[str, Any] = {"on_delete": models.PROTECT, "related_name": "+", "db_index": False}


class DelegationQuerySet(models.QuerySet["Delegation"]):
    def visible_to(self, member: Member) -> Self:
        return self.filter(open_to(member.pk, "room__audience"), workspace=member.workspace_id)

    def open(self) -> Self:
        return self.filter(finished_at=None)

    def queued(self) -> Self:
        """In the order in which they will go out."""
        return self.filter(queue_rank__isnull=False).order_by("queue_rank")


class Delegation(Record):
    """One task. Its text lives only in Room events, so that erasing one leaves no copy."""

    workspace = WorkspaceKey(Workspace, **UNINDEXED)
    room = models.ForeignKey(Room, models.PROTECT, related_name="delegations", db_index=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="delegations", db_index=False)
    sender = models.ForeignKey(Member, **UNINDEXED)
    # The API token, webhook or schedule that started it.
    origin_id = models.UUIDField(null=True, blank=True)
    follows = models.ForeignKey("self", null=True, blank=True, **UNINDEXED)
    replaces = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="replacement"
    )

    request = models.ForeignKey(Event, **UNINDEXED)
    # The `task_delegated` event, which a Room draws as this task's card.
    card = models.ForeignKey(Event, **UNINDEXED)
    question = models.ForeignKey(Event, null=True, blank=True, **UNINDEXED)
    # The `task_result` or `failure` event.
    outcome = models.ForeignKey(Event, null=True, blank=True, **UNINDEXED)
    # Ids of the questions and answers so far, in turn.
    exchange = models.JSONField(default=list)

    # What the sender granted. Each use is checked against their access at that moment.
    space = models.ForeignKey(Space, null=True, blank=True, **UNINDEXED)
    room_space = models.ForeignKey(Space, null=True, blank=True, **UNINDEXED)
    document_ids = models.JSONField(default=list)
    writable_document_ids = models.JSONField(default=list)
    destination_folder_id = models.UUIDField(null=True, blank=True)
    created_document_ids = models.JSONField(default=list)

    # See machine.Status. Only writer.apply changes these.
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED)
    note = models.CharField(max_length=64, blank=True)
    stop = models.CharField(max_length=20, choices=Stop, blank=True)
    generation = models.PositiveIntegerField(default=1)
    attempt = models.PositiveIntegerField(default=0)
    holds_slot = models.BooleanField(default=False)
    has_arrived = models.BooleanField(default=False)
    context_id = models.CharField(max_length=500, blank=True)
    task_id = models.CharField(max_length=500, blank=True)
    resumed_task_id = models.CharField(max_length=500, blank=True)
    question_message_id = models.CharField(max_length=500, blank=True)
    # Why the last send or check could not confirm it, in words.
    detail = models.TextField(blank=True)

    # A pooled task has no executor while it is queued.
    executor = models.ForeignKey(Executor, null=True, blank=True, **UNINDEXED)
    connection = models.ForeignKey(Connection, null=True, blank=True, **UNINDEXED)
    past_task_ids = models.JSONField(default=list)
    # Set only while queued; the lowest goes first.
    queue_rank = models.BigIntegerField(null=True, blank=True)
    # The process that holds a call open for it.
    holder_id = models.UUIDField(null=True, blank=True)
    check_at = models.DateTimeField(null=True, blank=True)
    check_is_urgent = models.BooleanField(default=False)
    checks = models.PositiveIntegerField(default=0)

    started_at = models.DateTimeField(null=True, blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    # Never names a document, because the whole Room reads it.
    last_activity = models.CharField(max_length=100, blank=True)
    last_activity_at = models.DateTimeField(null=True, blank=True)
    writes = models.PositiveIntegerField(default=0)

    objects = DelegationQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "-created_at"]),
            models.Index(fields=["workspace", "state", "-created_at"]),
            models.Index(fields=["room", "-created_at"]),
            models.Index(fields=["agent", "-created_at", "state"]),
            models.Index(fields=["sender", "-created_at", "state"]),
            # With the Room and the time, or SQLite would read a context from the Room's index.
            models.Index(fields=["context_id", "room", "created_at"], name="tasks_in_context"),
            models.Index(
                fields=["executor", "-finished_at"],
                condition=Q(finished_at__isnull=False),
                name="recent_outcomes",
            ),
            # The rest hold only live rows, so their cost does not grow with history.
            models.Index(fields=["room"], condition=Q(finished_at=None), name="open_tasks"),
            models.Index(
                fields=["executor", "check_at"], condition=Q(holds_slot=True), name="held_slots"
            ),
            models.Index(
                fields=["executor", "queue_rank"],
                condition=Q(queue_rank__isnull=False),
                name="queued_tasks",
            ),
            models.Index(
                fields=["check_at"], condition=Q(check_at__isnull=False), name="due_checks"
            ),
            models.Index(
                fields=["holder_id"], condition=Q(holder_id__isnull=False), name="held_calls"
            ),
            models.Index(
                fields=["origin_id", "-created_at"],
                condition=Q(origin_id__isnull=False),
                name="tasks_by_origin",
            ),
        ]
        constraints = [
            models.CheckConstraint(
                name="slot_follows_state",
                condition=Q(state=State.CANCELED)
                | Q(state__in=sorted(IN_FLIGHT), holds_slot=True)
                | (~Q(state__in=sorted(IN_FLIGHT)) & Q(holds_slot=False)),
            )
        ]

    def get_absolute_url(self) -> str:
        return f"/tasks/{self.pk}"

    @property
    def label(self) -> str:
        return State(self.state).label

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_finished(self) -> bool:
        return self.state in FINAL

    @property
    def is_lost(self) -> bool:
        return self.state == State.RECHECKING and self.note == TASK_NOT_FOUND

    @property
    def result(self) -> Event | None:
        return self.outcome if self.state == State.ANSWERED else None

    @property
    def inbox_subject(self) -> str:
        return f"task:{self.pk}"


class TaskToken(models.Model):
    """A `dlt_` token, or a pooled task's `dlc_` credential."""

    token_hash = models.CharField(primary_key=True, max_length=64)
    delegation = models.ForeignKey(Delegation, models.CASCADE, related_name="tokens")
    generation = models.PositiveIntegerField()
    expires_at = models.DateTimeField()
    # The code with which it is now refused; empty while it is live.
    revoked_as = models.CharField(max_length=30, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["delegation", "generation"],
                condition=Q(revoked_as=""),
                name="one_live_token_per_generation",
            )
        ]


class Assignment(Record):
    """One attempt to run a pooled task in one slot of one runner."""

    delegation = models.ForeignKey(Delegation, models.CASCADE, related_name="+", db_index=False)
    attempt = models.PositiveIntegerField()
    slot = models.PositiveIntegerField()
    # Stored whole, because a re-send must be identical.
    envelope = models.JSONField()
    control_credential = EncryptedField()
    control_hash = models.CharField(max_length=64, unique=True)
    is_started = models.BooleanField(default=False)
    report_sequence = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["delegation", "attempt"], name="one_per_attempt")
        ]


class Holder(models.Model):
    """A worker process that holds calls open. It is taken for dead once it stops renewing."""

    id = models.UUIDField(primary_key=True)
    alive_until = models.DateTimeField()


class Step(models.Model):
    """One line of a task's timeline."""

    class Kind(models.TextChoices):
        TRANSITION = "transition"
        TOOL = "tool"
        REFUSAL = "refusal"

    delegation = models.ForeignKey(Delegation, models.CASCADE, related_name="steps", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=10, choices=Kind)
    generation = models.PositiveIntegerField()
    # The state entered, or the tool called.
    name = models.CharField(max_length=100)
    label = models.CharField(max_length=100)
    code = models.CharField(max_length=64, blank=True)
    evidence = models.TextField(blank=True)
    # Shown only to the task's sender. Bodies are left out.
    arguments = models.JSONField(null=True, blank=True)
    # Its title is shown only to those who can open it.
    document_id = models.UUIDField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["delegation", "at"])]
