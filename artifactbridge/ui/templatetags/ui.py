"""Tags and filters that every template has."""

from datetime import timedelta
from functools import cache
from zlib import crc32

from django import template
from django.template import Context, TemplateDoesNotExist
from django.utils.safestring import SafeString, mark_safe
from lucide.templatetags.lucide import lucide

from artifactbridge.ui.markdown import render_markdown

register = template.Library()
HUES = 8


@register.simple_tag
@cache
def icon(name: str, size: int = 16) -> str:
    return str(lucide(name, size=size, aria_hidden="true", stroke_width=1.75, **{"class": "icon"}))


@register.simple_tag(takes_context=True)
def include_offered(context: Context, name: str) -> SafeString:
    """Includes a template that an upper floor may offer."""
    assert context.template is not None
    try:
        offered = context.template.engine.get_template(name)
    except TemplateDoesNotExist:
        return mark_safe("")
    return offered.render(context)


@register.filter
def markdown(text: str) -> SafeString:
    return render_markdown(text)


@register.filter
def chat_markdown(text: str) -> SafeString:
    return render_markdown(text, breaks=True)


@register.filter
def initials(name: str) -> str:
    letters = [word[0] for word in str(name).split() if word[0].isalnum()]
    return "".join(letters[:2]).upper() or "?"


@register.filter
def hue(name: str) -> int:
    return crc32(str(name).encode()) % HUES


@register.filter
def is_under(path: str, sections: str) -> bool:
    return any(f"{path}/".startswith(f"{section}/") for section in sections.split())


@register.filter
def duration(span: timedelta | float | None) -> str:
    """As `formatDuration` in time.js ("4 s", "2 min 5 s", "3 h 20 min"), but with "0.3 s"."""
    if span is None:
        return "–"
    exact = max(0, span.total_seconds() if isinstance(span, timedelta) else span)
    seconds = int(exact)
    if not seconds:
        return f"{exact:.1f} s"
    if seconds < 60:
        return f"{seconds} s"
    if seconds < 3600:
        return f"{seconds // 60} min {seconds % 60} s"
    if seconds < 86400:
        return f"{seconds // 3600} h {seconds % 3600 // 60} min"
    return f"{seconds // 86400} d {seconds % 86400 // 3600} h"
