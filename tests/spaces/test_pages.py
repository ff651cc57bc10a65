import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

MARKUP = '<img src=x> "R&D"'


@pytest.fixture
def pages(me):
    folder = me.post("/folders", name=MARKUP)["id"]
    made = me.write(MARKUP, f"---\ndescription: {MARKUP}\n---\n{MARKUP}", folder_id=folder)
    document = f"/documents/{made['id']}"
    me.patch(document, content=f"new {MARKUP}", summary=MARKUP, base_version_id=made["version_id"])
    proposal = me.post(f"{document}/proposals", content=MARKUP, summary=MARKUP)["id"]
    skill = me.post("/skills", document_id=made["id"], slug="s")["id"]
    listed = {"document_ids": [made["id"]], "folder_ids": [folder], "skill_slugs": ["s"]}
    space = me.post("/spaces", name=MARKUP, description=MARKUP, **listed)["id"]
    ends = [
        "",
        "/edit",
        "/versions",
        "/versions/2",
        "/versions/1?view=since",
        "/versions/1?view=text",
    ]
    return [
        *(document + end for end in ends),
        f"/library/folders/{folder}",
        f"/documents/new?folder_id={folder}",
        f"/proposals/{proposal}",
        f"/proposals/{proposal}?view=text",
        f"/library/proposals/{proposal}/settle",
        f"/spaces/{space}",
        f"/skills/{skill}",
        f"/skills/new?document_id={made['id']}",
    ]


def test_pages_show_text_as_text_and_only_to_its_readers(pages, member, admin, signed_in):
    lists = ["/library", "/library?q=img", "/proposals", "/spaces", "/skills", "/skills/choices"]
    mine, theirs = signed_in(member), signed_in(admin)
    for path in pages + lists:
        shown, hidden = mine.get(path), theirs.get(path)
        assert (shown.status_code, hidden.status_code) == (200, 200 if path in lists else 404), path
        assert "&lt;img src=x&gt;" in shown.text, path
        assert "<img src=x" not in shown.text, path
        assert "&amp;lt;" not in shown.text, path
        assert "src=x" not in hidden.text, path


def test_lists_cost_the_same_queries_as_they_grow(me, member, signed_in):
    client = signed_in(member)
    space = f"/spaces/{me.post('/spaces', name='S')['id']}"

    def counts(names):
        for name in names:
            made = me.write(folder_id=me.post("/folders", name=name)["id"])["id"]
            me.post(f"/documents/{made}/proposals", content="new")
            me.post("/skills", document_id=made, slug=name)
            me.patch(space, add={"document_ids": [made], "skill_slugs": [name]})
        for path in ["/library", "/library?q=plan", "/proposals", "/skills", space]:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200
            yield len(queries)

    assert list(counts("a")) == list(counts("bcd"))


def test_a_spaces_choices_are_found_whatever_the_case_of_any_letter(me, member, signed_in):
    me.post("/folders", name="Études")
    space = me.post("/spaces", name="Research")["id"]
    assert "Études" in signed_in(member).get(f"/spaces/{space}/choices?q=étu").text
