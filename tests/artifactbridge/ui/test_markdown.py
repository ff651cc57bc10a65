from uuid import uuid4

import pytest
from django.conf import settings

from artifactbridge.ui.markdown import MAX_CHARACTERS, render_markdown


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
        "[a](JaVaScRiPt&#58;alert(1))",
        "![a](data:image/png;base64,AAAA)",
        "```<script>\n<script>\n```",
        "```html\n<script>alert(1)</script>\n```",
    ],
)
def test_markup_and_script_links_stay_text(text):
    html = render_markdown(text)
    assert not any(part in html for part in ("<script", "<img", "href="))


def test_only_our_own_images_load():
    path = f"/images/{uuid4()}"
    for source in (path, settings.PUBLIC_URL + path, f"https://old.example.com{path}"):
        assert f'<img src="{path}" alt="Chart"' in render_markdown(f"![Chart]({source})")
    for source in ("https://example.com/a.png", f"//example.com{path}", f"{path}/../../x"):
        assert "<img" not in render_markdown(f"![Chart]({source})")


def test_tables_and_code_need_no_inline_style():
    html = render_markdown("| a |\n|--:|\n| 1 |\n\n```python\nimport this\n```")
    assert '<td class="align-right">1</td>' in html
    assert '<span class="t-kn">import</span>' in html
    assert "style=" not in html


def test_addresses_become_links_but_file_names_do_not():
    html = render_markdown("See README.md and https://example.com/a.")
    assert html.count("<a ") == 1
    assert 'href="https://example.com/a"' in html


def test_chat_keeps_line_breaks():
    assert "<br>" in render_markdown("a\nb", breaks=True)
    assert "<br>" not in render_markdown("a\nb")


@pytest.mark.parametrize(
    "text",
    [
        "<b>" * MAX_CHARACTERS,
        f"[a]: https://example.com/{'x' * 20_000}\n\n" + "[a] " * 2000,
        ">" * 5000,
        "![" * 20_000,
    ],
    ids=["long", "references", "quotes", "brackets"],
)
def test_costly_text_is_kept_whole(text, monkeypatch):
    monkeypatch.setattr("artifactbridge.ui.markdown.MAX_SECONDS", 0.2)
    html = render_markdown(f"{text} the end")
    assert "the end" in html
    assert len(html) < 5 * len(text) + 100


def test_a_chat_quote_ends_with_its_last_marked_line():
    assert "Mine" in render_markdown("> Theirs\nMine", breaks=True).partition("</blockquote>")[2]
    assert "&gt; ls\nfile" in render_markdown("```\n> ls\nfile\n```", breaks=True)


def test_code_that_is_slow_to_colour_or_in_a_rare_language_is_shown_plain(monkeypatch):
    monkeypatch.setattr("artifactbridge.ui.markdown.MAX_SECONDS", 0.2)
    for language, code in ("js", "/*\n" * 6000), ("cobol", "MOVE A TO B.\n"):
        assert f"<code>{code}</code>" in render_markdown(f"```{language}\n{code}```")
