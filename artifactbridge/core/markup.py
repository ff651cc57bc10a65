"""Markdown to plain words, and any text to Markdown."""

import re

MARKUP = re.compile(
    r"(?m)^ {0,3}(?:#{1,6}|>|[-*+]) +|^[-|: ]{3,}$|\*\*|`+|\|"
    r"|!?\[(?=[^\[\]]*\]\()|\]\([^()\s]*\)"
)


def without_markup(markdown: str) -> str:
    """On one line. It is rough, since it also takes a stretch cut out of a longer text."""
    return " ".join(MARKUP.sub("", markdown).split())


def fence_for(text: str) -> str:
    """A code fence that nothing in the text can end."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])


def code_block(text: str, language: str = "") -> str:
    fence = fence_for(text)
    return f"{fence}{language}\n{text}\n{fence}"
