from django import template
from django.db.models import QuerySet

from artifactbridge.workspaces.models import Member
from rooms.access import rooms_with_read_marks
from rooms.models import Room

register = template.Library()
ROOMS_IN_RAIL = 25


@register.simple_tag
def recent_rooms(member: Member) -> QuerySet[Room]:
    open_rooms = rooms_with_read_marks(member).filter(closed_at=None)
    return open_rooms.order_by("-last_activity_at")[:ROOMS_IN_RAIL]
