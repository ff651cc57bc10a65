"""The stretch of a document that best shows why it matched."""

import re
from itertools import islice

from artifactbridge.core.markup import without_markup
from spaces.library.text.changes import Parts
from spaces.library.text.terms import SPACED_WORD, UNSPACED_RUN, fold

LENGTH = 200
LEAD = 50
BLOCK = 2000


def pattern_for(query: str) -> re.Pattern[str]:
    """Finds the query's words in folded text."""
    folded = fold(query)
    # The look behind comes second, so that the scan can skip ahead to the word's first letter.
    spaced = [f"{word}(?<![a-z0-9]{word})(?![a-z0-9])" for word in SPACED_WORD.findall(folded)]
    return re.compile("|".join(spaced + UNSPACED_RUN.findall(folded)) or "(?!)")


def snippet(text: str, pattern: re.Pattern[str]) -> Parts:
    start = _first_match(text, pattern)
    begin = max(0, start - LEAD)
    if begin and (space := re.search(r"\s", text[begin:start])):
        begin += space.end()
    stretch = text[begin : begin + LENGTH]
    plain = without_markup(stretch)
    if not pattern.search(fold(plain)):
        plain = " ".join(stretch.split()) if pattern.search(fold(stretch)) else plain
    return marked("…" * bool(begin) + plain + "…" * (begin + LENGTH < len(text)), pattern)


def marked(text: str, pattern: re.Pattern[str]) -> Parts:
    parts: Parts = []
    position = 0
    for start, end in _spans(text, pattern):
        if start >= position:
            parts += [(text[position:start], False), (text[start:end], True)]
            position = end
    return [part for part in [*parts, (text[position:], False)] if part[0]]


def _first_match(text: str, pattern: re.Pattern[str]) -> int:
    for offset in range(0, len(text), BLOCK):
        block = text[offset : offset + BLOCK + LENGTH]
        if pattern.search(fold(block)) and (spans := _spans(block, pattern)):
            return offset + spans[0][0]
    return 0


def _spans(text: str, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    """Where the matches are in the text as written, whose length folding may change."""
    if text.isascii():
        return [match.span() for match in islice(pattern.finditer(text.lower()), 50)]
    folds = {character: fold(character) for character in set(text)}
    origin = [n for n, character in enumerate(text) for _ in folds[character]] + [len(text)]
    return [
        (origin[match.start()], max(origin[match.end()], origin[match.end() - 1] + 1))
        for match in islice(pattern.finditer("".join(map(folds.__getitem__, text))), 50)
    ]
