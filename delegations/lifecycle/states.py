from django.db import models


class State(models.TextChoices):
    QUEUED = "queued", "Queued"
    SENDING = "sending", "Sending"
    DELIVERY_UNCERTAIN = "delivery_uncertain", "Delivery uncertain"
    RUNNING = "running", "Running"
    RECHECKING = "rechecking", "Rechecking"
    NEEDS_INPUT = "needs_input", "Needs input"
    ANSWERED = "answered", "Answered"
    FAILED = "failed", "Failed"
    CANCELED = "canceled", "Canceled"


UNCONFIRMED = frozenset({State.SENDING, State.DELIVERY_UNCERTAIN})
# In these the task holds a slot and its token acts.
IN_FLIGHT = UNCONFIRMED | {State.RUNNING, State.RECHECKING}
FINAL = frozenset({State.ANSWERED, State.FAILED, State.CANCELED})
OPEN = frozenset(State) - FINAL

TASK_NOT_FOUND = "task_not_found"


class Stop(models.TextChoices):
    """Whether the agent stopped, which is a separate fact from its access being revoked."""

    NOT_RUNNING = "not_running", "Nothing was running"
    REQUESTED = "requested", "Asked to stop; not confirmed"
    STOPPED = "stopped", "Agent stopped"
    MAY_BE_RUNNING = "may_be_running", "Agent may still be running"
    RELEASED = "released", "Slot released; agent may still be running"
