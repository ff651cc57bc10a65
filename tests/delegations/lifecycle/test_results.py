"""How a reply becomes the outcome, for each kind of peer."""

import base64
import ssl

import pytest

from tests.peers.hermes import Hermes
from tests.peers.scripted import ScriptedPeer
from tests.peers.sdk_agent import SdkAgent
from tests.peers.wire import RpcError, render_task
from tests.work import Task


def test_the_final_reply_becomes_the_one_result_and_revokes_the_token(hermes, ask):
    task = ask()
    turn = hermes.next_turn()
    task.reaches("running")
    turn.finish(f"All **done** with {turn.token}")

    task.reaches("answered", result="All **done** with dlt_[redacted]", holds_slot=False, note=None)
    [result] = task.events("task_result")
    assert result["author"] == {"kind": "agent", "name": "Hermes"}
    assert turn.call("read_room") == {"error": "delegation_not_active", "status": 403}
    steps = [step["name"] for step in task.timeline() if step["kind"] == "transition"]
    assert steps == ["queued", "sending", "running", "answered"]
    assert hermes.requests.count("SendMessage") == 1


@pytest.mark.parametrize("secure", [False, True], ids=["http", "https"])
@pytest.mark.parametrize("kind", [Hermes, SdkAgent])
def test_the_first_task(connect, ask, certificate_authority, kind, secure):
    def behaviour(turn):
        brief, room = turn.call("read_brief"), turn.call("read_room")
        turn.call("contribute", kind="message", body="On it")
        return f"{brief['room_title']} has {len(room['events'])} events."

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate_authority.issue_cert("127.0.0.1").configure_cert(context)
    agent = connect(kind(behaviour, ssl_context=context if secure else None))

    task = ask()

    task.reaches("answered", result="Launch plan has 2 events.")
    assert agent.url.startswith("https") == secure
    assert [event["body"] for event in task.events("message")] == ["On it"]


def test_a_failed_reply_fails_the_task_with_the_agents_reason(hermes, ask):
    task = ask()
    turn = hermes.next_turn()
    turn.fail()

    task.reaches("failed", failure="[agent processing failed]", result=None, action="send_again")
    assert len(task.events("failure")) == 1
    assert turn.call("read_room")["error"] == "credential_revoked"


def test_a_reply_timeout_names_its_setting_and_says_the_agent_may_run_on(hermes, ask):
    task = ask()
    hermes.next_turn()
    hermes.time_out()
    failed = task.reaches("failed", note="reply_timeout", stop="may_be_running")
    assert "A2A_REPLY_TIMEOUT" in failed["failure"]


def test_a_refused_bearer_fails_the_task_and_names_the_fix(hermes, ask):
    hermes.token = "another"
    assert "A2A_PEER_TOKENS" in ask().reaches("failed", note="unauthorized")["failure"]


def test_an_empty_result_says_so_and_a_long_one_is_kept_whole(hermes, ask):
    empty = ask()
    hermes.next_turn().finish("")
    empty.reaches("answered", result="The agent returned no text.", note="no_text")

    long, text = ask(), "\n".join(f"Line {number} é漢" for number in range(100_000))
    hermes.next_turn().finish(text)
    assert long.reaches("answered")["result"] == text


def completed(*artifacts):
    artifacts = [{"parts": parts} for parts in artifacts]
    return {"id": "t", "status": {"state": "completed"}, "artifacts": artifacts}


@pytest.mark.parametrize(
    ("version", "answer", "result"),
    [
        ("1.0", {"message": {"role": "ROLE_AGENT", "parts": [{"text": "Hi"}]}}, "Hi"),
        ("0.3", {"kind": "message", "parts": [{"kind": "text", "text": "Hi"}]}, "Hi"),
        ("1.0", completed([{"text": "One"}], [{"text": "Two"}]), "One\n\nTwo"),
        ("1.0", completed([{"text": "One"}, {"text": "Two"}]), "One\n\nTwo"),
        (
            "1.0",
            completed([{"text": t} for t in ["Str", "eamed", " in", " ", "bits"]]),
            "Streamed in bits",
        ),
        ("0.3", completed([{"kind": "data", "data": {"a": 1}}]), '```json\n{\n  "a": 1\n}\n```'),
        (
            "0.3",
            completed([{"kind": "file", "file": {"uri": "https://example.com/a b", "name": "r"}}]),
            "r: <https://example.com/a%20b>",
        ),
        (
            "1.0",
            completed([{"raw": "YSxi", "mediaType": "text/csv", "filename": "t.csv"}]),
            "t.csv:\n\n```\na,b\n```",
        ),
        ("1.0", completed([{"text": "a\0b\ud800"}]), "a\ufffdb\ufffd"),
    ],
)
def test_replies_are_read_by_shape(connect, ask, version, answer, result):
    peer = connect(ScriptedPeer(version))
    peer.on["SendMessage" if version == "1.0" else "message/send"] = answer
    ask().reaches("answered", result=result)


def test_an_agent_that_repeats_its_bearer_has_it_masked(connect, ask):
    peer = connect(ScriptedPeer())
    said, shown = f"I got {peer.token}", "I got [bearer]"

    peer.on["SendMessage"] = completed([{"text": said}])
    ask().reaches("answered", result=shown)
    peer.on["SendMessage"] = {"task": render_task("a", "c", "INPUT_REQUIRED", said)}
    ask().reaches("needs_input", question=shown)
    peer.on["SendMessage"] = {"task": render_task("b", "c", "WORKING")}
    peer.on["GetTask"] = render_task("b", "c", "FAILED", said)
    ask().reaches("failed", failure=shown)
    peer.on["SendMessage"] = RpcError(-32602, said)
    assert shown in ask().reaches("failed")["failure"]


def test_a_binary_file_in_a_result_can_be_downloaded(connect, ask, rest, member):
    content = bytes(range(256))
    part = {"raw": base64.b64encode(content).decode(), "filename": "report.pdf"}
    connect(ScriptedPeer()).on["SendMessage"] = completed([part])

    link = ask().reaches("answered")["result"]

    assert link.startswith("[report.pdf](")
    assert rest(member).get(f"/files/{link.rstrip(')').rpartition('/')[2]}").content == content


def test_a_rejection_fails_and_auth_required_asks(connect, ask):
    peer = connect(ScriptedPeer())
    peer.on["SendMessage"] = {"task": render_task("a", "c", "REJECTED", "Not my field")}
    ask().reaches("failed", note="rejected", failure="Not my field")

    peer.on["SendMessage"] = {"task": render_task("b", "c", "AUTH_REQUIRED", "Sign in to the CRM")}
    assert "Sign in to the CRM" in ask().reaches("needs_input", note="auth_required")["question"]


def test_a_0_3_peer_is_polled_by_id_and_gets_no_version_header(connect, ask):
    peer = connect(ScriptedPeer("0.3"))
    peer.on["message/send"] = {"kind": "task", "id": "t", "status": {"state": "submitted"}}
    peer.on["tasks/get"] = lambda params: completed([{"text": f"Did {params['id']}"}])

    ask().reaches("answered", result="Did t")

    [send] = [call for call in peer.requests if call.method == "message/send"]
    assert "A2A-Version" not in send.headers
    assert send.params["configuration"] == {"blocking": False}


def test_a_peer_that_knows_only_the_other_versions_method_still_gets_the_task(connect, ask):
    peer = connect(ScriptedPeer("1.0"))
    peer.on["SendMessage"] = RpcError(-32601, "Method not found")
    peer.on["message/send"] = completed([{"text": "Done"}])
    ask().reaches("answered", result="Done")


def test_a_peer_that_takes_only_its_own_contexts_gets_the_task_and_its_follow_ups(connect, ask):
    known, started_in = set(), []

    def send(params):
        context_id = params["message"].get("contextId")
        if context_id and context_id not in known:
            return RpcError(-32602, f"Unknown contextId {context_id}")
        started_in.append(context_id or f"own-{len(started_in)}")
        known.add(started_in[-1])
        return {"task": render_task(f"t{len(started_in)}", started_in[-1], "COMPLETED", "Done")}

    connect(ScriptedPeer()).on["SendMessage"] = send
    task = ask()
    task.reaches("answered")
    Task(task.client, task.post("follow-up", body="More").json()).reaches("answered")
    known.clear()
    Task(task.client, task.post("follow-up", body="Again").json()).reaches("answered")

    assert started_in == ["own-0", "own-0", "own-2"]


def test_any_other_complaint_about_the_send_fails_the_task_unrepeated(connect, ask):
    peer = connect(ScriptedPeer())
    peer.on["SendMessage"] = RpcError(-32602, "The model's context window is full")
    ask().reaches("failed", note="refused")
    assert [call.method for call in peer.requests].count("SendMessage") == 1
