from django.dispatch import receiver

from agent_gateway.tools.task.decisions import announce_decision
from spaces.library.models import Proposal
from spaces.library.signals import proposal_decided


@receiver(proposal_decided)
def announce_decision_in_room(proposal: Proposal, **_: object) -> None:
    announce_decision(proposal)
