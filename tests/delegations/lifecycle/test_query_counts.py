import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from delegations.executors.observations import Observation, Seen, Source
from delegations.lifecycle import dispatch, holder, tasks, writer
from delegations.lifecycle.machine import Observed
from delegations.lifecycle.models import Delegation


def count(work):
    with CaptureQueriesContext(connection) as queries:
        work()
    return sum("SAVEPOINT" not in str(query["sql"]) for query in queries)


@pytest.mark.parametrize("waiting", [0, 30])
def test_a_task_makes_a_fixed_number_of_queries(
    waiting, api, member, room, make_agent, monkeypatch
):
    # Its thread could not see this test's rows. Nothing commits, so nothing is sent.
    monkeypatch.setattr(holder, "start", lambda: None)
    agent, client = make_agent(slots=1), api(member)

    def post(body):
        assert client.post(f"/api/v1/rooms/{room.pk}/messages", {"body": body}).status_code == 201

    def store_result():
        result = Observation(Seen.RESULT, "Done")
        writer.lock_and_apply(first.pk, Observed(1, Source.SEND, result))

    for body in ["Hello", *["@Hermes Wait"] * (waiting + 1)]:
        post(body)
    first = Delegation.objects.earliest("created_at")
    counts = {
        "message": count(lambda: post("Hello")),
        "mention": count(lambda: post("@Hermes Sum up")),
        "sweep": count(tasks.ring_executors_with_work),
        "send": count(lambda: dispatch.send_queued(agent.executor)),
        "result": count(store_result),
    }

    assert Delegation.objects.get(state="answered") == first
    assert counts == {"message": 5, "mention": 17, "sweep": 3, "send": 19, "result": 13}
