import pytest

from spaces.library import search
from spaces.library.actions.documents import create_document
from spaces.library.models import Document

SEARCH = "/documents/search"


@pytest.mark.parametrize(
    ("text", "query", "matches"),
    [
        ("Le Café de Zoë", "cafe ZOE", True),
        ("cafe", "cafe\u0301", True),
        ("Straße in Łódź", "STRASSE lodz", True),
        ("red fox", "red dog", False),
        ("red fox", "red OR dog", False),
        ("red and not near fox", '"red AND (NOT) near: -fox* & | !', True),
        ("a follow-up's_due", "follow-up's due", True),
        ("red fox", "%_'\\", False),
        ("category", "cat", False),
        ("明日は東京都で会議です", "東京都", True),
        ("東京と京都", "東京都", False),
        ("我们的产品API文档", "产 api 文档", True),
        ("ｶﾞｲﾄﾞを読む", "ガイド", True),
        ("회의록을 작성", "회의록", True),
        ("हिन्दी भाषा", "भाषा", True),
        ("Привет мир", "ПРИВЕТ", True),
    ],
)
def test_what_matches(me, text, query, matches):
    me.write("Title", text)
    assert me.titles(SEARCH, q=query) == ["Title"] * matches


def test_html_is_searched_by_what_a_reader_sees(me):
    me.write(content="<style>red{}</style><p class=blue>gr<b>ee</b>n&nbsp;t&eacute;", format="html")
    found = [bool(me.titles(SEARCH, q=word)) for word in ["red", "blue", "green te"]]
    assert found == [False, False, True]


def test_better_matches_come_first_with_a_snippet(me):
    me.write("Budget", "")
    me.write("Budget notes", "")
    me.write("Heading", "## Budget\ntext")
    me.write("Passing", "filler " * 900 + "the **Büdget** is due " + "filler " * 90)
    results = me.get(SEARCH, q="budget")["results"]
    assert [row["title"] for row in results] == ["Budget", "Budget notes", "Heading", "Passing"]
    assert "the Büdget is due" in results[-1]["snippet"]
    assert len(results[-1]["snippet"]) <= 202


def test_an_edit_replaces_what_is_found(me):
    made = me.write(content="old")
    me.patch(f"/documents/{made['id']}", content="new", base_version_id=made["version_id"])
    assert (me.titles(SEARCH, q="old"), me.titles(SEARCH, q="new")) == ([], ["Plan"])


def test_access_comes_before_the_limit(member, colleague, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr("artifactbridge.core.fulltext.LATEST_ENTRIES", 4)
    mine = []
    for n in range(12):
        document = create_document(owner=colleague if n % 3 else member, title="T", content="word")
        mine += [document] * (document.owner == member)
    for limit in (1, 3, 50):
        with django_assert_num_queries(2):
            hits = search.search(Document.objects.visible_to(member), "word", limit)
        assert [hit.document for hit in hits] == mine[::-1][:limit]
