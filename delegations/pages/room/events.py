"""What a member does with one event: erase, download, or save as a document."""

import re
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.text import Truncator, slugify
from django.views.decorators.http import require_POST, require_safe

from artifactbridge.core.errors import NotFound
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from rooms import actions
from rooms.access import access_room
from rooms.models import AuthorKind, Event
from spaces.library.actions.documents import create_document

OPENING_HEADING = re.compile(r"\s*#{1,6} +(\S.{0,150})")


def _event_with_text(member: Member, room_id: UUID, event_id: UUID) -> Event:
    event = found(access_room(member, room_id).events.all(), "message", pk=event_id)
    if not event.body:
        raise NotFound("This message has no text.")
    return event


def _title_of(event: Event) -> str:
    if heading := OPENING_HEADING.match(event.body):
        return heading[1].strip("*_` ") or "Untitled"
    return Truncator(f"{event.author_name} in {event.room.title}").chars(150)


@require_POST
@member_page
def erase(request: HttpRequest, member: Member, room_id: UUID, event_id: UUID) -> HttpResponse:
    actions.erase_event(member=member, room_id=room_id, event_id=event_id)
    return HttpResponse(status=204)


@require_safe
@member_page
def download(request: HttpRequest, member: Member, room_id: UUID, event_id: UUID) -> HttpResponse:
    event = _event_with_text(member, room_id, event_id)
    name = f"{slugify(_title_of(event), allow_unicode=True)[:80] or 'result'}.md"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(event.body, "text/markdown; charset=utf-8", headers=headers)


@require_POST
@member_page
def save(request: HttpRequest, member: Member, room_id: UUID, event_id: UUID) -> HttpResponse:
    event = _event_with_text(member, room_id, event_id)
    document = create_document(
        owner=member,
        title=_title_of(event),
        content=event.body,
        agent_name=event.author_name[:100] if event.author_kind == AuthorKind.AGENT else "",
    )
    messages.success(request, "Saved to your Library. Only you can open it until you share it.")
    return redirect(document)
