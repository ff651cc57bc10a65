"""What a timeline says caused a transition. It never repeats the agent's or a member's text."""

from artifactbridge.workspaces.models import Member
from delegations.executors.observations import Seen, Source
from delegations.lifecycle.machine import (
    Cancel,
    Cause,
    Claim,
    Command,
    LeaseExpired,
    Observed,
    TokenUsed,
)

CANCEL_REASONS = {
    "room_closed": "The Room was closed.",
    "sender_lost_access": "The sender can no longer open the Room.",
    "agent_removed": "The agent was removed.",
    "agent_unshared": "The agent is no longer shared with the sender.",
    "request_erased": "The request was erased before it was sent.",
    "backup_restored": "It was waiting when a backup was made, and may have run since then.",
    "canceled_by_agent": "The agent's own host canceled the task.",
}
SOURCES = {
    Source.SEND: "The reply to the send",
    Source.CHECK: "A status check",
    Source.CALLBACK: "A call from the executor",
}
FINDINGS = {
    Seen.WORKING: "showed the task under way",
    Seen.QUESTION: "held a question",
    Seen.RESULT: "held the result",
    Seen.FAILED: "showed that the task failed",
    Seen.CANCELED: "showed the task as canceled",
}


def evidence_for(cause: Cause, actor: Member | None) -> str:
    who = actor.name if actor else "Someone"
    match cause:
        case Claim():
            return "A slot was free, so the task is going out."
        case TokenUsed():
            return "The agent called a tool with this task's token."
        case LeaseExpired():
            return "No reply to the send has come, and no check has found the task."
        case Cancel(reason):
            return f"{CANCEL_REASONS.get(reason, f'{who} canceled it.')} Access is revoked."
        case Command.ANSWER:
            return f"{who} answered the question."
        case Command.RELEASE:
            return f"{who} released the slot."
        case Observed(_, source, seen) if seen.seen in FINDINGS:
            task = f" (task {seen.task_id})" if seen.task_id else ""
            return f"{SOURCES[source]} {FINDINGS[seen.seen]}{task}."
        case Observed(_, _, seen):
            proof = " Nothing ran." if seen.seen is Seen.NOT_DELIVERED else ""
            return f"{seen.text.rstrip('.')}.{proof}"
    raise AssertionError(cause)
