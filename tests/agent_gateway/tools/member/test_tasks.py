import pytest

from delegations.executors.models import Agent, Executor
from delegations.lifecycle.models import Delegation
from rooms.actions import create_room
from spaces.catalog.actions import create_space


@pytest.fixture
def delegate(mine, room, make_agent):
    agent = make_agent()

    def start(by=mine.call, **arguments):
        needed = {"room_id": room.pk, "gateway_service_id": agent.pk, "task": "Sum up"}
        return by("delegate_to_gateway_service", **needed | arguments)

    return start


def test_discovery_ranks_by_words_and_recommends_only_an_available_agent(mine, make_agent):
    make_agent("Secret translator", everyone=False)
    make_agent("Accountant")
    linguist, down = make_agent("Linguist"), make_agent("Reviewer")
    connection = linguist.executor.connection
    connection.card = {"skills": [{"name": "Translation", "description": "Into French"}]}
    connection.save()
    Executor.objects.filter(pk=down.executor_id).update(trouble="unreachable")

    def found(query):
        reply = mine.call("discover_gateway_services", query=query)
        names = [service["name"] for service in reply["services"]]
        return reply["matching"]["status"], reply["recommendedServiceId"], names

    by_name = ["Accountant", "Linguist", "Reviewer"]
    assert found(None) == ("not_requested", None, by_name)
    assert found("bake the bread") == ("no_match", None, by_name)
    assert found("Who can translate this?") == (
        "matched",
        str(linguist.pk),
        ["Linguist", "Accountant", "Reviewer"],
    )
    assert found("reviews")[:2] == ("unavailable", None)
    Agent.objects.filter(pk=linguist.pk).update(is_paused=True)
    assert found("french")[:2] == ("unavailable", None)


def test_a_task_carries_its_grants_and_is_marked_as_the_agents(delegate, member, make_document):
    space, read, written = create_space(owner=member, name="Kit"), make_document(), make_document()
    shown = delegate(space_id=space.pk, document_ids=[read.pk], writable_document_ids=[written.pk])
    task = Delegation.objects.get(pk=shown["id"])
    assert (task.space_id, task.writable_document_ids) == (space.pk, [str(written.pk)])
    assert task.document_ids == [str(read.pk), str(written.pk)]
    assert (task.request.author_kind, task.sender_id) == ("personal_agent", member.pk)
    assert task.origin_id == member.api_tokens.get().pk


def test_blank_arguments_are_left_out_but_a_misspelt_one_is_refused(delegate, mine):
    assert "`space`" in delegate(mine.refused, space="x")["message"]
    assert "room_id" in delegate(mine.refused, room_id="")["message"]
    assert not Delegation.objects.exists()
    assert delegate(space_id="", document_ids=None, actor_participant_id="p")["state"] == "queued"


def test_a_retry_with_its_key_starts_no_second_task(delegate, mine):
    first, again = delegate(idempotency_key="k"), delegate(idempotency_key="k")
    assert (first["replayed"], again["replayed"], again["id"]) == (False, True, first["id"])
    other = delegate(mine.refused, idempotency_key="k", task="Another")
    assert (other["error"], Delegation.objects.count()) == ("idempotency_key_reused", 1)


def test_a_looping_agent_meets_its_tokens_limit(delegate, mine, settings):
    settings.TASKS_PER_TOKEN_HOUR = 1
    delegate()
    assert delegate(mine.refused)["error"] == "task_limit_reached"


def test_only_those_in_control_cancel_or_reconcile(delegate, mine, agent_of, colleague):
    task = {"delegation_id": delegate()["id"]}
    for name in ["cancel_gateway_delegation", "reconcile_gateway_delegation"]:
        assert agent_of(colleague).refused(name, **task)["error"] == "forbidden"
    assert mine.call("reconcile_gateway_delegation", **task)["state"] == "queued"
    assert mine.call("cancel_gateway_delegation", **task)["state"] == "canceled"


def test_a_private_rooms_task_is_hidden_and_an_admin_sees_only_its_outline(
    delegate, member, agent_of, colleague, admin, outsider
):
    private = create_room(member=member, title="Private", private=True)
    task = {"delegation_id": delegate(room_id=private.pk)["id"]}
    for other in map(agent_of, [colleague, outsider]):
        assert other.refused("get_gateway_delegation", **task)["error"] == "not_found"
        assert other.call("list_gateway_delegations")["delegations"] == []
    outline = agent_of(admin).call("get_gateway_delegation", **task)
    assert outline.keys() == {"id", "state", "label", "sender", "created_at"}
    assert agent_of(admin).refused("wait_for_gateway_delegation", **task)["error"] == "not_found"


def test_the_list_filters(delegate, mine, agent_of, colleague):
    mine.call("cancel_gateway_delegation", delegation_id=delegate(task="Dropped")["id"])
    delegate(task="Mine")
    delegate(agent_of(colleague).call, task="Theirs")

    def listed(**filters):
        return [t["task"] for t in mine.call("list_gateway_delegations", **filters)["delegations"]]

    assert listed() == ["Theirs", "Mine", "Dropped"]
    assert (listed(state="open", mine=True), listed(state="canceled")) == (["Mine"], ["Dropped"])


def test_a_question_an_answer_and_a_follow_up(remote, hermes, room):
    sent = remote.call("send_agent_task", room_id=room.pk, agent_id=hermes.agent_id, task="Plan it")
    task = {"delegation_id": sent["id"]}
    hermes.next_turn().finish("[INPUT_REQUIRED] Which quarter?")
    assert remote.call("wait_for_gateway_delegation", **task)["question"] == "Which quarter?"

    remote.call("answer_gateway_delegation", **task, body="The third")
    resumed = hermes.next_turn()
    assert "The third" in resumed.text
    assert remote.call("wait_for_gateway_delegation", **task, timeout_seconds=0.1)["timed_out"]
    resumed.finish("Planned")
    assert remote.call("wait_for_gateway_delegation", **task)["result"] == "Planned"

    assert (
        remote.call("follow_up_gateway_delegation", **task, task="Shorter")["follows_id"]
        == sent["id"]
    )
    assert "Shorter" in hermes.next_turn().text
