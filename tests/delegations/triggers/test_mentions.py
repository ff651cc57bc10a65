import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artifactbridge.inbox.models import Item
from delegations.executors.names import fold
from delegations.triggers.mentions import mentioned
from rooms import actions as rooms

NAMES = ["Hermes", "Hermes Pro", "Révision", "研究", "code_bot", "QA-2", "Straße"]
KEYS = {fold(name): name for name in NAMES}


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("@Hermes do it", ["Hermes"]),
        ("@HERMES, then @hermes again", ["Hermes"]),
        ("(@Hermes) and @QA-2: go", ["Hermes", "QA-2"]),
        ("Thanks.@Hermes's turn. Ask @code_bot.", ["Hermes", "code_bot"]),
        ("**@Hermes** or _@QA-2_", ["Hermes", "QA-2"]),
        ("@Hermes Pro review", ["Hermes Pro"]),
        ("@hermes\u00a0 pro review", ["Hermes Pro"]),
        ("@Hermes Proofread this", ["Hermes"]),
        ("@Hermes\nPro tip", ["Hermes"]),
        ("@RÉVISION", ["Révision"]),
        ("@Re\u0301vision", ["Révision"]),
        ("@revision @STRASSE", ["Révision", "Straße"]),
        ("请@研究总结一下，＠Hermes也看看", ["研究", "Hermes"]),
        ("- @Hermes\n\n# @QA-2", ["Hermes", "QA-2"]),
        ("> @QA-2 said so\n@Hermes check", ["Hermes"]),
        ("@Hermesx @Hermes-2 @Hermes_old @ Hermes", []),
        ("`@Hermes` and ``a ` @Hermes``", []),
        ("```\n@Hermes\n```\n\n    @Hermes", []),
        ("> @Hermes\n> > @Hermes", []),
        ("ops@hermes.com josé@hermes.example 用户@hermes.com a.b+c@hermes.io", []),
        ("https://example.com/@hermes [x](/@hermes)", []),
        (r"\@Hermes", []),
    ],
)
def test_mentions(body, names):
    assert [KEYS[key] for key in mentioned(body, KEYS)] == names


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([*NAMES, *"@`>*\\[]( \n"]) | st.text(max_size=3)).map("".join))
def test_any_text_parses_and_a_mention_on_the_first_line_always_counts(noise):
    assert set(mentioned(noise, KEYS)) <= set(KEYS)
    assert mentioned(f"@Hermes, go\n\n{noise}", KEYS)[0] == "hermes"


def post(client, room, body, **headers):
    return client.post(f"/api/v1/rooms/{room.pk}/messages", {"body": body}, **headers)


def test_each_agent_in_a_message_gets_one_task(api, member, room, make_agent):
    make_agent("Hermes"), make_agent("Research Bot"), make_agent("Hidden", everyone=False)
    posted = post(api(member), room, "@research bot and @Hermes, @hermes, @Hidden").json()
    assert [task["agent"]["name"] for task in posted["delegations"]] == ["Research Bot", "Hermes"]


def test_in_a_private_room_only_the_owner_delegates_unless_they_allow_it(
    api, member, colleague, make_agent
):
    make_agent()
    room = rooms.create_room(member=member, title="Ours", private=True, member_ids=[colleague.pk])
    refused = post(api(colleague), room, "@Hermes go")
    assert (refused.status_code, refused.json()["error"]["code"]) == (403, "delegation_not_allowed")
    assert room.events.count() == 0

    api(member).patch(f"/api/v1/rooms/{room.pk}", {"members_may_delegate": True})
    assert len(post(api(colleague), room, "@Hermes go").json()["delegations"]) == 1


def test_a_retry_with_the_same_key_starts_nothing_more(api, member, room, make_agent):
    make_agent()
    client, key = api(member), {"HTTP_IDEMPOTENCY_KEY": "k"}
    first, again = post(client, room, "@Hermes go", **key), post(client, room, "@Hermes go", **key)
    assert (again.status_code, again.json()) == (201, first.json())
    assert room.delegations.count() == 1
    assert post(client, room, "@Hermes stop", **key).status_code == 409


@pytest.mark.parametrize("limit", ["TASKS_PER_MEMBER_HOUR", "TASKS_PER_TOKEN_HOUR"])
def test_a_loop_stops_at_the_hourly_limit(api, member, room, make_agent, settings, limit):
    make_agent()
    setattr(settings, limit, 2)
    client = api(member)
    assert [post(client, room, "@Hermes go").status_code for _ in range(3)] == [201, 201, 429]
    assert room.events.filter(type="message").count() == 2


def test_mentioning_a_person_tells_only_those_who_can_open_the_room(api, member, colleague, admin):
    room = rooms.create_room(member=member, title="Ours", private=True, member_ids=[colleague.pk])
    post(api(member), room, "@colleague @Admin @Member look")
    assert list(Item.objects.values_list("member", "kind")) == [(colleague.pk, "mention")]
