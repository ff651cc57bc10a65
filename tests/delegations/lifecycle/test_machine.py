"""Feeds the real writer and dispatcher duplicated, late and reordered causes."""

from collections import Counter
from functools import partial

from django.db import transaction
from django.test import TestCase
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from artifactbridge.core.errors import Conflict
from delegations.executors.models import Executor
from delegations.executors.observations import Observation, Seen, Source
from delegations.lifecycle import actions, calls, dispatch, holder, starting, writer
from delegations.lifecycle.machine import LeaseExpired, Observed, TokenUsed
from delegations.lifecycle.models import Delegation, TaskToken
from delegations.lifecycle.states import FINAL, IN_FLIGHT
from rooms.models import Event

SLOTS = 2
observations = st.builds(
    Observation,
    st.sampled_from(Seen),
    st.just("text"),
    code=st.sampled_from(["", "unreachable", "context_ended"]),
    task_id=st.sampled_from(["", "a", "b"]),
    message_id=st.sampled_from(["", "m1", "m2"]),
    resumable=st.booleans(),
)
# Recent things are likelier, so that most causes are current and some are late.
pick = st.integers(0, 3)


def recent(things, back):
    return things[-1 - back % len(things)]


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, admin, room, agent, sent, reached):
        super().__init__()
        self.admin, self.room, self.agent, self.sent, self.reached = (
            admin,
            room,
            agent,
            sent,
            reached,
        )
        self.savepoint = transaction.savepoint()
        sent.clear()
        self.ids, self.history, self.endings = [], [], {}
        self.proofs, self.answers = set(), Counter()

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    @initialize()
    def begin(self):
        self.delegate()

    @precondition(lambda self: len(self.ids) < 5)
    @rule()
    def delegate(self):
        task = starting.delegate(
            member=self.admin, room_id=self.room.pk, agent_id=self.agent.pk, task="Go"
        )
        self.ids.append(task.pk)
        self.dispatch()

    @rule()
    def dispatch(self):
        with TestCase.captureOnCommitCallbacks(execute=True):
            dispatch.send_queued(Executor.objects.get(pk=self.agent.executor_id))

    @rule(back=pick, source=st.sampled_from(Source), seen=observations)
    def observe(self, back, source, seen):
        call = recent(self.sent, back)
        if source is Source.SEND and seen.seen is Seen.NOT_DELIVERED:
            self.proofs.add((call.delegation_id, call.attempt))
        self.feed(call, Observed(call.attempt, source, seen))

    @rule(back=pick, kind=st.sampled_from([Seen.NOT_DELIVERED, Seen.QUESTION, Seen.RESULT]))
    def reply(self, back, kind):
        self.observe(back, Source.SEND, Observation(kind, "text"))

    @rule(back=pick, kind=st.sampled_from([TokenUsed, LeaseExpired]))
    def notice(self, back, kind):
        call = recent(self.sent, back)
        self.feed(call, kind(call.attempt))

    @precondition(lambda self: self.history)
    @rule(back=st.integers(0, 20))
    def repeat(self, back):
        writer.lock_and_apply(*recent(self.history, back))

    @rule(back=pick, action=st.sampled_from([actions.cancel, actions.release_slot]))
    def control(self, back, action):
        try:
            action(member=self.admin, delegation_id=recent(self.ids, back))
        except Conflict:
            assert Delegation.objects.get(pk=recent(self.ids, back)).is_open

    @rule()
    def answer_everything(self):
        for delegation_id in self.ids:
            try:
                actions.answer(member=self.admin, delegation_id=delegation_id, body="Yes")
            except Conflict:
                continue
            self.answers[delegation_id] += 1
        self.dispatch()

    def feed(self, call, cause):
        self.history.append((call.delegation_id, cause))
        writer.lock_and_apply(call.delegation_id, cause)

    @invariant()
    def the_promises_hold(self):
        tasks = list(Delegation.objects.filter(pk__in=self.ids))
        events = Counter(Event.objects.filter(room=self.room).values_list("delegation_id", "type"))
        live = Counter(TaskToken.objects.filter(revoked_as="").values_list("delegation", flat=True))
        assert sum(task.holds_slot for task in tasks) <= SLOTS
        for task in tasks:
            self.reached.add((task.state, task.attempt > 1))
            if task.state in FINAL or task.pk in self.endings:
                assert self.endings.setdefault(task.pk, task.state) == task.state
            assert events[task.pk, "task_result"] == (task.state == "answered")
            assert events[task.pk, "failure"] == (task.state == "failed")
            assert live[task.pk] == (task.state in IN_FLIGHT)
            assert events[task.pk, "question"] - self.answers[task.pk] in {0, 1}
            assert (task.check_at is not None) == task.holds_slot
            assert (task.queue_rank is not None) == (task.state == "queued")
            may_have_run = [
                call
                for call in self.sent
                if call.delegation_id == task.pk and (task.pk, call.attempt) not in self.proofs
            ]
            assert len(may_have_run) <= 1 + self.answers[task.pk]


def test_the_promises_hold_in_any_order(admin, room, make_agent, monkeypatch):
    sent, reached = [], set()
    monkeypatch.setattr(calls, "send", lambda executor, call: sent.append(call))
    monkeypatch.setattr(holder, "start", lambda: None)
    machine = partial(Lifecycle, admin, room, make_agent(slots=SLOTS), sent, reached)

    quick = settings(
        max_examples=30, stateful_step_count=30, derandomize=True, deadline=None, database=None
    )
    run_state_machine_as_test(lambda: machine(), settings=quick)

    assert {state for state, _ in reached} == FINAL | IN_FLIGHT | {"queued", "needs_input"}
    assert ("answered", True) in reached
