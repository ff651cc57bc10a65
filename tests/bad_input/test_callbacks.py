"""Odd values in the callbacks of a runner and a Fleet receiver that hold a real credential."""

import json

import httpx

from delegations.executors.fleet.transport import REPLY_PATH
from delegations.executors.models import Executor
from tests.peers.fleet import FleetReceiver
from tests.peers.pool_listener import PoolRunner

ODD = ['"a\\u0000"', '"\\ud800"', "9" * 30, "9" * 5000, "1e999", "[" * 990 + "]" * 990]


def odd_bodies(body):
    """The body as JSON, with each of its values in turn replaced by each odd one."""
    for name, value in body.items():
        inner = odd_bodies(value) if isinstance(value, dict) else []
        for odd in *ODD, *inner:
            yield json.dumps(body | {name: "<odd>"}).replace('"<odd>"', odd)


def test_a_runners_odd_callbacks_are_refused_and_its_task_goes_on(
    server, rest, admin, running, ask
):
    api, runner = rest(admin), running(PoolRunner())
    endpoint = {"name": "Runner", "url": runner.url, "bearer_token": runner.token}
    saved = api.post("/executors", json=endpoint).json()
    runner.configure(saved["id"], saved["connection_revision"], server.tools_url)
    api.post(f"/executors/{saved['id']}/check")
    api.post(f"/executors/{saved['id']}/consent")
    space = api.post("/spaces", json={"name": "Handbook", "visibility": "workspace"}).json()
    api.post("/agents", json={"name": "Hermes", "kind": "pooled", "space_id": space["id"]})
    task, turn = ask(), runner.next_turn()
    task.reaches("running")
    record = runner.record_of(turn)
    binding = {"binding": record.envelope["binding"]}
    bootstrap = binding | {"protocolVersion": 1, "startJournalId": record.journal_id}
    calls = {
        "start": bootstrap | {"dispatchId": record.envelope["dispatchId"]},
        "bootstrap": bootstrap,
        "report": binding | {"reportSequence": 1, "kind": "running", "outcome": None},
    }

    headers = {"Authorization": f"Bearer {record.control_credential}"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60, verify=False) as client:
        for route, body in calls.items():
            for odd in odd_bodies(body):
                refused = client.post(f"/api/agent-gateway/pool/{route}", content=odd)
                assert refused.status_code in {400, 409}, odd[:300]

    turn.finish("Done")
    task.reaches("answered", result="Done")


def test_a_fleet_reply_with_odd_values_is_taken_or_refused(server, connect, ask):
    receiver = connect(FleetReceiver(), "Coder", kind="fleet")
    receiver.configure(f"{server.url}{REPLY_PATH}", receiver.credential)
    Executor.objects.filter(agent=receiver.agent_id).update(
        handshake={"ready": True}, check_at=None
    )
    task, turn = ask("@Coder Fix it"), receiver.next_turn()
    message = {"contextId": turn.context_id, "parts": [{"text": "Fixed\0\ud800"}]}
    call = {"id": 1, "method": "SendMessage", "params": {"message": message}}

    headers = {"Authorization": f"Bearer {receiver.credential}"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60, verify=False) as client:
        statuses = {client.post(REPLY_PATH, content=odd).status_code for odd in odd_bodies(call)}

    assert statuses == {200, 400}
    task.reaches("answered", result="Fixed\ufffd\ufffd")
