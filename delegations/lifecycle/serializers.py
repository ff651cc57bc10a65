from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from artifactbridge.core.links import public_url
from artifactbridge.workspaces.models import Member
from delegations.lifecycle.access import openable_spaces
from delegations.lifecycle.explanations import explain
from delegations.lifecycle.models import Delegation, Step
from delegations.lifecycle.queue import waits_of
from delegations.lifecycle.scope import MAX_DOCUMENTS
from delegations.lifecycle.states import State, Stop
from rooms.events import MAX_MESSAGE_LENGTH
from spaces.library.models import Document

Json = dict[str, Any]
Shape = serializers.Serializer[Any]
# An admin who cannot open the Room gets none of these.
PRIVATE: dict[str, Any] = {"required": False, "allow_null": True}


class NamedSerializer(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()


class TaskSpaceSerializer(Shape):
    role = serializers.ChoiceField(["task", "agent", "room"])
    id = serializers.UUIDField(allow_null=True, help_text="Null if you cannot open it.")
    name = serializers.CharField(allow_null=True)


class DelegationSerializer(Shape):
    """Documents the shape that `describe` builds."""

    id = serializers.UUIDField()
    state = serializers.ChoiceField(State.values)
    label = serializers.CharField()  # type: ignore[assignment]
    sender = NamedSerializer()
    created_at = serializers.DateTimeField()
    url = serializers.CharField(**PRIVATE)
    room_id = serializers.UUIDField(**PRIVATE)
    agent = NamedSerializer(**PRIVATE)
    note = serializers.CharField(help_text="A code, such as task_not_found.", **PRIVATE)
    generation = serializers.IntegerField(**PRIVATE)
    question = serializers.CharField(**PRIVATE)
    result = serializers.CharField(**PRIVATE)
    failure = serializers.CharField(**PRIVATE)
    cause = serializers.CharField(**PRIVATE)
    detail = serializers.CharField(**PRIVATE)
    next_step = serializers.CharField(**PRIVATE)
    action = serializers.CharField(**PRIVATE)
    queue_position = serializers.IntegerField(**PRIVATE)
    holds_slot = serializers.BooleanField(**PRIVATE)
    stop = serializers.ChoiceField(Stop.values, **PRIVATE)
    spaces = TaskSpaceSerializer(many=True, required=False)
    follows_id = serializers.UUIDField(**PRIVATE)
    last_activity = serializers.CharField(**PRIVATE)
    last_activity_at = serializers.DateTimeField(**PRIVATE)
    started_at = serializers.DateTimeField(**PRIVATE)
    finished_at = serializers.DateTimeField(**PRIVATE)


def outline(delegation: Delegation) -> Json:
    """All that an admin learns of a task in a Room that they cannot open."""
    return {
        "id": delegation.pk,
        "state": delegation.state,
        "label": delegation.label,
        "sender": {"id": delegation.sender_id, "name": delegation.sender.name},
        "created_at": delegation.created_at,
    }


def describe(member: Member, delegations: list[Delegation]) -> list[Json]:
    """Tasks that the member can open, loaded through `access.with_details`."""
    waits, spaces = waits_of(delegations), openable_spaces(member, delegations)

    def described(task: Delegation) -> Json:
        wait = waits.get(task.pk)
        shows_question = task.state == State.NEEDS_INPUT or task.agent.is_pooled
        roles = {"agent" if task.agent.is_pooled else "task": task.space_id}
        roles["room"] = task.room_space_id
        return outline(task) | {
            "url": public_url(task.get_absolute_url()),
            "room_id": task.room_id,
            "agent": {"id": task.agent_id, "name": task.agent.name},
            "note": (wait.reason if wait else task.note) or None,
            "generation": task.generation,
            "question": task.question.body if task.question and shows_question else None,
            "result": task.result.body if task.result else None,
            "failure": task.outcome.body if task.outcome and not task.result else None,
            **{name: text or None for name, text in asdict(explain(task, wait)).items()},
            "detail": (wait.detail if wait else task.detail) or None,
            "queue_position": wait.position if wait else None,
            "holds_slot": task.holds_slot,
            "stop": task.stop or None,
            "spaces": [
                {"role": role, "id": pk, "name": spaces[pk].name}
                if pk in spaces
                else {"role": role, "id": None, "name": None}
                for role, pk in roles.items()
                if pk
            ],
            "follows_id": task.follows_id,
            "last_activity": task.last_activity or None,
            "last_activity_at": task.last_activity_at,
            "started_at": task.started_at,
            "finished_at": task.finished_at,
        }

    return [described(delegation) for delegation in delegations]


class StepSerializer(Shape):
    at = serializers.DateTimeField()
    kind = serializers.ChoiceField(Step.Kind.values)
    generation = serializers.IntegerField()
    name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    code = serializers.CharField(allow_null=True)
    evidence = serializers.CharField(
        allow_null=True, help_text="Of a refusal, only for the task's sender."
    )
    arguments = serializers.JSONField(allow_null=True, help_text="Only for the task's sender.")
    document = NamedSerializer(allow_null=True, help_text="Only if you can open it.")


def describe_steps(member: Member, delegation: Delegation, steps: list[Step]) -> list[Json]:
    ids = {step.document_id for step in steps if step.document_id}
    titles = dict(Document.objects.visible_to(member).filter(pk__in=ids).values_list("pk", "title"))
    is_sender = member.pk == delegation.sender_id
    return [
        {
            "at": step.at,
            "kind": step.kind,
            "generation": step.generation,
            "name": step.name,
            "label": step.label,
            "code": step.code or None,
            # A refusal's message may quote the arguments.
            "evidence": (step.evidence or None)
            if is_sender or step.kind != Step.Kind.REFUSAL
            else None,
            "arguments": step.arguments if is_sender else None,
            "document": {"id": step.document_id, "name": titles[step.document_id]}
            if step.document_id in titles
            else None,
        }
        for step in steps
    ]


class BodySerializer(Shape):
    body = serializers.CharField(max_length=MAX_MESSAGE_LENGTH)


class ScopedBodySerializer(BodySerializer):
    space_id = serializers.UUIDField(required=False, allow_null=True)
    document_ids = serializers.ListField(
        child=serializers.UUIDField(), required=False, max_length=MAX_DOCUMENTS
    )
    writable_document_ids = serializers.ListField(
        child=serializers.UUIDField(), required=False, max_length=MAX_DOCUMENTS
    )
    destination_folder_id = serializers.UUIDField(required=False, allow_null=True)


class NewDelegationSerializer(ScopedBodySerializer):
    room_id = serializers.UUIDField()
    agent_id = serializers.UUIDField()


class DelegationQuerySerializer(Shape):
    room_id = serializers.UUIDField(required=False)
    agent_id = serializers.UUIDField(required=False)
    sender_id = serializers.UUIDField(required=False)
    state = serializers.ChoiceField(State.values, required=False)
