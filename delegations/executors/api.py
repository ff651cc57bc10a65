from typing import Any, ClassVar
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.workspaces import tokens
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Scope
from artifactbridge.workspaces.rest import ApiListView, ApiView
from delegations.executors import access, actions, checkups
from delegations.executors import serializers as shapes
from delegations.executors.doctor.report import findings_of
from delegations.executors.models import Agent, Executor
from delegations.executors.names import checked_name
from delegations.executors.pool import runners


class AgentView(ApiView):
    serializer_class = shapes.AgentSerializer
    write_scope = Scope.ADMIN

    def describe(self, agent_id: UUID) -> dict[str, Any]:
        agent = found(shapes.with_details(access.known_agents(self.member)), "agent", pk=agent_id)
        return shapes.describe_agents(self.member, [agent])[0]


class Agents(AgentView, ApiListView):
    queryset = Agent.objects.none()
    ordering = ("name_key",)
    replays_posts = False

    @extend_schema(parameters=[shapes.AgentQuerySerializer])
    def get(self, request: Request) -> Response:
        """The agents that you can mention."""
        agents = access.mentionable_agents(self.member)
        if self.parse(shapes.AgentQuerySerializer)["managed"]:
            tokens.require_scope(self.token, Scope.ADMIN)
            agents = access.managed_agents(self.member)
        page = list(self.paginate_queryset(shapes.with_details(agents)) or [])
        return self.get_paginated_response(shapes.describe_agents(self.member, page))

    @extend_schema(request=shapes.NewAgentSerializer, responses={201: shapes.KeyedAgentSerializer})
    def post(self, request: Request) -> Response:
        """Adds an agent. An endpoint is checked first; a failed check is 400 and names the fix."""
        body, member = self.parse(shapes.NewAgentSerializer), self.member
        checked_name(body["name"])
        if (kind := body.pop("kind", None)) == "pooled":
            return Response(
                self.once(
                    lambda: self.describe(actions.add_pooled_agent(member=member, **body).pk)
                ),
                201,
            )
        exam = checkups.examine_new(
            member=member, url=body.pop("url"), bearer_token=body.pop("bearer_token"), kind=kind
        )

        def write() -> dict[str, Any]:
            agent, credential = actions.add_dedicated_agent(
                member=member, connection=exam.connection, exam=exam, **body
            )
            return self.describe(agent.pk) | {"credential": credential}

        return Response(self.once(write), 201)


class AgentDetail(AgentView):
    def get(self, request: Request, agent_id: UUID) -> Response:
        return Response(self.describe(agent_id))

    @extend_schema(request=shapes.AgentChangeSerializer)
    def patch(self, request: Request, agent_id: UUID) -> Response:
        changes = self.parse(shapes.AgentChangeSerializer)
        actions.update_agent(member=self.member, agent_id=agent_id, **changes)
        return Response(self.describe(agent_id))

    def delete(self, request: Request, agent_id: UUID) -> Response:
        """Cancels the agent's open tasks and revokes its key. Its history stays."""
        actions.remove_agent(member=self.member, agent_id=agent_id)
        return Response(status=204)


class Pause(AgentView):
    """Refuses the agent's tool calls and holds its queue."""

    is_paused: ClassVar[bool] = True

    @extend_schema(request=None)
    def post(self, request: Request, agent_id: UUID) -> Response:
        actions.set_paused(member=self.member, agent_id=agent_id, is_paused=self.is_paused)
        return Response(self.describe(agent_id))


class Resume(Pause):
    """Lets a paused agent work again."""

    is_paused = False


class ReplaceKey(AgentView):
    @extend_schema(request=None, responses=shapes.KeyedAgentSerializer)
    def post(self, request: Request, agent_id: UUID) -> Response:
        """Returns a new credential, once. The old one stops at once."""
        credential = actions.replace_key(member=self.member, agent_id=agent_id)
        return Response(self.describe(agent_id) | {"credential": credential})


class ExecutorView(ApiView):
    """A route names the executor, or the dedicated agent that it belongs to."""

    serializer_class = shapes.ExecutorSerializer
    read_scope = write_scope = Scope.ADMIN

    def executor_id(self) -> UUID:
        if agent_id := self.kwargs.get("agent_id"):
            return actions.own_executor_id(access.manage_agent(self.member, agent_id))
        executor_id: UUID = self.kwargs["executor_id"]
        return executor_id

    def show(self, executor_id: UUID, status: int = 200) -> Response:
        executor = access.manage_executor(self.member, executor_id)
        return Response(shapes.ExecutorSerializer(executor).data, status)


class Executors(ExecutorView, ApiListView):
    """Cloud runners, and the endpoints of dedicated agents."""

    queryset = Executor.objects.none()
    filterset_fields = ["kind"]

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):
            return self.queryset
        return access.managed_executors(self.member)

    @extend_schema(request=shapes.NewRunnerSerializer, responses={201: shapes.ExecutorSerializer})
    def post(self, request: Request) -> Response:
        """Adds a cloud runner. It needs `id` and `connection_revision` before it can start."""
        body = self.parse(shapes.NewRunnerSerializer)
        return self.show(runners.add_runner(member=self.member, **body).pk, 201)


class ExecutorDetail(ExecutorView):
    def get(self, request: Request, executor_id: UUID) -> Response:
        return self.show(executor_id)

    @extend_schema(request=shapes.RunnerChangeSerializer)
    def patch(self, request: Request, executor_id: UUID) -> Response:
        """Changes a cloud runner. A draining one finishes its tasks and takes no more."""
        changes = self.parse(shapes.RunnerChangeSerializer)
        runners.update_runner(member=self.member, runner_id=executor_id, **changes)
        return self.show(executor_id)

    def delete(self, request: Request, executor_id: UUID) -> Response:
        """Removes a cloud runner. Tasks under way on it are followed to their end."""
        runners.remove_runner(member=self.member, runner_id=executor_id)
        return Response(status=204)


class Check(ExecutorView):
    replays_posts = False

    @extend_schema(request=None, responses=shapes.CheckSerializer)
    def post(self, request: Request, **_: UUID) -> Response:
        """Runs the connection doctor and, for a cloud runner, the capability probe."""
        executor_id = self.executor_id()
        checkups.check(member=self.member, executor_id=executor_id)
        executor = access.manage_executor(self.member, executor_id)
        check = executor.diagnosis | {"findings": findings_of(executor)}
        return Response(shapes.CheckSerializer(check).data)


class ChangeEndpoint(ExecutorView):
    replays_posts = False

    @extend_schema(request=shapes.EndpointSerializer)
    def post(self, request: Request, **_: UUID) -> Response:
        """Tasks under way stay at their URL. For a runner, it voids the proof and the consent."""
        executor_id, body = self.executor_id(), self.parse(shapes.EndpointSerializer)
        checkups.change_endpoint(member=self.member, executor_id=executor_id, **body)
        return self.show(executor_id)


class Handshake(ExecutorView):
    @extend_schema(request=None)
    def post(self, request: Request, agent_id: UUID) -> Response:
        """Greets a Fleet receiver again. Its queue waits until it answers that it is ready."""
        actions.repeat_handshake(member=self.member, agent_id=agent_id)
        return self.show(self.executor_id())


class Consent(ExecutorView):
    @extend_schema(request=shapes.ConsentSerializer)
    def post(self, request: Request, executor_id: UUID) -> Response:
        """Lets a checked cloud runner take any pooled task of this workspace."""
        body = self.parse(shapes.ConsentSerializer)
        runners.consent(member=self.member, runner_id=executor_id, **body)
        return self.show(executor_id)

    def delete(self, request: Request, executor_id: UUID) -> Response:
        """Takes the runner out of the pool."""
        runners.withdraw_consent(member=self.member, runner_id=executor_id)
        return Response(status=204)
