"""Turns documents and queries into the terms that both full-text indexes hold.

A word is indexed once for each tier that it reaches, so the best matches are found by asking for
a tier, without scoring every match.
"""

import hashlib
import html
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

MAX_TEXT = 200_000
MAX_WORD = 80
# PostgreSQL's limit for one row's terms is a megabyte.
MAX_BYTES = 900_000
TITLE, PROMINENT, ANYWHERE = "t_", "p_", ""

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\U00020000-\U000323af"
)
UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
# Indic vowel signs are part of a word, though not letters.
SPACED_WORD = re.compile(f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad\u200c\u200d\ufe00-\ufe0f]")
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
HEADING = re.compile(r"^#{1,6} (.*)", re.MULTILINE)
# Every branch also ends at the end of the text, which keeps the scan linear.
INVISIBLE = re.compile(r"(?is)<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)")
INLINE_TAG = re.compile(r"(?i)</?(?:b|i|u|em|strong|mark|sub|sup|wbr)>")
TAG = re.compile(r"<[a-zA-Z/!?][^>]*>?")


class Analysis(NamedTuple):
    text: str
    unspaced: str
    terms: list[str]


def fold(text: str) -> str:
    """Without case or accents. Full-width letters and ligatures become plain ones."""
    if text.isascii():
        return text.lower()
    bare = ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return unicodedata.normalize("NFC", bare).translate(PLAIN_LETTERS)


def words(folded: str, *, asking: bool = False) -> list[str]:
    """Unspaced text gives its pairs of characters, and single ones where a query may need them."""
    found = [word[:MAX_WORD] for word in SPACED_WORD.findall(folded)]
    for run in UNSPACED_RUN.findall(folded):
        found += [run[n : n + 2] for n in range(len(run) - 1)]
        if not asking or len(run) == 1:
            found += run
    return found


def whole_title(folded: str) -> str:
    spelled = " ".join(words(folded)).encode()
    return "x_" + hashlib.blake2b(spelled, digest_size=8).hexdigest()


def analyse(title: str, content: str, is_html: bool) -> Analysis:
    text = (_visible(content) if is_html else content)[:MAX_TEXT]
    folded_title, folded = fold(title), fold(text)
    in_title = words(folded_title)
    counts = Counter(words(folded))
    often = max(2, counts.total() // 200)
    prominent = [
        *in_title,
        *words(" ".join(HEADING.findall(folded))),
        *(word for word, count in counts.items() if count >= often),
    ]
    terms = dict.fromkeys(
        [
            whole_title(folded_title),
            *(TITLE + word for word in in_title),
            *in_title,
            *counts,
            *(PROMINENT + word for word in prominent),
        ]
    )
    kept = " ".join(terms).encode()[:MAX_BYTES].decode(errors="ignore").split()
    return Analysis(text, " ".join(UNSPACED_RUN.findall(f"{folded_title} {folded}")), kept)


def _visible(markup: str) -> str:
    text = TAG.sub(" ", INLINE_TAG.sub("", INVISIBLE.sub(" ", markup)))
    return unescaped(" ".join(text.split())[: MAX_TEXT * 2])


def unescaped(text: str) -> str:
    """`html.unescape` fails on a reference with thousands of digits."""
    return html.unescape(re.sub(r"&#\d{100,};?", "\ufffd", text))
