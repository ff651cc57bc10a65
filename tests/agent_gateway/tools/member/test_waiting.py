import json
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import httpx
import pytest

from agent_gateway.mcp.waiting import MAX_WAITS_PER_CALLER
from rooms.actions import share_room
from tests.processes import Server, eventually


def wait_call(room_id, **arguments):
    arguments = {"room_id": str(room_id), "after_seq": 0, **arguments}
    params = {"name": "artifactbridge_wait_for_room_events", "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def answer_in(response):
    return json.loads(response.json()["result"]["content"][0]["text"])


def fill_with_waits(pool, client, room_id):
    """One call more than may wait. Its refusal shows that all the others are waiting."""
    calls = [
        pool.submit(client.post, "/mcp", json=wait_call(room_id))
        for _ in range(MAX_WAITS_PER_CALLER + 1)
    ]
    [refused], waiting = wait(calls, 30, FIRST_COMPLETED)
    assert refused.result().status_code == 429
    return waiting


def client_of(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=server.url, headers=headers, timeout=60, verify=False)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(MAX_WAITS_PER_CALLER + 1) as threads:
        yield threads


@pytest.fixture
def client(server, token_for, colleague):
    with client_of(server, token_for(colleague)) as opened:
        yield opened


def test_many_more_calls_wait_than_there_are_threads(pool, client, remote, room):
    waiting = fill_with_waits(pool, client, room.pk)
    remote.call("publish_room_event", room_id=room.pk, body="Here")
    assert {answer_in(call.result())["events"][0]["body"] for call in waiting} == {"Here"}
    quiet = client.post("/mcp", json=wait_call(room.pk, after_seq=1, timeout_seconds=0.1))
    assert (answer_in(quiet)["timed_out"], answer_in(quiet)["events"]) == (True, [])


def test_a_wait_ends_with_its_token(pool, client, room, colleague):
    waiting = fill_with_waits(pool, client, room.pk)
    colleague.api_tokens.all().delete()
    assert {call.result().status_code for call in waiting} == {401}


def test_a_wait_ends_with_access_to_the_room(pool, client, room, member):
    waiting = fill_with_waits(pool, client, room.pk)
    share_room(member=member, room_id=room.pk, private=True)
    assert {answer_in(call.result())["error"] for call in waiting} == {"not_found"}


def test_a_caller_who_hangs_up_frees_their_place(pool, client, room):
    def give_up(_):
        with pytest.raises(httpx.ReadTimeout):
            client.post("/mcp", json=wait_call(room.pk), timeout=httpx.Timeout(30, read=1))

    list(pool.map(give_up, range(MAX_WAITS_PER_CALLER)))
    brief = wait_call(room.pk, timeout_seconds=0.01)
    eventually(lambda: client.post("/mcp", json=brief).status_code == 200, timeout=20)


@pytest.mark.slow
def test_a_stopping_server_answers_its_waits(pool, tmp_path):
    with Server(tmp_path) as own:
        added = own.run("add-member", "member@example.com", "--workspace", "Example", "--json")
        with client_of(own, json.loads(added)["token"]) as client:
            room = client.post("/api/v1/rooms", json={"title": "Quiet"}).json()
            waiting = fill_with_waits(pool, client, room["id"])
            own.stop()
            assert {answer_in(call.result())["timed_out"] for call in waiting} == {True}
    assert "Traceback" not in own.log.read_text()
