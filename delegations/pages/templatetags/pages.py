import json
from collections.abc import Mapping

from django import template
from django.db.models import QuerySet
from django.utils.text import Truncator

from artifactbridge.core.markup import without_markup
from artifactbridge.workspaces.models import Member
from delegations.lifecycle.models import Delegation
from delegations.pages.task.cards import LOOKS
from rooms.access import rooms_with_read_marks
from rooms.models import Room

register = template.Library()
ROOMS_IN_RAIL = 25


@register.simple_tag
def recent_rooms(member: Member) -> QuerySet[Room]:
    open_rooms = rooms_with_read_marks(member).filter(closed_at=None)
    return open_rooms.order_by("-last_activity_at")[:ROOMS_IN_RAIL]


@register.filter
def state_tone(state: str) -> str:
    return LOOKS.get(state, ("grey", ""))[0]


@register.filter
def state_icon(state: str) -> str:
    return LOOKS.get(state, ("", "circle"))[1]


@register.filter
def lookup(table: Mapping[object, object], key: object) -> object:
    return table.get(key)


@register.filter
def one_line(markdown: str | None) -> str:
    """The start of a message without its markup, to name a task by."""
    return without_markup((markdown or "")[:400])


@register.filter
def request_line(task: Delegation) -> str:
    """For a task from `for_cards`. The agent is named beside it, so its mention is left out."""
    line, mention = one_line(vars(task)["asked"]), f"@{task.agent.name} "
    if line.lower().startswith(mention.lower()):
        line = line[len(mention) :]
    return Truncator(line or "A task").chars(160)


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
