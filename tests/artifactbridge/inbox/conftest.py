import pytest

from artifactbridge.inbox import actions
from artifactbridge.inbox.outbox import OUTBOXES
from artifactbridge.workspaces.audiences import create_audience
from tests.peers.loopback import HttpPeer
from tests.processes import eventually


class Receiver(HttpPeer):
    """Keeps each POST, and answers with the next of `statuses`, or 200."""

    def __init__(self):
        super().__init__()
        self.received, self.statuses = [], []

    def handle_post(self, request):
        self.received.append((request.body, dict(request.headers)))
        request.send_json({}, self.statuses.pop(0) if self.statuses else 200)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def audience(member, colleague):
    return create_audience(member, everyone=False, member_ids=[colleague.pk])


@pytest.fixture
def notify(member, colleague, audience):
    defaults = {
        "member_ids": [member.pk, colleague.pk],
        "kind": "question",
        "title": "Hermes asks",
        "url": "/rooms/1",
        "subject": "task:1",
        "audience": audience,
    }
    return lambda **changes: actions.notify(**defaults | changes)


@pytest.fixture
def deliver(transactional_db):
    """Does the worker's part in this process, until nothing is due or on its way."""

    def is_drained():
        for outbox in OUTBOXES:
            outbox.send_due()
        return not any(outbox.in_flight or outbox.due().exists() for outbox in OUTBOXES)

    return lambda: eventually(is_drained, interval=0.01)
