import pytest

from artifactbridge.inbox.models import Item
from artifactbridge.workspaces.audiences import create_audience
from spaces.library.actions.documents import create_document
from spaces.library.actions.proposals import propose_change
from spaces.library.signals import proposal_decided


@pytest.fixture
def proposed(me, them):
    """The paths of a document and a colleague's proposal to it, and the version that they read."""
    made = me.write(content="one\ntwo\nthree", visibility="workspace")
    path = f"/documents/{made['id']}"
    proposal = them.post(f"{path}/proposals", content="one\ntwo\n3", summary="Digits")
    return path, f"/proposals/{proposal['id']}", made["version_id"]


def test_only_a_signed_in_editor_decides(proposed, me, member, colleague, outsider, signed_in):
    document, proposal, _ = proposed
    me.patch(document, only_owner_edits=True)
    for verb in ["accept", "reject"]:
        assert me.post(f"{proposal}/{verb}", 403)["error"]["code"] == "agent_decision_forbidden"
        assert me.client.post(f"{proposal}/{verb}").status_code == 302
        assert signed_in(colleague).post(f"{proposal}/{verb}").status_code == 403
        assert signed_in(outsider).post(f"{proposal}/{verb}").status_code == 404
        assert signed_in(member).get(f"{proposal}/{verb}").status_code == 405
    assert me.get(proposal)["unified_diff"].endswith("-three\n+3")
    assert Item.objects.get(resolved_at=None).member == member
    signed_in(member).post(f"{proposal}/reject", {"reason": "Spell it"})
    assert me.get(proposal)["decision_reason"] == "Spell it"
    assert signed_in(member).post(f"{proposal}/accept").status_code == 409
    assert me.get(document)["version_number"] == 1
    assert not Item.objects.filter(resolved_at=None)


def test_a_stale_proposal_merges(proposed, me, member, signed_in):
    document, proposal, base = proposed
    me.patch(document, content="1\ntwo\nthree", base_version_id=base)
    assert "accepting keeps both" in signed_in(member).get(proposal).text
    decided = []

    def note(proposal, **_):
        decided.append(proposal.status)

    proposal_decided.connect(note)
    signed_in(member).post(f"{proposal}/accept")
    assert (me.get(document)["content"], decided) == ("1\ntwo\n3", ["accepted"])


def test_a_conflict_is_shown_and_settled_never_overwritten(proposed, me, member, signed_in):
    document, proposal, base = proposed
    head = me.patch(document, content="one\ntwo\nIII", base_version_id=base)["version_id"]
    client = signed_in(member)
    assert "Settle conflicts" in client.post(f"{proposal}/accept", follow=True).text
    assert (me.get(document)["content"], me.get(proposal)["stale"]) == ("one\ntwo\nIII", True)
    settle, form = f"/library{proposal}/settle", {"base_version_id": head, "settling": "1"}
    marked = client.get(settle).context["content"]
    assert client.post(settle, form | {"content": marked}).status_code == 400
    client.post(settle, form | {"content": "one\r\ntwo\r\n3 (III)"})
    assert me.get(document)["content"] == "one\ntwo\n3 (III)"
    assert me.get(proposal)["status"] == "accepted"


def test_what_an_agent_writes_opens_to_its_room_with_tokens_masked(
    member, colleague, admin, acting_as
):
    room = create_audience(member, everyone=False, member_ids=[colleague.pk])
    token = "dlt_" + "a" * 43
    made = create_document(
        owner=member, title="T", content=token, room_audience=room, agent_name="A"
    )
    proposal = propose_change(member=colleague, document_id=made.pk, content=token, agent_name="A")
    assert token not in made.current.content + proposal.content
    assert {item.member for item in Item.objects.all()} == {member, colleague}
    assert [acting_as(reader).titles() for reader in (colleague, admin)] == [["T"], []]
    room.grants.filter(member=colleague).delete()
    acting_as(colleague).get(f"/proposals/{proposal.pk}", 404)
