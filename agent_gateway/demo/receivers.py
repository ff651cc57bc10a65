from django.conf import settings
from django.dispatch import receiver

from agent_gateway.demo.actions import set_up_demo
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.signals import first_admin_created


@receiver(first_admin_created)
def open_demo_room(member: Member, **_: object) -> str | None:
    return set_up_demo(member).get_absolute_url() if settings.DEMO else None
