from django.dispatch import receiver

from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.signals import member_removed
from rooms import actions


@receiver(member_removed)
def hand_over_rooms(member: Member, **_: object) -> None:
    actions.release_rooms_of(member)
