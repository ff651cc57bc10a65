import time

from artifactbridge.core.queue import job, ring
from artifactbridge.core.sweep import every
from delegations.pages.search import messages

# A long backlog is worked off over many turns, so that it never keeps a worker from its tasks.
SECONDS_A_TURN = 0.5


@job
def index_messages() -> None:
    deadline = time.monotonic() + SECONDS_A_TURN
    while behind := list(messages.rooms_behind()[:100]):
        for room_id, seq in behind:
            messages.index_next_events(room_id, seq)
            if time.monotonic() > deadline:
                return


@every(seconds=2)
def find_unindexed_messages() -> None:
    if messages.rooms_behind().exists():
        ring(index_messages)
