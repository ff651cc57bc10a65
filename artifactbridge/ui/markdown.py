"""Markdown from anyone, as HTML that is safe to show."""

import re
import time
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING, Any

from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Text that is longer, or takes more processor time, than this is shown as it was typed.
MAX_CHARACTERS = 400_000
MAX_SECONDS = 1.5
MAX_NESTING = 40
MAX_CACHED = 20_000
# Lexers are regular expressions, and one match cannot be interrupted. So only well-worn lexers
# are used, and on modest input.
LANGUAGES = {
    *["bash", "c", "console", "cpp", "csharp", "css", "dart", "diff", "docker", "go", "graphql"],
    *["hcl", "html", "http", "ini", "java", "js", "json", "jsx", "kotlin", "lua", "make", "md"],
    *["nginx", "php", "powershell", "proto", "python", "r", "ruby", "rust", "scala", "scss"],
    *["sql", "swift", "toml", "ts", "tsx", "xml", "yaml"],
}
MAX_HIGHLIGHTED = 20_000
MAX_HIGHLIGHTED_LINE = 400

# Whatever origin it names, only the path is loaded, so it survives a change of our own address.
OWN_IMAGE = re.compile(r"(?:https?://[^/]+)?(/images/[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
FENCE_OR_END_OF_QUOTE = re.compile(
    r"^ {0,3}(`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^ {0,3}\1|\Z)|^ {0,3}>.*\n(?! {0,3}>)", re.MULTILINE
)
ATTRIBUTES = {
    "a": {"href", "title"},
    "div": {"class", "tabindex"},
    "img": {"src", "alt", "title", "loading"},
    "ol": {"start"},
    "pre": {"class", "tabindex"},
    "span": {"class"},
    "td": {"class"},
    "th": {"class"},
    "*": {"dir"},
}


class TooCostly(Exception):
    pass


def render_markdown(text: str, *, breaks: bool = False) -> SafeString:
    """`breaks` keeps single line breaks, as chat does. Show the result inside `.prose`."""
    render = _render_cached if len(text) <= MAX_CACHED else _render
    return mark_safe(render(text, breaks))


def with_chat_quotes(text: str) -> str:
    """As in chat tools, a quote ends with its last `>` line. Fenced code is left alone."""
    return FENCE_OR_END_OF_QUOTE.sub(lambda found: found[0] + "\n" * (not found[1]), text)


def _render(text: str, breaks: bool) -> str:
    import nh3

    try:
        if len(text) > MAX_CHARACTERS:
            raise TooCostly
        parser = _parser(breaks)
        seconds = MAX_SECONDS if len(text) > MAX_CACHED else MAX_SECONDS / 4
        source = with_chat_quotes(text) if breaks else text
        html = parser.render(source, {"deadline": time.thread_time() + seconds})
    except (TooCostly, RecursionError):
        return f'<pre class="as-typed" dir="auto">{escape(text)}</pre>'
    return nh3.clean(html, attributes=ATTRIBUTES, url_schemes={"http", "https", "mailto"})


_render_cached = lru_cache(maxsize=500)(_render)


@cache
def _parser(breaks: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("gfm-like", {"html": False, "breaks": breaks, "maxNesting": MAX_NESTING})
    assert parser.linkify is not None
    # Otherwise file names such as README.md become links.
    parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})
    parser.block.ruler.before("table", "budget", _check_budget)
    parser.inline.ruler.before("text", "budget", _check_budget)
    parser.core.ruler.push("finish", _finish_tokens)
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("code_block", _code_block)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


def _check_budget(state: Any, *_: object) -> bool:
    if time.thread_time() > state.env["deadline"]:
        raise TooCostly
    return False


def _finish_tokens(state: Any) -> None:
    linked = 0
    for token in state.tokens:
        # The parser silently drops what is nested deeper than its limit.
        if token.level >= MAX_NESTING - 1:
            raise TooCostly
        if token.type in {"paragraph_open", "heading_open", "list_item_open"}:
            token.attrs["dir"] = "auto"
        # The content security policy allows no style attribute.
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = style.replace("text-align:", "align-")
        linked += sum(len(str(child.attrs)) for child in token.children or () if child.attrs)
    # One long reference, used many times, multiplies the output.
    if linked > 10 * MAX_CHARACTERS:
        raise TooCostly


def _image(renderer: Any, tokens: Sequence["Token"], index: int, options: Any, env: Any) -> str:
    """A remote image would tell its host who read the text, so it becomes a link."""
    token = tokens[index]
    source = str(token.attrs["src"])
    alt = escape(renderer.renderInlineAsText(token.children, options, env))
    if own := OWN_IMAGE.fullmatch(source):
        path = own[1]
        return f'<a href="{path}"><img src="{path}" alt="{alt or "Image"}" loading="lazy"></a>'
    return f'<a href="{escape(source)}">{alt or "Image"} (external image)</a>'


def _code_block(_: Any, tokens: Sequence["Token"], index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    code = token.content
    language = token.info.strip().partition(" ")[0].lower()
    colourable = (
        bool(language)
        and len(code) <= MAX_HIGHLIGHTED
        and max(map(len, code.split("\n"))) <= MAX_HIGHLIGHTED_LINE
        and time.thread_time() < env["deadline"]
    )
    html = _highlighted(code, language, env["deadline"]) if colourable else None
    return f'<pre class="code" tabindex="0"><code>{html or escape(code)}</code></pre>'


def _highlighted(code: str, language: str, deadline: float) -> str | None:
    """None for another language, or once the time is up."""
    if language not in _languages():
        return None
    import pygments
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    tokens = []
    for token in get_lexer_by_name(language, stripnl=False).get_tokens(code):
        if time.thread_time() > deadline:
            return None
        tokens.append(token)
    return pygments.format(tokens, HtmlFormatter(nowrap=True, classprefix="t-"))


@cache
def _languages() -> frozenset[str]:
    """LANGUAGES and their other names."""
    from pygments.lexers import get_all_lexers

    lexers = (set(aliases) for _, aliases, _, _ in get_all_lexers(plugins=False))
    return frozenset().union(*(aliases for aliases in lexers if aliases & LANGUAGES))
