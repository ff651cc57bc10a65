"""One message to the last of many open Room streams, against a bare ASGI broadcast."""

import asyncio
import time
from contextlib import AsyncExitStack
from statistics import median
from uuid import uuid4

import msgspec
import uvloop

from benchmarks.report import Row
from benchmarks.stage import status_of
from benchmarks.team import Team, database_connections, sentence
from benchmarks.wire import connected

STREAMS, READERS, SAMPLES = 1000, 100, 20


async def _open(stack, port, path, cookies):
    streams = [await stack.enter_async_context(connected(port)) for _ in range(STREAMS)]
    for number, stream in enumerate(streams):
        stream.write("GET", path, cookies[number % len(cookies)])
        assert (await stream.reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")
    return streams


async def _reach_all(streams, marker, publish):
    """Seconds until every stream has the marker, and the event that held it."""

    async def receive(stream):
        before = await stream.reader.readuntil(marker)
        return before.rpartition(b"\r\n")[2] + await stream.reader.readuntil(b"\n\n")

    receiving = asyncio.gather(*map(receive, streams))
    await asyncio.sleep(0.1)
    began = time.perf_counter()
    await publish()
    events = await asyncio.wait_for(receiving, 60)
    return time.perf_counter() - began, events[-1]


async def _compare(stage, team, bare, cookies):
    room, ours, theirs = team.rooms[0], [], []
    async with AsyncExitStack() as stack:
        live = await _open(stack, stage.port, f"/live?room={room.pk}:0", cookies)
        plain = await _open(stack, bare.port, "/live", cookies)
        for _ in range(SAMPLES):
            marker = uuid4().hex
            message = msgspec.json.encode({"body": f"{sentence()} {marker}"})

            async def post(message=message):
                async with connected(stage.port) as connection:
                    path = f"/api/v1/rooms/{room.pk}/messages"
                    await connection.request("POST", path, team.bearer, message, 201)

            seconds, event = await _reach_all(live, marker.encode(), post)
            ours.append(seconds)

            async def broadcast(event=event):
                async with connected(bare.port) as connection:
                    await connection.request("POST", "/", {}, event)

            theirs.append((await _reach_all(plain, marker.encode(), broadcast))[0])
        threads = status_of(stage.web.popen.pid, "Threads")
        connections = await asyncio.to_thread(database_connections)
    return median(ours) * 1000, median(theirs) * 1000, threads, connections


def measure(stage):
    team = Team(stage, agents=1, rooms=1)
    cookies = [team.cookie(team.add_member(number + 1)) for number in range(READERS)]
    ours, theirs, threads, connections = uvloop.run(
        _compare(stage, team, stage.serve("broadcaster"), cookies)
    )
    work = f"{STREAMS:,} streams"
    yield Row(f"{work}: to the last, against a bare broadcast", ours, theirs, "ms", at_most=3)
    yield Row(f"{work}: threads, against streams", threads, STREAMS, "", at_most=0.1)
    if connections:
        yield Row(f"{work}: connections, against streams", connections, STREAMS, "", at_most=0.1)
