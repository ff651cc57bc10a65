from rest_framework import serializers

from delegations.executors.serializers import FindingSerializer, Shape
from delegations.lifecycle.serializers import NamedSerializer
from delegations.lifecycle.states import State
from delegations.pages.executors.status import LOOKS


class HealthSerializer(Shape):
    code = serializers.ChoiceField(list(LOOKS))
    detail = serializers.CharField()


class OverseenTaskSerializer(Shape):
    """All that an admin may know of a task, whichever Room it is in."""

    id = serializers.UUIDField()
    sender = NamedSerializer()
    state = serializers.ChoiceField(State.values)
    created_at = serializers.DateTimeField()


class TaskLineSerializer(Shape):
    count = serializers.IntegerField()
    tasks = OverseenTaskSerializer(many=True, help_text="The first 100.")


class ExecutorStatusSerializer(Shape):
    health = HealthSerializer()
    findings = FindingSerializer(many=True)
    holders = TaskLineSerializer()
    queue = TaskLineSerializer(help_text="For a cloud runner, the pool's queue.")
    recent = OverseenTaskSerializer(many=True)


class FleetPeerSerializer(Shape):
    id = serializers.UUIDField(help_text="The agent's id.")
    name = serializers.CharField()
    executor_id = serializers.UUIDField()
    mode = serializers.CharField(source="executor.connection.card.name", default="")
    role = serializers.CharField(source="executor.handshake.role", default="")
    directory = serializers.CharField(source="executor.handshake.directory", default="")
    ready = serializers.BooleanField(source="executor.handshake.ready", default=False)
    health = HealthSerializer()


class ConversationQuerySerializer(Shape):
    agent_id = serializers.UUIDField(source="pk", required=False)


class ConversationSerializer(Shape):
    context_id = serializers.CharField()
    agent_id = serializers.UUIDField()
    room_id = serializers.UUIDField()
    exchange_count = serializers.IntegerField()
    last_delegation_id = serializers.UUIDField(source="pk")
    last_state = serializers.ChoiceField(State.values, source="state")
    last_asked_at = serializers.DateTimeField(source="created_at")


class ExchangeMessageSerializer(Shape):
    type = serializers.CharField()
    author_name = serializers.CharField()
    body = serializers.CharField()
    created_at = serializers.DateTimeField()
    erased_at = serializers.DateTimeField(allow_null=True)


class ExchangeSerializer(Shape):
    delegation_id = serializers.UUIDField(source="task.pk")
    state = serializers.ChoiceField(State.values, source="task.state")
    messages = ExchangeMessageSerializer(many=True, source="events")
