"""Every door on two live copies of one installation, the second with ten times the data."""

import sys
import time
from dataclasses import replace
from itertools import groupby, islice
from statistics import median

import uvloop

from artifactbridge.core.discovery import app_modules
from artifactbridge.core.sweep import SWEEPS
from benchmarks import doors
from benchmarks.furniture import furnish
from benchmarks.history import History
from benchmarks.report import Row
from benchmarks.team import Team
from benchmarks.wire import connected
from delegations.lifecycle import tokens
from delegations.lifecycle.models import Delegation, TaskToken
from delegations.lifecycle.scope import TaskScope
from tests.processes import eventually
from tests.seeding import seed_library

SAMPLES = 9


async def _times(door, ports):
    """The median in ms at each port, called in turn."""
    samples = {port: [] for port in ports}
    for body in islice(door.bodies, SAMPLES):
        for port in ports:
            async with connected(port) as connection:
                began = time.perf_counter()
                await door.call(connection, body)
                samples[port].append((time.perf_counter() - began) * 1000)
    return [median(each) for each in samples.values()]


def _compare(stage, history, each_door, tasks):
    """Yields each door, with its ms at this size and at a tenth of it."""
    history.grow_to(tasks // 10)
    # Twice, because the first writes give the pages new kinds of rows to show.
    _, queries = ([door.queries() for door in each_door] for _ in range(2))
    with stage.copy() as small:
        history.grow_to(tasks)
        for door, before in zip(each_door, queries, strict=True):
            after = door.queries()
            assert len(after) <= len(before), f"{door.name} makes more queries: {before} {after}"
        for door in each_door:
            large_ms, small_ms = uvloop.run(_times(door, [stage.port, small.port]))
            print(f"{small_ms:7.1f} {large_ms:7.1f} ms  {door.kind} {door.name}", file=sys.stderr)
            yield door, large_ms, small_ms


def _row(work, door, large_ms, small_ms):
    return Row(work, large_ms, small_ms, "ms", at_most=3 if door.is_search else 1.5)


def _sweep_ms(sweeps):
    samples = []
    for _ in range(50):
        began = time.perf_counter()
        for sweep in sweeps:
            sweep.look()
        samples.append((time.perf_counter() - began) * 1000)
    return median(samples)


def measure(stage):
    team = Team(stage, agents=10, rooms=2)
    library = seed_library(team.admin, 0)
    team.start_tasks(1)
    task = eventually(Delegation.objects.filter(state="answered").first)
    history = History(team, task, library)
    scope = TaskScope(library.space_id, writable_document_ids=[library.writable_document_id])
    tools = doors.task_tools(library, *team.hold_tasks(1, scope=scope))
    # Seeding may outlast the token, which a real agent would renew.
    tokens.extend(TaskToken.objects.get(revoked_as="").pk)
    for door, *times in _compare(stage, history, tools, 10_000):
        yield _row(f"`{door.name}`, 10,000 documents against 1,000", door, *times)

    app_modules("tasks")
    sweeps = [sweep for sweep in SWEEPS if sweep.seconds == 1]
    # Each door is also called three times to count its queries.
    things = furnish(team, library, task, calls=SAMPLES + 3)
    # After furnishing, which leaves tasks queued for the sweep to find at both sizes.
    before = _sweep_ms(sweeps)
    every_door = [*doors.member_doors(team, things), *tools]
    results = list(_compare(stage, history, every_door, 100_000))
    for kind, group in groupby(results, lambda result: result[0].kind):
        rows = [_row(f"Ten times the data: {kind} `{each[0].name}`", *each) for each in group]
        rows.sort(key=lambda row: row.ratio / row.at_most)
        work = f"Ten times the data: the median of {len(rows)} {kind}s"
        yield replace(rows[len(rows) // 2], work=work)
        yield from [row for row in rows if not row.is_met] or rows[-1:]
    yield Row("Ten times the data: the sweep", _sweep_ms(sweeps), before, "ms", at_most=1.5)
