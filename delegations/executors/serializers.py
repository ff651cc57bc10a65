"""The REST shapes of agents and executors. Pages validate their forms with the same ones."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from artifactbridge.workspaces.audiences import VISIBILITIES
from artifactbridge.workspaces.models import Member
from delegations.executors.actions import DEFAULT_SLOTS
from delegations.executors.doctor.findings import STEPS, Status
from delegations.executors.models import Agent, Executor, ExecutorKind
from delegations.executors.pool.spaces import space_warnings
from spaces.catalog.models import Space

AGENT_KINDS = [ExecutorKind.A2A.value, ExecutorKind.FLEET.value, "pooled"]
Shape = serializers.Serializer[Any]


def _slots(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=10_000, **options)


def _per_minute() -> serializers.IntegerField:
    # The doctor's two calls must fit.
    return serializers.IntegerField(min_value=2, max_value=10**9, required=False)


def _text(**options: Any) -> serializers.CharField:
    """The action checks it, and words the refusal."""
    return serializers.CharField(allow_blank=True, **options)


class AgentChangeSerializer(Shape):
    name = _text(required=False)
    description = _text(required=False)
    visibility = serializers.ChoiceField(VISIBILITIES, required=False)
    member_ids = serializers.ListField(
        child=serializers.UUIDField(),
        required=False,
        max_length=5000,
        help_text="Who may mention a `private` agent.",
    )
    max_concurrency = _slots(required=False)
    requests_per_minute = _per_minute()


class NewAgentSerializer(AgentChangeSerializer):
    name = _text()
    kind = serializers.ChoiceField(
        AGENT_KINDS, required=False, help_text="Left out, the Agent Card tells `a2a` from `fleet`."
    )
    url = _text(required=False, help_text="Not for `pooled`.")
    bearer_token = _text(required=False, help_text="Not for `pooled`.")
    space_id = serializers.UUIDField(required=False, help_text="Only for `pooled`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        endpoint, limits = ["url", "bearer_token"], ["max_concurrency", "requests_per_minute"]
        is_pooled = attrs.get("kind") == "pooled"
        needed, unfit = (["space_id"], endpoint + limits) if is_pooled else (endpoint, ["space_id"])
        kind = "pooled" if is_pooled else "dedicated"
        errors = {name: f"A {kind} agent needs it." for name in needed if name not in attrs}
        errors |= {name: f"A {kind} agent has none." for name in unfit if name in attrs}
        if errors:
            raise serializers.ValidationError(errors)
        return attrs


class AgentQuerySerializer(Shape):
    managed = serializers.BooleanField(
        default=False, help_text="Admins only: every agent, also those not shared with you."
    )


class EndpointSerializer(Shape):
    url = _text(default="", help_text="Leave it out to replace only the token.")
    bearer_token = _text(default="", help_text="Required with a new URL.")


class NewRunnerSerializer(Shape):
    name = _text()
    url = _text()
    bearer_token = _text()
    slots = _slots(default=DEFAULT_SLOTS)
    requests_per_minute = _per_minute()


class RunnerChangeSerializer(Shape):
    name = _text(required=False)
    slots = _slots(required=False)
    requests_per_minute = _per_minute()
    is_draining = serializers.BooleanField(required=False)


class ConsentSerializer(Shape):
    connection_revision = serializers.IntegerField(
        required=False, help_text="Refuse if the connection is no longer this one."
    )


class SkillSummarySerializer(Shape):
    name = serializers.CharField()
    description = serializers.CharField()


class AgentSerializer(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    description = serializers.CharField()
    kind = serializers.ChoiceField(AGENT_KINDS)
    is_paused = serializers.BooleanField()
    visibility = serializers.ChoiceField(VISIBILITIES)
    member_ids = serializers.ListField(child=serializers.UUIDField())
    skills = SkillSummarySerializer(many=True)
    executor_id = serializers.UUIDField(allow_null=True)
    max_concurrency = serializers.IntegerField(allow_null=True)
    space_id = serializers.UUIDField(allow_null=True, help_text="Only if you can open the Space.")
    warning = serializers.CharField(allow_null=True, help_text="Only for admins.")
    last_tool_call_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()


class KeyedAgentSerializer(AgentSerializer):
    credential = serializers.CharField(required=False, help_text="Shown once. Not for `pooled`.")


def with_details(agents: QuerySet[Agent]) -> QuerySet[Agent]:
    related = agents.select_related("audience", "executor__connection", "space__audience")
    return related.prefetch_related("audience__grants")


def describe_agents(member: Member, agents: Sequence[Agent]) -> list[dict[str, Any]]:
    """The agents come from `with_details`."""
    space_ids = {agent.space_id for agent in agents} - {None}
    openable = Space.objects.visible_to(member).in_bulk(space_ids)
    warnings = space_warnings(agents) if member.is_admin else {}

    def describe(agent: Agent) -> dict[str, Any]:
        executor, audience = agent.executor, agent.audience
        card = executor.connection.card if executor else {}
        grants = [] if audience.everyone else audience.grants.all()
        warning = warnings.get(agent.pk) or (_warning(executor) if member.is_admin else None)
        return vars(agent) | {
            "kind": agent.kind,
            "visibility": "workspace" if audience.everyone else "private",
            "member_ids": [grant.member_id for grant in grants],
            "skills": card.get("skills", []),
            "max_concurrency": executor.slots if executor else None,
            "space_id": agent.space_id if agent.space_id in openable else None,
            "warning": warning,
        }

    return [dict(AgentSerializer(describe(agent)).data) for agent in agents]


def _warning(executor: Executor | None) -> str | None:
    findings = executor.diagnosis.get("findings", []) if executor else []
    flagged = (each for each in findings if each["status"] != Status.PASSED)
    return next((f"{each['text']} {each['fix']}" for each in flagged), None)


class FindingSerializer(Shape):
    step = serializers.ChoiceField(list(STEPS))
    status = serializers.ChoiceField([status.value for status in Status])
    text = serializers.CharField()
    fix = serializers.CharField()


class CheckSerializer(Shape):
    at = serializers.DateTimeField()
    outcome = serializers.ChoiceField([Status.PASSED.value, Status.FAILED.value])
    findings = FindingSerializer(many=True)


class ProofSerializer(Shape):
    protocol_version = serializers.IntegerField()
    runtime_version = serializers.CharField()
    capabilities = serializers.ListField(child=serializers.CharField())
    verified_at = serializers.DateTimeField()


class HandshakeSerializer(Shape):
    ready = serializers.BooleanField()
    role = serializers.CharField(default="")
    directory = serializers.CharField(default="")
    harness = serializers.CharField(default="")
    reply = serializers.CharField(default="")
    problem = serializers.CharField(default="")
    sent_at = serializers.DateTimeField(allow_null=True)
    answered_at = serializers.DateTimeField(allow_null=True)


class ExecutorSerializer(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    kind = serializers.ChoiceField(ExecutorKind.values)
    agent_id = serializers.UUIDField(source="agent.pk", allow_null=True)
    url = serializers.CharField(source="connection.url")
    connection_revision = serializers.IntegerField(source="connection.revision")
    slots = serializers.IntegerField()
    requests_per_minute = serializers.IntegerField()
    trouble = serializers.CharField(help_text="`unreachable`, `rate_limited` or empty.")
    last_contact_at = serializers.DateTimeField(allow_null=True)
    is_proven = serializers.BooleanField()
    has_consent = serializers.BooleanField()
    is_draining = serializers.BooleanField()
    check = serializers.SerializerMethodField()
    proof = serializers.SerializerMethodField()
    handshake = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()

    @extend_schema_field(CheckSerializer(allow_null=True))
    def get_check(self, executor: Executor) -> Any:
        return executor.diagnosis or None

    @extend_schema_field(ProofSerializer(allow_null=True))
    def get_proof(self, executor: Executor) -> Any:
        return executor.proof if executor.is_proven else None

    @extend_schema_field(HandshakeSerializer(allow_null=True))
    def get_handshake(self, executor: Executor) -> Any:
        return HandshakeSerializer(executor.handshake).data if executor.handshake else None
