"""A call that works for every method of every /api/v1 route, under the scope that it needs.

`{name}` is something in a workspace that `conftest.py` fills. Add a line with each new route, and
put every field that takes an id in a body: the tests swap each for another workspace's.
"""

import json
import re
from dataclasses import dataclass

SLOT = re.compile(r"\{(\w+)\}")
ROOM, DOCUMENT = "/rooms/{room}", "/documents/{document}"
HOOK, SCHEDULE = ROOM + "/webhooks/{hook}", ROOM + "/schedules/{schedule}"
ENDPOINT = {"url": "{spare_url}", "bearer_token": "{spare_token}"}
SHARED = {"visibility": "private", "member_ids": ["{colleague}"]}
FILED = {"title": "New", "content": "Text", "folder_id": "{folder}", **SHARED}
TASK = {
    "body": "@Helper go",
    "space_id": "{space}",
    "document_ids": ["{document}"],
    "writable_document_ids": ["{editable}"],
    "destination_folder_id": "{folder}",
}
TRIGGER = {"name": "New", "agent_id": "{agent}", "instructions": "Go", "space_id": "{space}"}
REFERENCES = {
    "document_ids": ["{document}"],
    "folder_ids": ["{folder}"],
    "space_ids": ["{other_space}"],
    "skill_slugs": ["{skill}"],
}
PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"

READ = [
    "GET /agents",
    "GET /agents/{agent}",
    "GET /delegations",
    "GET /delegations?room_id={room}",
    "GET /delegations?agent_id={agent}",
    "GET /delegations?sender_id={admin}",
    "GET /delegations/{asking}",
    "GET /delegations/{asking}/timeline",
    "GET /documents",
    "GET /documents?folder_id={folder}",
    "GET /documents?external_id_prefix=file",
    "GET /documents/search?q=about",
    "GET /documents/search?q=about&folder_id={folder}",
    f"GET {DOCUMENT}",
    f"GET {DOCUMENT}/content",
    f"GET {DOCUMENT}/versions",
    f"GET {DOCUMENT}/versions/1",
    "GET /files/{image}",
    "GET /fleet/conversations",
    "GET /fleet/conversations?agent_id={receiver}",
    "GET /fleet/conversations/{context}",
    "GET /fleet/peers",
    "GET /folders",
    "GET /folders?parent_id={folder}",
    "GET /folders/{folder}",
    "GET /inbox",
    "GET /me",
    "GET /members",
    "GET /members/{colleague}",
    "GET /proposals",
    "GET /proposals?document_id={document}",
    "GET /proposals/{proposal}",
    "GET /rooms",
    f"GET {ROOM}",
    f"GET {ROOM}/events",
    f"GET {ROOM}/schedules",
    f"GET {SCHEDULE}",
    f"GET {ROOM}/webhooks",
    f"GET {HOOK}",
    "GET /skills",
    "GET /skills/{skill}",
    "GET /spaces",
    "GET /spaces/{space}",
    "GET /spaces/{space}/context",
    "GET /tokens",
    "GET /workspace",
]
WRITE = [
    ("POST /delegations", {"room_id": "{room}", "agent_id": "{agent}", **TASK}),
    ("POST /delegations/{asking}/answer", {"body": "Yes"}),
    "POST /delegations/{asking}/cancel",
    "POST /delegations/{canceled}/reconcile",
    ("POST /delegations/{canceled}/follow-up", {"body": "More"}),
    "POST /delegations/{canceled}/send-again",
    ("POST /documents", FILED),
    ("POST /documents/upsert", {"external_id": "new", **FILED}),
    ("POST /documents/upload?filename=a.md&folder_id={folder}", {"any": "text"}),
    (f"PATCH {DOCUMENT}", {"base_version_id": "{version}", **FILED}),
    f"POST {DOCUMENT}/archive",
    f"POST {DOCUMENT}/unarchive",
    (f"POST {DOCUMENT}/proposals", {"content": "Better", "base_version_id": "{version}"}),
    ("POST /documents/{synced}/sync", {"content": "Fresh"}),
    f"POST {DOCUMENT}/versions/1/restore",
    ("POST /folders", {"name": "New", "parent_id": "{folder}", **SHARED}),
    ("PATCH /folders/{folder}", {"parent_id": "{other_folder}", **SHARED}),
    "DELETE /folders/{folder}",
    "DELETE /inbox/{item}",
    "POST /proposals/{proposal}/accept",
    "POST /proposals/{proposal}/reject",
    "POST /proposals/{proposal}/withdraw",
    ("POST /rooms", {"title": "New", **SHARED}),
    (f"PATCH {ROOM}", {"space_id": "{space}", **SHARED}),
    f"POST {ROOM}/close",
    f"POST {ROOM}/reopen",
    f"POST {ROOM}/leave",
    f"POST {ROOM}/events/{{event}}/erase",
    (f"POST {ROOM}/images", {"data_base64": PIXEL}),
    (f"POST {ROOM}/messages", TASK),
    (f"POST {ROOM}/schedules", {"cron": "0 9 * * *", "time_zone": "UTC", **TRIGGER}),
    (f"PATCH {SCHEDULE}", TRIGGER),
    f"DELETE {SCHEDULE}",
    f"POST {SCHEDULE}/pause",
    f"POST {SCHEDULE}/resume",
    f"POST {SCHEDULE}/run",
    (f"POST {ROOM}/webhooks", TRIGGER),
    (f"PATCH {HOOK}", TRIGGER),
    f"DELETE {HOOK}",
    f"POST {HOOK}/pause",
    f"POST {HOOK}/resume",
    f"POST {HOOK}/replace-secret",
    ("POST /skills", {"document_id": "{document}", "slug": "new", "module_ids": ["{synced}"]}),
    ("PATCH /skills/{skill}", {"module_ids": ["{document}"]}),
    "DELETE /skills/{skill}",
    ("POST /spaces", {"name": "New", **REFERENCES, **SHARED}),
    ("PATCH /spaces/{space}", {**REFERENCES, **SHARED}),
    ("PATCH /spaces/{space}", {"add": REFERENCES}),
    "DELETE /spaces/{space}",
    "DELETE /tokens/{token}",
]
ADMIN = [
    ("POST /agents", {"name": "New", **ENDPOINT, **SHARED}),
    ("POST /agents", {"name": "New", "kind": "pooled", "space_id": "{space}"}),
    ("PATCH /agents/{agent}", SHARED),
    "DELETE /agents/{agent}",
    ("POST /agents/{agent}/change-endpoint", ENDPOINT),
    "POST /agents/{agent}/check",
    "POST /agents/{receiver}/handshake",
    "POST /agents/{agent}/pause",
    "POST /agents/{agent}/replace-key",
    "POST /agents/{agent}/resume",
    "GET /audit-log",
    "GET /audit-log?actor_id={admin}",
    "POST /delegations/{canceled}/release",
    "GET /executors",
    ("POST /executors", {"name": "New", **ENDPOINT}),
    "GET /executors/{runner}",
    ("PATCH /executors/{runner}", {"slots": 2}),
    "DELETE /executors/{runner}",
    ("POST /executors/{runner}/change-endpoint", ENDPOINT),
    "POST /executors/{runner}/check",
    "POST /executors/{runner}/consent",
    "DELETE /executors/{runner}/consent",
    "GET /executors/{runner}/status",
    "GET /executors/{executor}/status",
    "GET /invitations",
    ("POST /invitations", {"email": "new@example.com"}),
    "DELETE /invitations/{invitation}",
    ("PATCH /members/{colleague}", {"is_admin": True}),
    "DELETE /members/{colleague}",
    "GET /webhooks",
    ("POST /webhooks", {"url": "{spare_url}"}),
    "GET /webhooks/{webhook}",
    ("PATCH /webhooks/{webhook}", {"is_active": False}),
    "DELETE /webhooks/{webhook}",
    "GET /webhooks/{webhook}/deliveries",
    "POST /webhooks/{webhook}/test",
    ("PATCH /workspace", {"name": "New"}),
]
# No token may decide a proposal, so the best that these can do is to say so.
ALWAYS_FORBIDDEN = ("/accept", "/reject")


@dataclass(frozen=True)
class Call:
    scope: str
    method: str
    path: str
    body: str

    def __str__(self):
        return f"{self.method} {self.path} {self.body}"

    def fill(self, things):
        return [SLOT.sub(lambda slot: things[slot[1]], text) for text in (self.path, self.body)]

    def send(self, client, things):
        path, body = self.fill(things)
        return client.generic(self.method, f"/api/v1{path}", body, "application/json")


def _call(scope, line):
    line, body = line if isinstance(line, tuple) else (line, None)
    return Call(scope, *line.split(), json.dumps(body) if body else "")


CALLS = [
    _call(scope, line)
    for scope, lines in {"read": READ, "write": WRITE, "admin": ADMIN}.items()
    for line in lines
]
