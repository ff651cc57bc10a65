"""The REST reads about executors that need their tasks."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.core.errors import NotFound
from artifactbridge.core.text import scrubbed
from artifactbridge.workspaces.models import Scope
from artifactbridge.workspaces.rest import ApiListView, ApiView
from delegations.executors import access
from delegations.executors.models import Agent, ExecutorKind
from delegations.lifecycle.models import Delegation
from delegations.pages.executors import feed
from delegations.pages.executors import serializers as shapes
from delegations.pages.executors.load import POOL, loads_of
from delegations.pages.executors.settings import TASKS_ON_A_PAGE
from delegations.pages.executors.status import availability_of, health_of
from delegations.pages.executors.symptoms import report_on


class ExecutorStatus(ApiView):
    serializer_class = shapes.ExecutorStatusSerializer
    read_scope = Scope.ADMIN

    def get(self, request: Request, executor_id: UUID) -> Response:
        """Health, diagnoses, slot holders, queue and recent outcomes. It calls nobody."""
        executor = access.manage_executor(self.member, executor_id)
        loads = loads_of(self.member, [executor], TASKS_ON_A_PAGE)
        load = loads[executor.pk]
        status = vars(load) | {
            "health": health_of(executor, load),
            "findings": report_on(executor, load),
            "queue": loads[POOL].queue if executor.kind == ExecutorKind.RUNNER else load.queue,
        }
        return Response(self.get_serializer(status).data)


class FleetPeers(ApiListView):
    serializer_class = shapes.FleetPeerSerializer
    queryset = Agent.objects.none()
    ordering = ("name_key",)

    def get(self, request: Request) -> Response:
        """The Fleet receivers that you can mention; for an admin, all of them."""
        peers = access.known_agents(self.member).filter(executor__kind=ExecutorKind.FLEET)
        page = list(self.paginate_queryset(peers.select_related("executor__connection")) or [])
        availability = availability_of(page)
        for agent in page:
            vars(agent)["health"] = availability[agent.pk]
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class FleetConversations(ApiListView):
    queryset = Delegation.objects.none()
    serializer_class = shapes.ConversationSerializer

    @extend_schema(parameters=[shapes.ConversationQuerySerializer])
    def get(self, request: Request) -> Response:
        """One entry for each context, in the Rooms that you can open. The latest comes first."""
        receivers = Agent.objects.filter(
            workspace=self.member.workspace_id,
            executor__kind=ExecutorKind.FLEET,
            **self.parse(shapes.ConversationQuerySerializer),
        )
        # Listed, so that the planner reads each receiver's own index.
        ids = list(receivers.values_list("pk", flat=True))
        page = self.paginate_queryset(feed.conversations(self.member).filter(agent__in=ids))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class FleetConversation(ApiListView):
    queryset = Delegation.objects.none()
    serializer_class = shapes.ExchangeSerializer
    ordering = ("created_at",)

    @extend_schema(operation_id="fleet_conversation_exchanges")
    def get(self, request: Request, context_id: str) -> Response:
        """The exchanges of one context, oldest first."""
        in_context = feed.sent_tasks(self.member).filter(context_id=scrubbed(context_id))
        page = self.paginate_queryset(in_context.filter(executor__kind=ExecutorKind.FLEET))
        if not page:
            raise NotFound("This conversation does not exist, or you cannot open it.")
        exchanges = feed.exchanges_of(page)
        return self.get_paginated_response(self.get_serializer(exchanges, many=True).data)
