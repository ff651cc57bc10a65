import threading

from artifactbridge.core.threads import on_loop
from delegations.executors.observations import Observation, Seen
from delegations.lifecycle import calls
from delegations.lifecycle.models import Delegation
from tests.agent_gateway.tools.direct import DirectTask


def test_a_result_does_not_wait_behind_routine_checks(
    transactional_db, member, room, make_agent, monkeypatch
):
    agent, go_on, store = make_agent(), threading.Event(), calls.Line._store
    tasks = [DirectTask(member, room, agent) for _ in range(9)]
    Delegation.objects.update(sent_at=room.created_at)
    *working, finished = (calls.call_for(Delegation.objects.get(pk=task.id)) for task in tasks)
    line = calls.Line(agent.executor, agent.executor.connection)

    def slow_while_working(self, call, source, seen):
        assert seen.seen is Seen.RESULT or go_on.wait(60)
        return store(self, call, source, seen)

    monkeypatch.setattr(calls.Line, "_store", slow_while_working)
    under_way = Observation(Seen.WORKING, task_id="task-1")
    wave = [on_loop(line._report(call, under_way)) for call in working]
    try:
        on_loop(line._report(finished, Observation(Seen.RESULT, "Done"))).result(20)
        assert Delegation.objects.get(pk=finished.delegation_id).state == "answered"
    finally:
        go_on.set()
        for report in wave:
            report.result(30)
    assert Delegation.objects.filter(state="running", task_id="task-1").count() == len(working)
