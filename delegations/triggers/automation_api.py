"""REST for a Room's inbound webhooks and schedules."""

from collections.abc import Callable
from typing import Any, ClassVar
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from artifactbridge.workspaces.rest import ApiListView, ApiView
from delegations.lifecycle.api import CREATED, TaskView
from delegations.triggers import actions, schedules, webhooks
from delegations.triggers import serializers as shapes
from delegations.triggers.access import access_trigger, spaces_named_to, triggers_in
from delegations.triggers.models import InboundWebhook, Schedule, Trigger
from rooms.access import access_room

WITH_SECRET = shapes.InboundWebhookWithSecretSerializer


class TriggerView(ApiView):
    """A replay shows the row as it is now, so no receipt holds a secret."""

    kind: ClassVar[type[Trigger]]
    replays_posts = False

    def described(self, triggers: list[Trigger]) -> Any:
        context = {"spaces": spaces_named_to(self.member, triggers)}
        return self.get_serializer(triggers, many=True, context=context).data

    def show(self, trigger_id: UUID, status: int = 200, **more: object) -> Response:
        trigger = access_trigger(self.kind, self.member, self.kwargs["room_id"], trigger_id)
        return Response(self.described([trigger])[0] | more, status)

    def changes(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        fields = shape(data=self.request.data, partial=True)
        fields.is_valid(raise_exception=True)
        return dict(fields.validated_data)


class WebhookView(TriggerView):
    kind = InboundWebhook
    queryset = InboundWebhook.objects.none()
    serializer_class = shapes.InboundWebhookSerializer

    def issue(self, make: Callable[[], tuple[InboundWebhook, str]], status: int) -> Response:
        secret = None

        def write() -> dict[str, Any]:
            nonlocal secret
            webhook, secret = make()
            return {"id": webhook.pk}

        webhook_id = self.once(write)["id"]
        return self.show(webhook_id, status, secret=secret)


class ScheduleView(TriggerView):
    kind = Schedule
    queryset = Schedule.objects.none()
    serializer_class = shapes.ScheduleSerializer


class Listing(TriggerView, ApiListView):
    def get(self, request: Request, room_id: UUID) -> Response:
        page = self.paginate_queryset(triggers_in(self.kind, access_room(self.member, room_id)))
        return self.get_paginated_response(self.described(list(page or [])))


class Detail(TriggerView):
    def get(self, request: Request, room_id: UUID, trigger_id: UUID) -> Response:
        return self.show(trigger_id)

    def delete(self, request: Request, **ids: UUID) -> Response:
        actions.delete(self.kind, member=self.member, **ids)
        return Response(status=204)


class Pause(TriggerView):
    @extend_schema(request=None)
    def post(self, request: Request, **ids: UUID) -> Response:
        return self.show(actions.pause(self.kind, member=self.member, **ids).pk)


class Resume(TriggerView):
    @extend_schema(request=None)
    def post(self, request: Request, **ids: UUID) -> Response:
        return self.show(actions.resume(self.kind, member=self.member, **ids).pk)


class Webhooks(WebhookView, Listing):
    """Addresses at which other systems post into this Room."""

    @extend_schema(request=shapes.InboundWebhookFieldsSerializer, responses={201: WITH_SECRET})
    def post(self, request: Request, room_id: UUID) -> Response:
        fields = self.parse(shapes.InboundWebhookFieldsSerializer)
        return self.issue(
            lambda: webhooks.create_webhook(member=self.member, room_id=room_id, **fields), 201
        )


class OneWebhook(WebhookView, Detail):
    """Only its owner can change a webhook."""

    @extend_schema(request=shapes.InboundWebhookFieldsSerializer)
    def patch(self, request: Request, **ids: UUID) -> Response:
        changes = self.changes(shapes.InboundWebhookFieldsSerializer)
        return self.show(webhooks.change_webhook(member=self.member, **ids, **changes).pk)


class PauseWebhook(WebhookView, Pause):
    """Deliveries are refused until its owner resumes it."""


class ResumeWebhook(WebhookView, Resume):
    """Takes deliveries again."""


class ReplaceSecret(WebhookView):
    """The old secret stops working at once."""

    @extend_schema(request=None, responses=WITH_SECRET)
    def post(self, request: Request, **ids: UUID) -> Response:
        return self.issue(lambda: webhooks.replace_secret(member=self.member, **ids), 200)


class Schedules(ScheduleView, Listing):
    """Recurring tasks in this Room."""

    @extend_schema(
        request=shapes.ScheduleFieldsSerializer, responses={201: shapes.ScheduleSerializer}
    )
    def post(self, request: Request, room_id: UUID) -> Response:
        fields = self.parse(shapes.ScheduleFieldsSerializer)

        def write() -> dict[str, Any]:
            schedule = schedules.create_schedule(member=self.member, room_id=room_id, **fields)
            return {"id": schedule.pk}

        return self.show(self.once(write)["id"], 201)


class OneSchedule(ScheduleView, Detail):
    """Only its owner can change a schedule."""

    @extend_schema(request=shapes.ScheduleFieldsSerializer)
    def patch(self, request: Request, **ids: UUID) -> Response:
        changes = self.changes(shapes.ScheduleFieldsSerializer)
        return self.show(schedules.change_schedule(member=self.member, **ids, **changes).pk)


class PauseSchedule(ScheduleView, Pause):
    """Starts nothing until its owner resumes it."""


class ResumeSchedule(ScheduleView, Resume):
    """Goes on from now."""


class RunSchedule(TaskView):
    """Starts one extra run, unless the last one has not finished."""

    @extend_schema(request=None, responses=CREATED)
    def post(self, request: Request, **ids: UUID) -> Response:
        return self.create(lambda: schedules.run_now(member=self.member, **ids))
