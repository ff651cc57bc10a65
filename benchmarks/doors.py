"""Every page, REST read and MCP tool. A test fails when a new one is missing here."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat

import msgspec
from django.db import connection, reset_queries
from django.test import Client
from django.test.utils import CaptureQueriesContext

from agent_gateway.tools.member.endpoint import Personal
from agent_gateway.tools.task.endpoint import Gateway
from tests.api.routes import CALLS, PIXEL
from tests.seeding import WORDS

ENDPOINTS = {"/mcp/agent-gateway": Gateway, "/mcp": Personal}
COMMON, RARE = f"{WORDS[0]}+{WORDS[1]}", "plan"
REDIRECTS = {"/", "/settings", "/inbox/{item}"}


@dataclass(frozen=True)
class Door:
    kind: str
    name: str
    path: str
    headers: dict
    # One for each call, since a task can be answered or canceled only once.
    bodies: Iterator[bytes] = field(default_factory=lambda: repeat(b""))
    status: int = 200

    @property
    def is_search(self):
        return "q=" in self.path or "search" in self.name

    async def call(self, connection, body):
        method = "POST" if body else "GET"
        reply = await connection.request(method, self.path, self.headers, body, self.status)
        assert not body or b'"isError":false' in reply, (self.name, reply[:500])

    def queries(self):
        """In this process, which has the server's database."""
        # Django's log has a fixed length, and a capture finds nothing once it is full.
        reset_queries()
        with CaptureQueriesContext(connection) as queries:
            if body := next(self.bodies):
                headers = {k.lower().encode(): v.encode() for k, v in self.headers.items()}
                _, reply = ENDPOINTS[self.path]().handle(headers, body)
                assert b'"isError":false' in reply, (self.name, reply[:500])
            else:
                reply = Client(headers=self.headers | {"Host": "127.0.0.1"}).get(self.path)
                assert reply.status_code == self.status, (self.path, reply.status_code)
        starts = (str(query["sql"])[:80] for query in queries)
        # A token's last use is stamped once a minute, by whichever call comes first.
        return [sql for sql in starts if not sql.startswith('UPDATE "workspaces_apitoken"')]


def _tool(kind, path, headers, name, arguments):
    """`arguments` may be an iterator, with those of each call."""

    def body(each):
        params = {"name": f"artifactbridge_{name}", "arguments": each}
        return msgspec.json.encode(
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        )

    each_call = repeat(arguments) if isinstance(arguments, dict) else arguments
    return Door(kind, name, path, headers, map(body, each_call))


def task_tools(library, secrets):
    def name_of(tool):
        return tool if tool in ("read_space_context", "read_skill") else f"delegation_{tool}"

    return [
        _tool("task tool", "/mcp/agent-gateway", secrets, name_of(tool), arguments)
        for tool, arguments in library.calls().items()
    ]


def member_doors(team, things):
    cookie = team.cookie()
    for path in PAGES:
        status = 302 if path in REDIRECTS else 200
        yield Door("page", path, path.format_map(things), cookie, status=status)
    for path in READS:
        yield Door("REST call", path, f"/api/v1{path.format_map(things)}", team.bearer)
    for name, arguments in member_tools(things).items():
        yield _tool("member tool", "/mcp", team.bearer, name, arguments)


def member_tools(things):
    room, task = {"room_id": things["room"]}, {"delegation_id": things["task"]}
    request = room | {"task": "Sum this up"}
    return {
        "discover_gateway_services": {},
        "get_gateway_delegation": task,
        "wait_for_gateway_delegation": task,
        "list_gateway_delegations": {},
        "list_my_agent_rooms": {},
        "read_room_events": room,
        "wait_for_room_events": room | {"after_seq": 100},
        "list_documents": {},
        "search_documents": {"query": COMMON.replace("+", " ")},
        "read_document": {"document_id": things["document"]},
        "get_review_status": {"review_request_id": things["proposal"]},
        "list_spaces": {},
        "read_space_context": {"space_id": things["space"]},
        "list_skills": {},
        "read_skill": {"slug": things["skill"]},
        "open_agent_room": {"title": "Launch"},
        "publish_room_event": room | {"body": "Noted"},
        "upload_room_image": room | {"data_base64": PIXEL},
        "create_document": {"title": "Notes", "content_md": "Some notes"},
        "propose_document_patch": {
            "document_id": things["document"],
            "base_document_version_id": things["version"],
            "proposed_md": "A better plan",
        },
        "delegate_to_gateway_service": request
        | {"gateway_service_id": things["paused"], "space_id": things["growing_space"]},
        "send_agent_task": request | {"agent_id": things["paused"]},
        "answer_gateway_delegation": (
            {"delegation_id": pk, "body": "Yes"} for pk in things["to_answer"]
        ),
        "cancel_gateway_delegation": ({"delegation_id": pk} for pk in things["to_cancel"]),
        "follow_up_gateway_delegation": {"delegation_id": things["finished"], "task": "More"},
        "reconcile_gateway_delegation": {"delegation_id": things["running"]},
    }


ROOM, DOCUMENT = "/rooms/{room}", "/documents/{document}"
PAGES = f"""
    / /rail /jump /jump?q=budget /jump?q=absent /jump?q={COMMON} /inbox /inbox/{{item}}
    /rooms /rooms?q=project /rooms/{{quiet}} {ROOM} {ROOM}?at=5000 {ROOM}/events?before=1000
    {ROOM}/events/{{event}}/download {ROOM}/queue {ROOM}/mentions {ROOM}/settings
    {ROOM}/choices/document {ROOM}/choices/folder {ROOM}/choices/space {ROOM}/automation
    {ROOM}/automation/webhooks/new {ROOM}/automation/webhooks/{{hook}}
    {ROOM}/automation/schedules/new {ROOM}/automation/schedules/{{schedule}}
    {ROOM}/automation/schedules/preview?cron=0+9+*+*+*&zone=UTC
    /images/{{image}} /files/{{image}}
    /tasks /tasks?state=open /tasks?state=failed /tasks?room={{quiet}} /tasks?agent={{agent}}
    /tasks?sender={{admin}} /tasks?agent={{agent}}&state=failed /tasks/overview /tasks/{{task}}
    /tasks/{{task}}/steps /agents /agents/{{agent}} /agents/{{receiver}}
    /agents/conversations/{{task}} /settings/executors /settings/executors/new
    /settings/executors/{{executor}} /settings/executors/{{runner}}
    /library /library?q={COMMON} /library?q={RARE} /library/archived /library/folders/{{folder}}
    /documents/new {DOCUMENT} {DOCUMENT}/edit {DOCUMENT}/download {DOCUMENT}/versions
    {DOCUMENT}/versions/1 {DOCUMENT}/versions/1/download
    /documents/{{html}}/preview /documents/{{html}}/versions/1/preview
    /proposals /proposals/{{proposal}} /proposals/{{proposal}}/download
    /proposals/{{proposal}}/preview /library/proposals/{{proposal}}/settle
    /spaces /spaces/{{space}} /spaces/{{growing_space}}
    /spaces/{{space}}/choices /spaces/{{space}}/choices?q={RARE}
    /skills /skills/{{skill_id}} /skills/new?document_id={{document}} /skills/choices
    /settings /settings/profile /settings/members /settings/tokens /settings/workspace
    /settings/audit /settings/webhooks /settings/webhooks/{{webhook}} /settings/notifications
    /settings/connect /workspaces/new
""".split()
READS = [
    *(call.path for call in CALLS if call.method == "GET"),
    *f"""
        {ROOM}/events?after=5000 /delegations?state=failed /delegations?room_id={{quiet}}
        /documents/search?q={COMMON} /documents/search?q={RARE} /spaces/{{growing_space}}
    """.split(),
]
