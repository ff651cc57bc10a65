from datetime import datetime
from typing import Any
from uuid import UUID

from rest_framework import serializers

from delegations.lifecycle.serializers import NamedSerializer
from delegations.triggers import schedules, timetable
from delegations.triggers.actions import MAX_INSTRUCTIONS
from delegations.triggers.models import Schedule, Trigger


class TriggerSerializer(serializers.Serializer[Any]):
    """Its context holds `spaces`, from `access.spaces_named_to`."""

    id = serializers.UUIDField()
    room_id = serializers.UUIDField()
    name = serializers.CharField()
    owner = NamedSerializer()
    agent = NamedSerializer(allow_null=True)
    instructions = serializers.CharField(allow_blank=True)
    space_id = serializers.SerializerMethodField(help_text="Null if you cannot open it.")
    active = serializers.BooleanField(source="is_active")
    stop_reason = serializers.CharField(allow_blank=True)
    last_problem = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()

    def get_space_id(self, trigger: Trigger) -> UUID | None:
        return trigger.space_id if trigger.space_id in self.context["spaces"] else None


class InboundWebhookSerializer(TriggerSerializer):
    delivery_url = serializers.CharField()
    last_delivery_at = serializers.DateTimeField(allow_null=True)


class InboundWebhookWithSecretSerializer(InboundWebhookSerializer):
    secret = serializers.CharField(allow_null=True, help_text="Shown once; null in a replay.")


class ScheduleSerializer(TriggerSerializer):
    cron = serializers.CharField()
    time_zone = serializers.CharField()
    in_words = serializers.SerializerMethodField()
    next_runs = serializers.SerializerMethodField()
    last_delegation_id = serializers.UUIDField(source="last_task_id", allow_null=True)

    def get_in_words(self, schedule: Schedule) -> str:
        return timetable.in_words(schedule.cron)

    def get_next_runs(self, schedule: Schedule) -> list[datetime]:
        return schedules.upcoming(schedule)


class InboundWebhookFieldsSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100)
    agent_id = serializers.UUIDField(
        required=False, allow_null=True, help_text="Hands each delivery to this agent."
    )
    instructions = serializers.CharField(
        required=False, allow_blank=True, max_length=MAX_INSTRUCTIONS
    )
    space_id = serializers.UUIDField(required=False, allow_null=True)


class ScheduleFieldsSerializer(InboundWebhookFieldsSerializer):
    agent_id = serializers.UUIDField()
    instructions = serializers.CharField(max_length=MAX_INSTRUCTIONS)
    cron = serializers.CharField(max_length=200, help_text="Five fields, as in 0 9 * * MON-FRI.")
    time_zone = serializers.CharField(max_length=64, help_text="Such as Europe/Berlin.")
