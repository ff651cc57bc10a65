"""Four-request tool calls a second, against the official SDK. One core for each server."""

import json
import os
from statistics import median
from uuid import uuid4

import msgspec
import uvloop

from benchmarks.report import Row
from benchmarks.stage import CORES, pin
from benchmarks.team import Team, sentence
from benchmarks.wire import tool_call, under_load
from rooms.models import Event

CLIENTS, ROUNDS, SECONDS = 32, 3, 3


async def read_room(port, secrets):
    text = await tool_call(port, secrets, "delegation_read_room", {"limit": 20})
    assert len(msgspec.json.decode(text)["events"]) == 20
    return text


async def contribute(port, secrets):
    arguments = {"kind": "evidence", "body": sentence(), "idempotency_key": uuid4().hex}
    text = await tool_call(port, secrets, "delegation_contribute", arguments)
    assert msgspec.json.decode(text)["replayed"] is False
    return text


def load(call, port, callers, seconds=SECONDS):
    def from_next_caller(number):
        return call(port, callers[number % len(callers)])

    return under_load(from_next_caller, clients=CLIENTS, seconds=seconds)


def measure(stage):
    team = Team(stage, agents=10, rooms=40)
    team.fill_rooms(30)
    callers = team.hold_tasks(40)
    replies = sorted((uvloop.run(read_room(stage.port, caller)) for caller in callers), key=len)
    canned = {
        "read_room": replies[len(replies) // 2],
        "contribute": uvloop.run(contribute(stage.port, callers[0])),
    }
    (stage.folder / "canned.json").write_text(json.dumps(canned))
    sdk = stage.serve("sdk_server", CANNED=str(stage.folder / "canned.json"))
    for pid in (stage.web.popen.pid, sdk.pid):
        pin(pid, CORES[:1])
    pin(os.getpid(), CORES[-1:])

    acknowledged = 1
    for call, target in [(read_room, 4), (contribute, 2)]:
        ours, theirs = [], []
        for _ in range(ROUNDS):
            rate, durations = uvloop.run(load(call, stage.port, callers))
            acknowledged += len(durations) * (call is contribute)
            ours.append(rate)
            theirs.append(uvloop.run(load(read_room, sdk.port, callers))[0])
        work = f"`{call.__name__}`, against the SDK's canned reply"
        yield Row(work, median(ours), median(theirs), "calls/s", at_least=target)
    assert Event.objects.filter(type="evidence").count() == acknowledged
