"""One of everything that a door can show, under the names that `doors` uses."""

from artifactbridge.inbox import webhooks
from artifactbridge.inbox.models import Item
from benchmarks.team import sentence
from delegations.executors.models import Agent, Executor, ExecutorKind
from delegations.executors.pool.runners import add_runner
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.starting import delegate
from delegations.triggers.schedules import create_schedule
from delegations.triggers.webhooks import create_webhook
from rooms import files
from spaces.catalog.actions import create_space
from spaces.catalog.models import Skill
from spaces.library.actions.documents import create_document
from spaces.library.actions.proposals import propose_change
from spaces.library.models import Document
from tests.api.routes import PIXEL
from tests.processes import eventually


def furnish(team, library, task, *, calls):
    """`task` is an answered one. `calls` is how often each door will be called."""
    admin, room, url = team.admin, team.rooms[0], team.agent_server.url
    trigger = {"member": admin, "room_id": room.pk, "agent_id": task.agent_id, "instructions": "Go"}
    image = files.upload_image(member=admin, room_id=room.pk, image=files.decoded_image(PIXEL))
    runner = add_runner(member=admin, name="Runner", url=url, bearer_token="r" * 40)
    Executor.objects.filter(pk=runner.pk).update(check_at=None)
    return {
        **_library(admin, library),
        **_tasks(team, calls),
        **_receiver(team.agents[-1]),
        "admin": admin.pk,
        "colleague": team.add_member(1).pk,
        "room": room.pk,
        "quiet": team.rooms[1].pk,
        "event": task.outcome_id,
        "image": image.pk,
        "task": task.pk,
        "agent": task.agent_id,
        "executor": task.executor_id,
        "runner": runner.pk,
        "running": Delegation.objects.get(holds_slot=True).pk,
        "hook": create_webhook(name="Alerts", **trigger)[0].pk,
        "schedule": create_schedule(name="Leap", cron="0 9 29 2 *", time_zone="UTC", **trigger).pk,
        "webhook": webhooks.create_webhook(actor=admin, url=url, events=["task.lost"]).pk,
    }


def _library(admin, library):
    some = Document.objects.filter(folder=None).values_list("pk", flat=True)[:100]
    fixed = create_space(owner=admin, name="Fixed", references={"document_ids": list(some)})
    skill = Skill.objects.earliest("created_at")
    return {
        "document": library.document_id,
        "version": Document.objects.get(pk=library.document_id).head_id,
        "html": create_document(owner=admin, title="Page", content="<p>Hi", format="html").pk,
        "proposal": propose_change(member=admin, document_id=library.document_id, content="New").pk,
        "folder": library.folder_ids[0],
        "space": fixed.pk,
        "growing_space": library.space_id,
        "skill": skill.slug,
        "skill_id": skill.pk,
    }


def _tasks(team, calls):
    """For an agent that is then paused, so that no work runs beside the next door."""
    agent = team.agents[-2]

    def start(text, state):
        where = {"member": team.admin, "room_id": team.rooms[0].pk, "agent_id": agent.pk}
        task = delegate(task=f"{text} {sentence()}", **where)
        eventually(Delegation.objects.filter(pk=task.pk, state=state).exists)
        return task.pk

    asking, *to_answer = (start("ASK", "needs_input") for _ in range(calls + 1))
    finished = start("", "answered")
    Agent.objects.filter(pk=agent.pk).update(is_paused=True)
    return {
        "paused": agent.pk,
        "asking": asking,
        "item": Item.objects.get(subject=f"task:{asking}").pk,
        "finished": finished,
        "to_answer": to_answer,
        "to_cancel": [start("", "queued") for _ in range(calls)],
    }


def _receiver(agent):
    """Its past tasks become a Fleet receiver's conversations."""
    Executor.objects.filter(pk=agent.executor_id).update(kind=ExecutorKind.FLEET)
    return {"receiver": agent.pk, "context": agent.delegations.latest("created_at").context_id}
