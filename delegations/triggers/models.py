from django.db import models
from django.db.models import Q

from artifactbridge.core.links import public_url
from artifactbridge.core.models import Record
from artifactbridge.workspaces.models import Member
from delegations.executors.models import Agent
from delegations.lifecycle.models import Delegation
from rooms.models import Room
from spaces.catalog.models import Space


class Trigger(Record):
    """Acts in one Room with its owner's access, which is checked each time."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Member, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    # A webhook with no agent only posts.
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, blank=True, related_name="+")
    instructions = models.TextField(blank=True)
    space = models.ForeignKey(
        Space, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    # Why it does nothing until its owner resumes it; empty while it is active.
    stop_reason = models.TextField(blank=True)
    # Why the latest delivery or run started no task.
    last_problem = models.TextField(blank=True)

    class Meta:
        abstract = True

    def get_absolute_url(self) -> str:
        return f"/rooms/{self.room_id}/automation"

    @property
    def is_active(self) -> bool:
        return not self.stop_reason


class InboundWebhook(Trigger):
    secret_hash = models.CharField(max_length=64)
    last_delivery_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "webhook"

    @property
    def delivery_url(self) -> str:
        return public_url(f"/api/hooks/{self.pk}")


class Delivery(Record):
    """Remembers that something arrived, so that a repeat is dropped. Its text is in the Room."""

    webhook = models.ForeignKey(
        InboundWebhook, models.CASCADE, related_name="deliveries", db_index=False
    )
    digest = models.CharField(max_length=64)
    event_id = models.UUIDField()
    delegation_id = models.UUIDField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["webhook", "digest"]),
            models.Index(fields=["webhook", "created_at"]),
        ]


class Schedule(Trigger):
    cron = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64)
    next_run_at = models.DateTimeField()
    last_task = models.ForeignKey(
        Delegation, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False
    )

    class Meta:
        indexes = [
            models.Index(fields=["next_run_at"], condition=Q(stop_reason=""), name="due_schedules")
        ]
