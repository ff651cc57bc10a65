from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html_join

from artifactbridge.ui.inputs import containing, query_in
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from delegations.executors.access import mentionable_agents
from delegations.pages.search.messages import MAX_INDEXED_CHARACTERS, search_messages
from rooms.models import Room
from spaces.catalog.models import Space
from spaces.library.models import Document
from spaces.library.search import search, titled
from spaces.library.text import snippets
from spaces.library.text.changes import Parts

EACH = 6


@dataclass(frozen=True)
class Place:
    title: str
    url: str
    icon: str
    detail: str = ""


PAGES = [
    Place("Inbox", "/inbox", "inbox"),
    Place("Rooms", "/rooms", "messages-square"),
    Place("New Room", "/rooms?new", "plus"),
    Place("Tasks", "/tasks", "list-checks"),
    Place("Agents", "/agents", "bot"),
    Place("Library", "/library", "library"),
    Place("Proposals", "/proposals", "git-pull-request"),
    Place("Spaces", "/spaces", "layers"),
    Place("Settings: Profile", "/settings/profile", "settings"),
    Place("Settings: Notifications", "/settings/notifications", "settings"),
    Place("Settings: API tokens", "/settings/tokens", "settings"),
    Place("Settings: Connect your AI tools", "/settings/connect", "settings"),
]
ADMIN_PAGES = [
    Place("Tasks: Overview", "/tasks/overview", "chart-column"),
    Place("Settings: Workspace", "/settings/workspace", "settings"),
    Place("Settings: Members", "/settings/members", "settings"),
    Place("Settings: Executors", "/settings/executors", "settings"),
    Place("Settings: Webhooks", "/settings/webhooks", "settings"),
    Place("Settings: Audit log", "/settings/audit", "settings"),
]


@member_page
def jump(request: HttpRequest, member: Member) -> HttpResponse:
    query = query_in(request.GET)
    pages = PAGES + ADMIN_PAGES if member.is_admin else PAGES
    groups = {
        "Rooms": _rooms(member, query),
        "Go to": [page for page in pages if query.lower() in page.title.lower()][:EACH],
    }
    if query:
        groups["Agents and Spaces"] = _agents_and_spaces(member, query)
        groups["Documents"] = _documents(member, query)
        groups["Messages"] = _messages(member, query)
    return render(request, "pages/jump.html", {"groups": groups.items()})


def _rooms(member: Member, query: str) -> list[Place]:
    rooms = Room.objects.visible_to(member).filter(containing("title", query))
    return [
        Place(
            room.title,
            room.get_absolute_url(),
            "hash" if room.audience.everyone else "lock",
            "Closed" if room.is_closed else "",
        )
        for room in rooms.select_related("audience").order_by("-last_activity_at")[:EACH]
    ]


def _agents_and_spaces(member: Member, query: str) -> list[Place]:
    named = containing("name", query)
    agents = mentionable_agents(member).filter(named).order_by("name")[:EACH]
    spaces = Space.objects.visible_to(member).filter(named).order_by("name")[:EACH]
    return [Place(agent.name, f"/agents/{agent.pk}", "bot") for agent in agents] + [
        Place(space.name, space.get_absolute_url(), "layers") for space in spaces
    ]


def _documents(member: Member, query: str) -> list[Place]:
    """Titles match from the first letters typed; text matches by whole words."""
    documents = Document.objects.visible_to(member).active()
    found = dict.fromkeys(titled(documents, query).order_by("-updated_at")[:EACH], "")
    found |= {hit.document: _marked(hit.snippet_parts) for hit in search(documents, query, EACH)}
    return [
        Place(document.title, document.get_absolute_url(), "file-text", snippet)
        for document, snippet in found.items()
    ][:EACH]


def _messages(member: Member, query: str) -> list[Place]:
    pattern = snippets.pattern_for(query)
    return [
        Place(
            _marked(snippets.snippet(event.body[:MAX_INDEXED_CHARACTERS], pattern)),
            event.get_absolute_url(),
            "message-square",
            f"{event.author_name} in {event.room.title}",
        )
        for event in search_messages(member, query, 2 * EACH)
    ]


def _marked(parts: Parts) -> str:
    return format_html_join(
        "", "<{0}>{1}</{0}>", (("mark" if hit else "span", text) for text, hit in parts)
    )
