import ssl
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import trustme

from .hermes import Hermes
from .proxy import Proxy
from .sdk_agent import SdkAgent
from .selftest import DLT, Recorder, card_of, mcp_answer, message, outcome, post, rpc


def send(hermes, text="Go", context_id="c1"):
    return rpc(hermes, "SendMessage", message(text, context_id))["task"]


def send_and_hang_up(hermes):
    with pytest.raises(httpx.ReadTimeout):
        post(hermes, "SendMessage", message("Go"), timeout=httpx.Timeout(10, read=0.05))
    return hermes.next_turn()


def test_a_send_blocks_and_its_result_outlives_the_client_but_not_a_restart():
    with Hermes() as hermes:
        turn = send_and_hang_up(hermes)
        [task] = rpc(hermes, "ListTasks", {"contextId": "c1"})["tasks"]
        assert outcome(task) == ("WORKING", "")
        turn.finish("Done")
        first, second = (rpc(hermes, "GetTask", {"id": task["id"]}) for _ in range(2))
        assert outcome(first) == ("COMPLETED", "Done")
        assert first["artifacts"] != second["artifacts"]
        hermes.restart()
        assert rpc(hermes, "GetTask", {"id": task["id"]}) == -32001
        assert hermes.turns == [turn]


def test_the_late_reply_of_a_canceled_turn_completes_the_next_task():
    with Hermes() as hermes:
        old = send_and_hang_up(hermes)
        assert outcome(rpc(hermes, "CancelTask", {"id": old.task_id})) == ("CANCELED", "")
        assert rpc(hermes, "CancelTask", {"id": old.task_id}) == -32002
        new = send_and_hang_up(hermes)
        old.finish("Late")
        assert outcome(rpc(hermes, "GetTask", {"id": new.task_id})) == ("COMPLETED", "Late")


def test_questions_the_turn_cap_the_sweep_and_eviction():
    with Hermes(lambda turn: " [input_required] Which?", max_turns=2, keep_tasks=2) as hermes:
        first, second, third = send(hermes), send(hermes), send(hermes)
        assert outcome(first) == outcome(second) == ("INPUT_REQUIRED", "Which?")
        assert outcome(third)[1].startswith("Anti-loop protection")
        assert outcome(rpc(hermes, "GetTask", {"id": third["id"]})) == ("REJECTED", "")
        hermes.sweep()
        assert outcome(rpc(hermes, "GetTask", {"id": second["id"]}))[0] == "FAILED"
        assert rpc(hermes, "GetTask", {"id": first["id"]}) == -32001


def test_failures():
    with Hermes(reply_timeout=0.01) as hermes:
        assert outcome(send(hermes)) == ("FAILED", "[agent did not reply in time]")
    assert hermes.turns[0].done.wait(10)
    with Hermes(lambda turn: 1 / 0) as hermes:
        assert outcome(send(hermes)) == ("FAILED", "[agent processing failed]")


def test_checks_come_in_order_and_polls_count_against_the_rate_limit():
    with Hermes(rate_limit=1) as hermes:
        assert rpc(hermes, "GetTask", {}, headers={"Authorization": "Bearer no"}) == -32050
        assert rpc(hermes, "GetTask", {}, headers={"A2A-Version": "0.3"}) == -32602
        assert post(hermes, "SendMessage", message("x" * 2**20)).status_code == 413
        assert rpc(hermes, "GetTask", {"id": "made-up"}) == -32001
        assert post(hermes, "SendMessage", message("Go")).status_code == 429
        assert (hermes.rate_limited, hermes.turns) == (1, [])


def test_text_is_filtered_both_ways():
    with Hermes(lambda turn: f"a@example.com ![x](https://example.com/x.png) {DLT}") as hermes:
        assert outcome(send(hermes, f"<tool\n{DLT} > left"))[1] == f"[redacted-email]  {DLT}"
        assert hermes.turns[0].text.endswith("\n[filtered] left")
        assert hermes.turns[0].token is None


def test_streams():
    with Hermes(lambda turn: "Done") as hermes:
        sent = post(hermes, "SendStreamingMessage", message("Go")).text
        replayed = post(hermes, "SubscribeToTask", {"id": hermes.tasks[0].id}).text
    assert (sent.count("data: "), replayed.count("data: ")) == (4, 2)
    assert sent.count('"Done"') == replayed.count('"Done"') == 1


@pytest.mark.parametrize("kind", [Hermes, SdkAgent])
def test_tools_over_https_and_a_stop(kind):
    authority = trustme.CA()
    serving, trust = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    authority.configure_trust(trust)
    with Recorder(mcp_answer) as tools, kind(ssl_context=serving) as agent:
        agent.tools_url, agent.credential = tools.url, "agw_x"
        with ThreadPoolExecutor() as pool:
            blocking = message(DLT) | {"configuration": {}}
            sending = pool.submit(post, agent, "SendMessage", blocking, verify=trust)
            turn = agent.next_turn()
            assert turn.call("read_brief") == {"ok": True}
            agent.stop()
            assert isinstance(sending.exception(), httpx.TransportError)
        assert turn.done.wait(10)
        with pytest.raises(httpx.ConnectError):
            card_of(agent, trust)
        agent.start()
        assert card_of(agent, trust)["supportedInterfaces"][0]["url"] == f"{agent.url}/"


def test_behind_a_proxy():
    with Hermes() as hermes, Proxy(hermes) as proxy, ThreadPoolExecutor() as pool:
        assert card_of(proxy)["url"] == f"{proxy.url}/"
        proxy.refuse()
        assert post(proxy, "SendMessage", message("Go")).status_code == 502
        assert hermes.requests == []

        proxy.time_out(methods=["SendMessage"])
        assert post(proxy, "SendMessage", message("Go")).status_code == 504
        hermes.next_turn().finish("Done")
        assert rpc(proxy, "ListTasks", {})["totalSize"] == 1

        proxy.forward()
        sending = pool.submit(send, proxy)
        turn = hermes.next_turn()
        proxy.cut()
        assert isinstance(sending.exception(), httpx.ReadError)
        turn.finish("Kept")
        assert outcome(rpc(proxy, "GetTask", {"id": turn.task_id})) == ("COMPLETED", "Kept")
