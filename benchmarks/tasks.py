"""From a mention to its result: alone, in a long queue, and beside thousands of held calls."""

import subprocess
import sys
import time
from statistics import median

import msgspec
import uvloop
from django.db import transaction
from django.utils import timezone

from artifactbridge.core.compiled import Compiled, Param
from benchmarks.report import Row
from benchmarks.stage import status_of
from benchmarks.team import Team, database_connections, sentence
from benchmarks.wire import connected
from delegations.executors.models import Agent, Executor
from delegations.lifecycle.models import Delegation
from rooms.models import Event
from tests.processes import ROOT, eventually

SAMPLES, QUEUED, HELD = 100, 2000, 5000
_state = Compiled(lambda: Delegation.objects.filter(pk=Param("id")).values_list("state"))


def post(stage, team, room, body):
    async def request():
        async with connected(stage.port) as connection:
            began = time.perf_counter()
            path, message = f"/api/v1/rooms/{room.pk}/messages", msgspec.json.encode({"body": body})
            return began, await connection.request("POST", path, team.bearer, message, 201)

    began, reply = uvloop.run(request())
    return began, msgspec.json.decode(reply)["delegations"]


def latencies(stage, team):
    """Medians, in ms, of a plain POST and of a mention until its result has committed."""
    plain, answered = [], []
    for number in range(SAMPLES):
        room, agent = team.rooms[number % len(team.rooms)], team.agents[number % len(team.agents)]
        began, _ = post(stage, team, room, sentence())
        plain.append(time.perf_counter() - began)
        began, [task] = post(stage, team, room, f"@{agent.name} {sentence()}")
        eventually(lambda task=task: _state.rows(id=task["id"])[0][0] == "answered", interval=0.001)
        answered.append(time.perf_counter() - began)
        time.sleep(0.02)
    return median(plain) * 1000, median(answered) * 1000


def drain_rate(team):
    Agent.objects.update(is_paused=True)
    before = Event.objects.filter(type="task_result", body="Done").count()
    team.start_tasks(QUEUED)
    batch = Delegation.objects.filter(
        created_at__gte=Delegation.objects.open().earliest("created_at").created_at
    )
    Agent.objects.update(is_paused=False)
    eventually(lambda: not Delegation.objects.open().exists(), timeout=600, interval=0.25)
    assert Event.objects.filter(type="task_result", body="Done").count() == before + QUEUED
    took = batch.latest("finished_at").finished_at - batch.earliest("started_at").started_at
    return QUEUED / took.total_seconds()


def bare_celery_rate(stage, team):
    arguments = [stage.broker_url, team.agent_server.url, str(QUEUED)]
    command = [sys.executable, "-m", "benchmarks.bare_celery", *arguments]
    return float(subprocess.check_output(command, cwd=ROOT))


def measure(stage):
    team = Team(stage, agents=20, rooms=50, slots=4)
    team.fill_rooms(5)
    plain, idle = latencies(stage, team)
    yield Row("Mention to result, against a plain POST", idle, plain, "ms", at_most=8)

    before, ours = bare_celery_rate(stage, team), drain_rate(team)
    theirs = (before + bare_celery_rate(stage, team)) / 2
    yield Row(f"Draining {QUEUED:,} tasks, against bare Celery", ours, theirs, "/s", at_least=0.2)

    pid = stage.worker.popen.pid
    threads, connections = status_of(pid, "Threads"), database_connections()
    Executor.objects.update(slots=HELD)
    team.hold_tasks(HELD)
    unconfirmed = Delegation.objects.open().exclude(state="running")
    eventually(lambda: not unconfirmed.exists(), timeout=600, interval=1)
    _, busy = latencies(stage, team)
    work = f"{HELD:,} held tasks"
    yield Row(f"{work}: memory", status_of(pid, "VmRSS") / 1024, 600, "MB", at_most=1)
    yield Row(f"{work}: threads, against none", status_of(pid, "Threads"), threads, "", at_most=2)
    if connections:
        yield Row(f"{work}: connections", database_connections(), connections, "", at_most=2)
    yield Row(f"{work}: a new task, against idle", busy, idle, "ms", at_most=2)
    with transaction.atomic():
        held = Delegation.objects.open().select_for_update(skip_locked=True)
        Delegation.objects.filter(pk__in=held.values("pk")).update(check_at=timezone.now())
    _, in_wave = latencies(stage, team)
    yield Row(f"{work}, all due a check: a new task, against idle", in_wave, idle, "ms", at_most=2)
