"""The demo agent's stand-ins for a model: counting, quoting and replacing words."""

import re
from collections import Counter
from collections.abc import Sequence
from io import BytesIO

from django.utils.text import Truncator, get_text_list

from agent_gateway.mcp.tools import Json

# How a skill tells the demo agent to change a wording.
RULE = re.compile(r'Write "([^"\n]+)", not "([^"\n]+)"')
OWN_RULES = 'Write "to", not "in order to". Write "use", not "utilize".'


def plain(text: str) -> str:
    """Someone else's words, as Markdown that shows them unchanged."""
    return re.sub(r"([\\`*_\[\]<>#|~&])", r"\\\1", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def keywords(text: str) -> set[str]:
    return set(re.findall(r"\w{5,}", text.casefold()))


def excerpt(markdown: str) -> str:
    """Its first sentence."""
    line = markdown.strip().partition("\n")[0].strip("#>*- ")[:1000]
    return plain(Truncator(re.split(r"(?<=[.!?])\s", line)[0]).chars(160))


def summary(title: str, messages: Sequence[Json]) -> str:
    if not messages:
        return f"The Room **{plain(title)}** has no messages left to sum up."
    authors = Counter(plain(message["author"]["name"]) for message in messages)
    names = get_text_list([name for name, _ in authors.most_common(5)], "and")
    return (
        f"I read {counted(len(messages), 'message')} from {names} in the Room "
        f"**{plain(title)}**. The first sets its subject: “{excerpt(messages[0]['body'])}”"
    )


def notes(title: str, messages: Sequence[Json]) -> str:
    lines = [f"- **{plain(m['author']['name'])}**: {excerpt(m['body'])}" for m in messages]
    return "\n".join([summary(title, messages), "", "## What was said", "", *lines, ""])


def restyled(text: str, skill_texts: Sequence[str]) -> tuple[str, list[str]]:
    """The text with the skills' rules applied, and what changed."""
    changes = []
    for better, worse in RULE.findall("\n".join([*skill_texts, OWN_RULES])):
        pieces = re.split(rf"\b{re.escape(worse)}\b", text)
        if len(pieces) > 1:
            text = better.join(pieces)
            changes.append(f"“{worse}” becomes “{better}”")
    return text, changes


def bar_chart(bars: Sequence[tuple[str, int]]) -> bytes:
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (560, 32 + 44 * len(bars)), "white")
    draw = ImageDraw.Draw(image)
    for row, (label, value) in enumerate(bars):
        middle, end = 38 + 44 * row, 170 + 330 * value // bars[0][1]
        draw.text((156, middle), label[:16], "#1f2430", anchor="rm", font_size=16)
        draw.rounded_rectangle((168, middle - 14, end, middle + 14), 4, "#4f5bd5")
        draw.text((end + 10, middle), str(value), "#1f2430", anchor="lm", font_size=16)
    png = BytesIO()
    image.save(png, "PNG")
    return png.getvalue()
