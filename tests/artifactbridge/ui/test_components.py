from django.template import engines
from django_cotton.compiler_regex import CottonCompiler

MARKUP = '"><img src=x onerror=alert(1)>'
EVERY_COMPONENT = """
<c-layout.settings :title="text">
  <c-slot name="actions"><c-button icon="plus" href="/x">New</c-button></c-slot>
  <c-section :title="text" :hint="text"><c-form action="/x" :confirm="text">
    <c-field :label="text" name="a" :value="text" /><c-field type="textarea" :value="text" />
    <c-check name="b" :hint="text">B</c-check><c-audience :members="people" />
  </c-form></c-section>
  <c-list><c-item href="/x" :title="text" icon="file"><c-time :at="at" /></c-item></c-list>
  <c-table :label="text"><tr><td><c-badge>1</c-badge></td></tr></c-table>
  <c-empty :title="text" /><c-notice>Note</c-notice><c-avatar :name="text" />
  <c-dialog id="d" :title="text"><c-secret :label="text" :value="text" /></c-dialog>
  <c-menu><c-action url="/x" :confirm="text">Go</c-action><c-copy :text="text" /></c-menu>
  <c-tabs><c-tab href="/x" current>One</c-tab></c-tabs><c-pager next="/x" previous="/y" />
</c-layout.settings>
"""


def test_components_keep_text_as_text(rf, admin):
    request = rf.get("/settings/members")
    vars(request).update(user=admin.user, member=admin, memberships=[admin])
    template = engines["django"].from_string(CottonCompiler().process(EVERY_COMPONENT))
    html = template.render({"text": MARKUP, "people": [admin], "at": admin.created_at}, request)
    assert "<img src=x" not in html
    assert html.count("&lt;img src=x") >= 15
    assert 'href="/settings/members" aria-current="page"' in html


def test_the_rail_marks_the_library_on_its_other_pages(signed_in, member):
    browser, mark = signed_in(member), 'href="/library" aria-current="page" data-shortcut'
    marked = [mark in browser.get(path).text for path in ("/skills", "/documents/new", "/spaces")]
    assert marked == [True, True, False]


def test_a_missing_page_is_a_real_page(client, db):
    response = client.get("/no-such-page")
    assert response.status_code == 404
    assert "Nothing here" in response.text
