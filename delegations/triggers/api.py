from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.workspaces.audiences import found
from delegations.lifecycle.access import with_details
from delegations.lifecycle.api import TaskView
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.scope import TaskScope
from delegations.lifecycle.serializers import DelegationSerializer, ScopedBodySerializer, describe
from delegations.triggers.messages import Posted, post_message
from rooms.access import access_room
from rooms.serializers import EventSerializer


class NewMessageSerializer(ScopedBodySerializer):
    answers_questions = serializers.BooleanField(
        default=False,
        help_text="A mentioned agent that has an open question here gets this as its answer.",
    )


class PostedSerializer(serializers.Serializer[Any]):
    event = EventSerializer()
    delegations = DelegationSerializer(many=True)


class Messages(TaskView):
    @extend_schema(request=NewMessageSerializer, responses={201: PostedSerializer})
    def post(self, request: Request, room_id: UUID) -> Response:
        """Posts a message, and starts one task for each agent that it mentions."""
        fields = self.parse(NewMessageSerializer)
        body, answers_questions = fields.pop("body"), fields.pop("answers_questions")
        posted = None

        def write() -> dict[str, Any]:
            nonlocal posted
            posted = post_message(
                member=self.member,
                room_id=room_id,
                body=body,
                scope=TaskScope(**fields),
                answers_questions=answers_questions,
                origin=self.origin,
            )
            return {"event": posted.event.pk, "delegations": [d.pk for d in posted.delegations]}

        receipt = self.once(write)
        posted = posted or self._replayed(room_id, receipt)
        event = EventSerializer(posted.event).data
        return Response(
            {"event": event, "delegations": describe(self.member, posted.delegations)}, 201
        )

    def _replayed(self, room_id: UUID, receipt: dict[str, Any]) -> Posted:
        events = access_room(self.member, room_id).events.all()
        tasks = with_details(Delegation.objects.filter(pk__in=receipt["delegations"]))
        return Posted(
            found(events, "message", pk=receipt["event"]), list(tasks.order_by("created_at"))
        )
