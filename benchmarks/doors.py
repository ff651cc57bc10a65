"""Every page, REST list and MCP tool whose cost could follow the amount of data."""

from dataclasses import dataclass

import msgspec
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from agent_gateway.tools.member.endpoint import Personal
from agent_gateway.tools.task.endpoint import Gateway
from spaces.catalog.actions import create_space
from spaces.catalog.models import Skill
from spaces.library.actions.proposals import propose_change
from spaces.library.models import Document
from tests.seeding import WORDS

ENDPOINTS = {"/mcp/agent-gateway": Gateway, "/mcp": Personal}
COMMON, RARE = f"{WORDS[0]}+{WORDS[1]}", "plan"


@dataclass(frozen=True)
class Door:
    kind: str
    name: str
    path: str
    headers: dict
    body: bytes = b""

    @property
    def is_search(self):
        return "q=" in self.path or "search" in self.name

    async def call(self, connection):
        method = "POST" if self.body else "GET"
        reply = await connection.request(method, self.path, self.headers, self.body)
        assert not self.body or b'"isError":false' in reply, (self.name, reply[:500])

    def count_queries(self):
        """In this process, which has the server's database."""
        with CaptureQueriesContext(connection) as queries:
            if self.body:
                headers = {k.lower().encode(): v.encode() for k, v in self.headers.items()}
                ENDPOINTS[self.path]().handle(headers, self.body)
            else:
                reply = Client(headers=self.headers | {"Host": "127.0.0.1"}).get(self.path)
                assert reply.status_code == 200, self.path
        return len(queries)


def _tool(kind, path, headers, name, arguments):
    params = {"name": f"artifactbridge_{name}", "arguments": arguments}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return Door(kind, name, path, headers, msgspec.json.encode(call))


def task_tools(library, secrets):
    def name_of(tool):
        return tool if tool in ("read_space_context", "read_skill") else f"delegation_{tool}"

    return [
        _tool("task tool", "/mcp/agent-gateway", secrets, name_of(tool), arguments)
        for tool, arguments in library.calls().items()
    ]


def member_doors(team, library, task):
    proposal = propose_change(member=team.admin, document_id=library.document_id, content="New")
    some = Document.objects.filter(folder=None).values_list("pk", flat=True)[:100]
    fixed = create_space(owner=team.admin, name="Fixed", references={"document_ids": list(some)})
    ids = {
        "room": team.rooms[0].pk,
        "quiet": team.rooms[1].pk,
        "task": task.pk,
        "agent": task.agent_id,
        "executor": task.executor_id,
        "member": team.admin.pk,
        "document": library.document_id,
        "folder": library.folder_ids[0],
        "space": fixed.pk,
        "growing_space": library.space_id,
        "skill": Skill.objects.earliest("created_at").pk,
        "proposal": proposal.pk,
    }
    cookie = team.cookie()
    yield from (Door("page", path, path.format(**ids), cookie) for path in PAGES)
    for path in LISTS:
        yield Door("REST call", path, f"/api/v1{path.format(**ids)}", team.bearer)
    room, delegation = {"room_id": ids["room"]}, {"delegation_id": task.pk}
    tools = {
        "discover_gateway_services": {},
        "get_gateway_delegation": delegation,
        "wait_for_gateway_delegation": delegation,
        "list_gateway_delegations": {},
        "list_my_agent_rooms": {},
        "read_room_events": room,
        "wait_for_room_events": room | {"after_seq": 100},
        "publish_room_event": room | {"body": "Noted"},
        "list_documents": {},
        "search_documents": {"query": COMMON.replace("+", " ")},
        "read_document": {"document_id": library.document_id},
        "create_document": {"title": "Notes", "content_md": "Some notes"},
        "get_review_status": {"review_request_id": proposal.pk},
        "list_spaces": {},
        "read_space_context": {"space_id": fixed.pk},
        "list_skills": {},
        "read_skill": {"slug": "skill-0"},
    }
    for name, arguments in tools.items():
        yield _tool("member tool", "/mcp", team.bearer, name, arguments)


PAGES = f"""
    /rail /rooms /rooms/{{room}} /rooms/{{room}}?at=5000 /rooms/{{room}}/events?before=1000
    /rooms/{{room}}/mentions /rooms/{{room}}/choices/document /rooms/{{room}}/settings
    /rooms/{{room}}/automation /rooms/{{quiet}} /jump /jump?q=budget /jump?q=absent /jump?q={COMMON}
    /inbox /tasks /tasks?state=open /tasks?state=failed /tasks?room={{quiet}} /tasks?agent={{agent}}
    /tasks?sender={{member}} /tasks?agent={{agent}}&state=failed /tasks/overview /tasks/{{task}}
    /agents /agents/{{agent}} /settings/executors /settings/executors/{{executor}}
    /library /library?q={COMMON} /library?q={RARE} /library/archived /library/folders/{{folder}}
    /documents/new /documents/{{document}} /documents/{{document}}/edit
    /documents/{{document}}/versions /proposals /proposals/{{proposal}}
    /spaces /spaces/{{space}} /spaces/{{growing_space}}
    /spaces/{{space}}/choices /spaces/{{space}}/choices?q={RARE}
    /skills /skills/{{skill}} /settings/profile /settings/members /settings/tokens
    /settings/audit /settings/webhooks /settings/notifications /settings/connect
""".split()
LISTS = f"""
    /rooms /rooms/{{room}} /rooms/{{room}}/events /rooms/{{room}}/events?after=5000
    /rooms/{{room}}/webhooks /rooms/{{room}}/schedules /delegations /delegations?state=failed
    /delegations?room_id={{quiet}} /delegations/{{task}} /delegations/{{task}}/timeline /agents
    /executors /executors/{{executor}}/status /fleet/conversations /documents
    /documents?folder_id={{folder}} /documents/search?q={COMMON} /documents/search?q={RARE}
    /documents/{{document}}/versions /folders /proposals /spaces /spaces/{{space}}/context /skills
    /inbox /members /invitations /tokens /webhooks /audit-log
""".split()
