"""Markdown as plain words, for excerpts."""

import re

MARKUP = re.compile(
    r"(?m)^ {0,3}(?:#{1,6}|>|[-*+]) +|^[-|: ]{3,}$|\*\*|`+|\|"
    r"|!?\[(?=[^\[\]]*\]\()|\]\([^()\s]*\)"
)


def without_markup(markdown: str) -> str:
    """On one line. It is rough, since it also takes a stretch cut out of a longer text."""
    return " ".join(MARKUP.sub("", markdown).split())
