from uuid import uuid4

import pytest
from django.utils import timezone

from artifactbridge.inbox import actions, webhooks
from artifactbridge.inbox.models import Item, Kind
from artifactbridge.workspaces.audiences import change_audience


@pytest.fixture
def inbox_of(api):
    return lambda member: api(member).get("/api/v1/inbox").json()["results"]


def test_the_hot_path_costs_few_queries(member, audience, notify, django_assert_num_queries):
    with django_assert_num_queries(2):
        notify()
    with django_assert_num_queries(1):
        actions.resolve("task:1")
    with django_assert_num_queries(1):
        actions.erase(uuid4())
    with django_assert_num_queries(1):
        webhooks.emit(
            workspace_id=member.workspace_id, type="task.answered", data={}, audience=audience
        )


def test_an_item_shows_only_while_its_member_is_in_the_audience(
    member, colleague, admin, audience, notify, inbox_of, signed_in
):
    notify(member_ids=[member.pk, colleague.pk, admin.pk])
    [item] = inbox_of(colleague)
    change_audience(audience, member_ids=[member.pk])

    assert [len(inbox_of(person)) for person in (member, colleague, admin)] == [1, 0, 0]
    for person in (member, colleague):
        assert signed_in(person).get(f"/inbox/{item['id']}").status_code == 404
    assert "Hermes asks" not in signed_in(colleague).get("/inbox").text


def test_an_excerpt_shows_words_and_not_markdown(member, notify, inbox_of):
    notify(body="## Risks\n\n| a | **b** |\n|---|---|\n\nSee [the plan](/plan) [draft]")
    assert inbox_of(member)[0]["body"] == "Risks a b See the plan [draft]"


def test_resolving_clears_a_kind_a_member_or_everyone(member, colleague, notify, inbox_of):
    def kinds():
        return [sorted(item["kind"] for item in inbox_of(person)) for person in (member, colleague)]

    notify()
    notify(kind="lost")
    notify(kind="result", subject="task:2")
    actions.resolve("task:1", kind="lost")
    assert kinds() == [["question", "result"], ["question", "result"]]
    actions.resolve("task:2", member=member)
    actions.resolve("task:1")
    assert kinds() == [[], ["result"]]


@pytest.mark.parametrize("kind", Kind.values)
def test_opening_clears_news_but_not_what_asks_for_action(
    member, notify, signed_in, inbox_of, kind
):
    notify(kind=kind)
    browser = signed_in(member)
    assert '<span class="count">1</span>' in browser.get("/inbox").text
    assert browser.get(f"/inbox/{inbox_of(member)[0]['id']}").url == "/rooms/1"
    assert bool(inbox_of(member)) == (kind in {"question", "proposal", "lost"})


def test_marking_all_as_done_spares_what_came_later(member, colleague, notify, signed_in, inbox_of):
    notify()
    seen = timezone.now()
    notify(title="Later")
    browser = signed_in(member)
    assert browser.post("/inbox/done", {"until": "soon"}).status_code == 400
    browser.post("/inbox/done", {"until": seen.isoformat()})

    assert [item["title"] for item in inbox_of(member)] == ["Later"]
    assert len(inbox_of(colleague)) == 2
    assert "Hermes asks" in browser.get("/inbox?done=1").text


def test_an_excerpt_is_short_masked_and_erasable(notify):
    source = uuid4()
    notify(body=f"{'word ' * 75}dlt_{'a' * 43} {'more ' * 100}", source_id=source)
    assert {(len(item.body), "aaaa" in item.body) for item in Item.objects.all()} == {(400, False)}
    actions.erase(source)
    assert {item.body for item in Item.objects.all()} == {""}


def test_the_page_is_flat_and_text_stays_text(
    member, notify, signed_in, django_assert_max_num_queries
):
    for _ in range(101):
        notify(member_ids=[member.pk], title="<i>title", body="<i>body")
    browser = signed_in(member)
    with django_assert_max_num_queries(10):
        page = browser.get("/inbox").text
    assert ("99+" in page, "<i>" in page, page.count("&lt;i&gt;title")) == (True, False, 50)
