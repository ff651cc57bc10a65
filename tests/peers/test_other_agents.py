import json

import httpx
import pytest

from .scripted import Drip, Endless, HalfBody, HangUp, RpcError, ScriptedPeer, Stall
from .sdk_agent import SdkAgent
from .selftest import card_of, eventually, message, outcome, post, rpc


def test_the_sdk_agent_returns_at_once_and_continues_the_same_task():
    with SdkAgent() as agent:
        assert post(agent, "GetTask", {}, headers={"Authorization": "no"}).status_code == 401
        assert rpc(agent, "GetTask", {"id": "made-up"}) == -32001
        task = {"id": rpc(agent, "SendMessage", message("Go"))["task"]["id"]}
        agent.next_turn().finish("[INPUT_REQUIRED] Which?")
        eventually(lambda: outcome(rpc(agent, "GetTask", task)) == ("INPUT_REQUIRED", "Which?"))
        rpc(agent, "SendMessage", message("That", taskId=task["id"], messageId="m2"))
        turn = agent.next_turn()
        assert (turn.text, turn.task_id) == ("That", task["id"])
        turn.finish("Done")
        eventually(lambda: outcome(rpc(agent, "GetTask", task))[0] == "COMPLETED")
        assert rpc(agent, "GetTask", task)["artifacts"][0]["parts"] == [{"text": "Done"}]

        task = {"id": rpc(agent, "SendMessage", message("Go", "c2", messageId="m3"))["task"]["id"]}
        assert outcome(rpc(agent, "CancelTask", task))[0] == "CANCELED"


def test_scripted_answers():
    with ScriptedPeer("0.3") as peer:
        peer.on["echo"] = lambda params: params
        peer.on["broken"] = lambda params: RpcError(-32603, "boom", 500)
        peer.on["slow"] = Drip("ok", interval=0)
        assert "supportedInterfaces" not in card_of(peer)
        assert rpc(peer, "echo", {"a": 1}) == {"a": 1}
        assert post(peer, "broken", {}).status_code == 500
        assert [rpc(peer, name, {}) for name in ("slow", "tasks/get", "x")] == [
            "ok",
            -32001,
            -32601,
        ]
        assert peer.requests[0][:2] == ("echo", {"a": 1})


@pytest.mark.parametrize(
    ("misbehaviour", "error"),
    [
        (HalfBody(), httpx.RemoteProtocolError),
        (HalfBody(declare_length=False), json.JSONDecodeError),
        (HangUp(), httpx.RemoteProtocolError),
        (Stall(), httpx.ReadTimeout),
    ],
)
def test_misbehaviours(misbehaviour, error):
    with ScriptedPeer() as peer:
        peer.on["SendMessage"] = misbehaviour
        with pytest.raises(error):
            rpc(peer, "SendMessage", {}, timeout=0.1 if error is httpx.ReadTimeout else 10)


def test_an_endless_reply_passes_a_megabyte():
    with ScriptedPeer(token=None) as peer:
        peer.on["SendMessage"] = Endless()
        with httpx.stream("POST", peer.url, json={"method": "SendMessage"}) as response:
            assert len(next(response.iter_bytes(2**20))) == 2**20
