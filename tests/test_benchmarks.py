"""The scale benchmark claims every door, so a new one must join it."""

import re
from collections import defaultdict
from urllib.parse import urlsplit
from uuid import uuid4

from django.urls import get_resolver, resolve

from agent_gateway.tools.member.endpoint import EVERY_TOOL as MEMBER_TOOLS
from agent_gateway.tools.task.endpoint import EVERY_TOOL as TASK_TOOLS
from benchmarks import doors
from tests.seeding import Library

NOT_TIMED = (
    # A test of their own keeps the table of REST calls whole, and the benchmark reads that table.
    "api/",
    # Signing in reads nothing of a workspace's data.
    *("accounts/", "setup/", "join/", "reset/"),
    # The export is the whole log.
    "^settings/audit",
)


def routes(patterns, prefix=""):
    for each in patterns:
        route = f"{prefix}{each.pattern}"
        yield from routes(each.url_patterns, route) if hasattr(each, "url_patterns") else [route]


def test_it_times_every_page(client, admin):
    def answers_get(route):
        path = re.sub(r"<.*?>", "1", re.sub(r"<uuid:\w+>", str(uuid4()), route))
        return client.get(f"/{path}").status_code != 405

    client.force_login(admin.user)
    others = (r for r in routes(get_resolver().url_patterns) if not r.startswith(NOT_TIMED))
    paths = (urlsplit(page.format_map(defaultdict(uuid4))).path for page in doors.PAGES)
    assert {resolve(path).route for path in paths} == set(filter(answers_get, others))


def test_it_times_every_tool():
    member_tools = doors.member_tools(defaultdict(list))
    task_tools = doors.task_tools(Library(uuid4(), uuid4(), uuid4(), []), {})
    assert {f"artifactbridge_{name}" for name in member_tools} == MEMBER_TOOLS.keys()
    assert {f"artifactbridge_{door.name}" for door in task_tools} == TASK_TOOLS.keys()
