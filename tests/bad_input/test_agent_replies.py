"""Whatever an agent answers, its task ends, and the Room can still be read."""

import json
from dataclasses import dataclass

import pytest

from delegations.executors.a2a.replies import MAX_FILES
from rooms.models import File
from tests.peers.scripted import Endless, Misbehaviour, RpcError, ScriptedPeer

WORKING = {"task": {"id": "t", "status": {"state": "TASK_STATE_WORKING"}}}


@dataclass
class RawPart(Misbehaviour):
    """A finished task with one part, which may be JSON that no encoder would write."""

    part: str

    def perform(self, request, rpc_id, stopped):
        task = {"id": "t", "status": {"state": "completed"}, "artifacts": [{"parts": ["<part>"]}]}
        answer = json.dumps({"jsonrpc": "2.0", "id": rpc_id, "result": {"task": task}})
        body = answer.replace('"<part>"', self.part).encode()
        request.begin(200, "application/json", len(body))
        request.wfile.write(body)


@pytest.fixture
def peer(connect, browser, room):
    yield connect(ScriptedPeer())
    for path in room.get_absolute_url(), "/inbox", "/tasks":
        assert browser.get(path).status_code == 200


def nested(depth, inside=""):
    return f'{{"data":{"[" * depth}{inside}{"]" * depth}}}'


@pytest.mark.parametrize("method", ["SendMessage", "GetTask"])
@pytest.mark.parametrize(
    ("part", "cause"),
    [(nested(980), "nested at most"), (nested(1, "[]," * 2_000_000 + "0"), "1,000,000 values")],
    ids=["deep", "dense"],
)
def test_json_past_the_limits_fails_the_task_with_the_cause(peer, ask, method, part, cause):
    peer.on |= {"SendMessage": WORKING, method: RawPart(part)}
    assert cause in ask().reaches("failed", holds_slot=False)["failure"]


def test_a_result_that_is_too_large_fails_the_task_with_the_cause(peer, ask):
    peer.on |= {"SendMessage": WORKING, "GetTask": Endless()}
    assert "larger than" in ask().reaches("failed", holds_slot=False)["failure"]


def test_indenting_does_not_multiply_a_result(peer, ask):
    peer.on["SendMessage"] = RawPart(nested(80, "0," * 200_000 + "7"))
    result = ask().reaches("answered")["result"]
    assert "7]]]" in result
    assert len(result) < 1_000_000


def test_a_flood_of_files_is_cut_short_and_says_so(peer, ask, room):
    peer.on["SendMessage"] = RawPart(",".join(['{"raw":"AAAA"}'] * 5000))
    assert f"{5000 - MAX_FILES:,} more files" in ask().reaches("answered")["result"]
    assert File.objects.filter(room=room).count() == MAX_FILES


def test_a_question_of_mostly_spaces_is_asked(peer, ask):
    message = {"parts": [{"text": f"Which{' ' * 500_000}one?\0"}]}
    status = {"state": "input-required", "message": message}
    peer.on["SendMessage"] = {"task": {"id": "t", "status": status}}
    assert ask().reaches("needs_input")["question"].endswith("one?\ufffd")


def test_broken_text_in_ids_names_and_errors_is_stored(peer, ask):
    odd = "a\0\ud800"
    parts = [{"raw": "AAAA", "filename": odd}, {"url": odd, "filename": odd}, {"data": {odd: odd}}]
    task = {"id": odd, "contextId": odd, "status": {"state": "completed"}}
    peer.on["SendMessage"] = {"task": task | {"artifacts": [{"parts": parts}]}}
    assert '"a\\u0000\ufffd"' in ask().reaches("answered")["result"]

    peer.on["SendMessage"] = RpcError(-32602, odd)
    assert "a\ufffd\ufffd" in ask().reaches("failed")["failure"]


def test_a_result_of_megabytes_is_kept_whole(peer, ask):
    text = f"{'![' * 2_000_000} the end"
    peer.on["SendMessage"] = RawPart(json.dumps({"text": text}))
    assert ask().reaches("answered")["result"] == text
