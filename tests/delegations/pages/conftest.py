import pytest

from delegations.executors.observations import Observation, Seen, Source
from delegations.lifecycle import writer
from delegations.lifecycle.machine import Claim, Observed
from delegations.lifecycle.scope import TaskScope
from delegations.triggers.messages import post_message


@pytest.fixture
def start(member, room):
    """`start("@Hermes Go", space_id=…)` queues a task, in this process alone."""

    def post(body="@Hermes Sum up", *, sender=member, room=room, **scope):
        posted = post_message(member=sender, room_id=room.pk, body=body, scope=TaskScope(**scope))
        return posted.delegations[0]

    return post


@pytest.fixture
def reply():
    """`reply(task, Seen.RESULT, "Done")`: the task goes out, and this comes back."""

    def observe(task, seen=Seen.RESULT, text="Done"):
        attempt = writer.lock_and_apply(task.pk, Claim(str(task.pk))).attempt
        return writer.lock_and_apply(
            task.pk, Observed(attempt, Source.SEND, Observation(seen, text, task_id="remote"))
        )

    return observe
