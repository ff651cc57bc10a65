from collections.abc import Callable
from typing import ClassVar
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.workspaces.models import Scope
from artifactbridge.workspaces.rest import ApiListView, ApiView
from delegations.lifecycle import actions, starting
from delegations.lifecycle import serializers as shapes
from delegations.lifecycle.access import access_delegation, oversee_delegation, with_details
from delegations.lifecycle.models import Delegation, Step
from delegations.lifecycle.origins import Origin
from delegations.lifecycle.scope import TaskScope

CREATED = {201: shapes.DelegationSerializer}


class TaskView(ApiView):
    """A replay names the task and shows it as it is now, so no receipt holds erasable text."""

    serializer_class = shapes.DelegationSerializer
    replays_posts = False

    @property
    def origin(self) -> Origin:
        return Origin(id=self.token.pk)

    def show(self, delegation_id: UUID, status: int = 200) -> Response:
        delegation, is_visible = oversee_delegation(self.member, delegation_id)
        if not is_visible:
            return Response(shapes.outline(delegation), status)
        return Response(shapes.describe(self.member, [delegation])[0], status)

    def create(self, start: Callable[[], Delegation]) -> Response:
        return self.show(self.once(lambda: {"id": start().pk})["id"], 201)


class Delegations(TaskView, ApiListView):
    queryset = Delegation.objects.none()

    @extend_schema(parameters=[shapes.DelegationQuerySerializer])
    def get(self, request: Request) -> Response:
        filters = self.parse(shapes.DelegationQuerySerializer)
        tasks = with_details(Delegation.objects.visible_to(self.member).filter(**filters))
        page = list(self.paginate_queryset(tasks) or [])
        return self.get_paginated_response(shapes.describe(self.member, page))

    @extend_schema(request=shapes.NewDelegationSerializer, responses=CREATED)
    def post(self, request: Request) -> Response:
        """Hands a task to one agent, whatever its text mentions."""
        body = self.parse(shapes.NewDelegationSerializer)
        room_id, agent_id, task = body.pop("room_id"), body.pop("agent_id"), body.pop("body")
        return self.create(
            lambda: starting.delegate(
                member=self.member,
                room_id=room_id,
                agent_id=agent_id,
                task=task,
                scope=TaskScope(**body),
                origin=self.origin,
            )
        )


class DelegationDetail(TaskView):
    def get(self, request: Request, delegation_id: UUID) -> Response:
        return self.show(delegation_id)


class Timeline(ApiListView):
    serializer_class = shapes.StepSerializer
    queryset = Step.objects.none()
    ordering = ("at",)

    def get(self, request: Request, delegation_id: UUID) -> Response:
        delegation = access_delegation(self.member, delegation_id)
        page = list(self.paginate_queryset(delegation.steps.all()) or [])
        return self.get_paginated_response(shapes.describe_steps(self.member, delegation, page))


class Control(TaskView):
    """These are safe to repeat, with or without a key."""

    act: ClassVar[Callable[..., None]]

    @extend_schema(request=None)
    def post(self, request: Request, delegation_id: UUID) -> Response:
        type(self).act(member=self.member, delegation_id=delegation_id)
        return self.show(delegation_id)


class Cancel(Control):
    """Revokes the task's access at once and asks the agent to stop."""

    act = actions.cancel


class Reconcile(Control):
    """Asks the agent about the task now. It never resends."""

    act = actions.reconcile


class Release(Control):
    """Frees the slot of a canceled task whose agent never confirmed."""

    write_scope = Scope.ADMIN
    act = actions.release_slot


class Answer(TaskView):
    @extend_schema(request=shapes.BodySerializer)
    def post(self, request: Request, delegation_id: UUID) -> Response:
        body = self.parse(shapes.BodySerializer)["body"]

        def write() -> dict[str, object]:
            actions.answer(
                member=self.member, delegation_id=delegation_id, body=body, origin=self.origin
            )
            return {}

        self.once(write)
        return self.show(delegation_id)


class FollowUp(TaskView):
    @extend_schema(request=shapes.BodySerializer, responses=CREATED)
    def post(self, request: Request, delegation_id: UUID) -> Response:
        body = self.parse(shapes.BodySerializer)["body"]
        return self.create(
            lambda: starting.follow_up(
                member=self.member, delegation_id=delegation_id, body=body, origin=self.origin
            )
        )


class SendAgain(TaskView):
    @extend_schema(request=None, responses=CREATED)
    def post(self, request: Request, delegation_id: UUID) -> Response:
        """Cancels the task and starts it anew. Unless it is lost or over, it may run twice."""
        return self.create(
            lambda: starting.send_again(
                member=self.member, delegation_id=delegation_id, origin=self.origin
            )
        )
