"""What a task's state means, and what to do about it, in words."""

from dataclasses import dataclass

from delegations.lifecycle.evidence import CANCEL_REASONS
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.queue import Wait
from delegations.lifecycle.states import State, Stop


@dataclass(frozen=True)
class Explanation:
    cause: str
    next_step: str = ""
    # The one right action: cancel, reconcile, answer, send_again, follow_up or new_request.
    action: str = ""


NOTHING_TO_DO = "It goes out by itself."
ASK_AN_ADMIN = "An admin can look in Settings → Executors."
WAITS = {
    "starting": ("It is about to go out.", ""),
    "waiting_for_slot": ("The agent is busy with other tasks.", NOTHING_TO_DO),
    "rate_limited": ("The agent has had its requests for this minute.", NOTHING_TO_DO),
    "unreachable": ("The agent cannot be reached.", f"It goes out on its return. {ASK_AN_ADMIN}"),
    "agent_paused": ("The agent is paused.", "It goes out when an admin resumes the agent."),
    "no_runner": ("No cloud runner is ready to take tasks.", ASK_AN_ADMIN),
    "handshake": ("The receiver has not confirmed that it is ready.", ASK_AN_ADMIN),
}
DOUBTS = {
    "unreachable": "the agent cannot be reached",
    "unauthorized": "the agent refuses our token",
    "no_reply": "no reply has come",
}
RESULT_NOTES = {
    "no_text": "The agent finished but returned no text.",
    "possible_error": "The reply looks like an error from the agent's model provider.",
}
KEEP_ASKING = "ArtifactBridge keeps asking and never resends. Reconcile asks now."


def explain(delegation: Delegation, wait: Wait | None = None) -> Explanation:
    """`wait` comes from `queue.waits_of`. A failure's own reason is in its `outcome` event."""
    note = delegation.note
    match delegation.state:
        case State.QUEUED:
            cause, next_step = WAITS[wait.reason if wait else "starting"]
            return Explanation(cause, next_step, "cancel")
        case State.SENDING:
            return Explanation("The task is going out to the agent.", action="cancel")
        case State.RUNNING:
            return Explanation("The agent is working.", action="cancel")
        case State.DELIVERY_UNCERTAIN:
            cause = f"The task may have arrived, but {DOUBTS.get(note, DOUBTS['no_reply'])}."
            risk = "If you send it again, the work may run twice."
            return Explanation(cause, f"{KEEP_ASKING} {risk}", "reconcile")
        case State.RECHECKING if delegation.is_lost:
            cause = "The agent no longer has this task, most likely after a restart."
            return Explanation(cause, "It is safe to cancel it and send it again.", "send_again")
        case State.RECHECKING:
            cause = f"The task arrived, but {DOUBTS.get(note, DOUBTS['no_reply'])}."
            return Explanation(cause, KEEP_ASKING, "reconcile")
        case State.NEEDS_INPUT:
            return Explanation("The agent has a question.", "Anyone here can answer.", "answer")
        case State.ANSWERED:
            return Explanation(RESULT_NOTES.get(note, ""), action="follow_up")
        case State.FAILED if note == "clarification_unsupported":
            cause = "The agent asked a question, and a pooled task cannot resume."
            if delegation.question_id is None:
                cause += " Its question is unavailable."
            return Explanation(cause, "Send a new request with your answer.", "new_request")
        case State.FAILED:
            cause = "The task failed and its access is revoked."
            if delegation.stop:
                cause += " The agent may still be running, but it cannot act here."
            return Explanation(cause, "Deal with the cause, then send it again.", "send_again")
    cause = f"{CANCEL_REASONS.get(note, '')} Access is revoked. {Stop(delegation.stop).label}."
    if delegation.holds_slot:
        held = "It keeps its slot until the agent confirms or an admin releases it."
        return Explanation(cause.strip(), held, "reconcile")
    return Explanation(cause.strip(), action="send_again")
