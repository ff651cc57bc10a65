"""The gateway's p99 beside the heaviest things that members and agents do."""

import asyncio
from statistics import median, quantiles

import msgspec
import uvloop

from benchmarks.gateway import load, read_room
from benchmarks.report import Row
from benchmarks.team import Team, sentence
from benchmarks.wire import connected, under_load
from spaces.library.actions.documents import create_document
from spaces.library.actions.proposals import propose_change

ROUNDS, SECONDS = 3, 6


def _large_proposal(team):
    lines = [f"{number} {sentence()[:40]}" for number in range(4000)]
    document = create_document(owner=team.admin, title="Long", content="\n".join(lines))
    changed = [sentence()[:40] if number % 3 else line for number, line in enumerate(lines)]
    return propose_change(member=team.admin, document_id=document.pk, content="\n".join(changed))


def _artifact():
    rows = "".join(f"<tr><td>{number}</td><td>{sentence()}</td></tr>\n" for number in range(30_000))
    html = f"<table>{rows.encode()[:9_990_000].decode(errors='ignore')}</table>"
    html += " " * (10_000_000 - len(html.encode()))
    return msgspec.json.encode({"title": "Report", "format": "html", "content": html})


def measure(stage):
    team = Team(stage, agents=10, rooms=40)
    team.fill_rooms(30)
    callers, cookie = team.hold_tasks(40), team.cookie()
    diff, artifact = _large_proposal(team).get_absolute_url(), _artifact()
    pages = [*(room.get_absolute_url() for room in team.rooms[:5]), "/tasks", "/library", "/inbox"]

    async def request(method, path, headers, body=b"", expect=200):
        async with connected(stage.port) as connection:
            assert await connection.request(method, path, headers, body, expect)

    crowd = [
        (lambda _: request("POST", "/api/v1/documents", team.bearer, artifact, 201), 1),
        (lambda _: request("GET", diff, cookie), 1),
        (lambda number: request("GET", pages[number % len(pages)], cookie), 5),
    ]

    async def p99(others):
        (_, durations), *_ = await asyncio.gather(
            load(read_room, stage.port, callers, SECONDS),
            *(under_load(call, clients=clients, seconds=SECONDS) for call, clients in others),
        )
        return quantiles(durations, n=100)[-1] * 1000

    rounds = [(uvloop.run(p99([])), uvloop.run(p99(crowd))) for _ in range(ROUNDS)]
    alone, crowded = (median(figures) for figures in zip(*rounds, strict=True))
    yield Row("Gateway p99 in a crowd, against alone", crowded, alone, "ms", at_most=5)
