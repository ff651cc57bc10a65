from django import template

from artifactbridge.inbox.access import COUNT_CAP, open_count
from artifactbridge.workspaces.models import Member

register = template.Library()


@register.simple_tag
def inbox_count(member: Member) -> str:
    """Empty when nothing is waiting."""
    count = open_count(member)
    return f"{COUNT_CAP - 1}+" if count == COUNT_CAP else str(count or "")
