"""What changed between two texts, for people and for programs."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from typing import NamedTuple

CONTEXT = 3
MAX_ROWS = 4000
MAX_LINE = 10_000
MAX_WORDS = 600
WORDS = re.compile(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+|\s+|.")
# Stretches of a line, each with whether it changed.
Parts = list[tuple[str, bool]]


class Change(NamedTuple):
    """Old lines `start:end` became `lines`."""

    start: int
    end: int
    lines: list[str]


class Row(NamedTuple):
    kind: str  # same, removed, added or gap
    old: int | None
    new: int | None
    parts: Parts


class Diff(NamedTuple):
    rows: list[Row]
    added: int
    removed: int
    is_cut: bool


def changes(old: list[str], new: list[str]) -> list[Change]:
    shorter = min(len(old), len(new))
    start = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    rest = shorter - start
    tail = next((n for n in range(rest) if old[-1 - n] != new[-1 - n]), rest)
    old, new = old[start : len(old) - tail], new[start : len(new) - tail]
    # In a long text, anchoring on its commonest lines (blank ones) would take quadratic time.
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > 1000)
    return [
        Change(start + first, start + last, new[new_first:new_last])
        for kind, first, last, new_first, new_last in matcher.get_opcodes()
        if kind != "equal"
    ]


def unified(old: str, new: str) -> str:
    return "\n".join(unified_diff(old.split("\n"), new.split("\n"), "old", "new", lineterm=""))


def readable(old: str, new: str) -> Diff:
    """Changed lines with a little context, and the changed words marked."""
    old_lines, new_lines = (text.split("\n") if text else [] for text in (old, new))
    found = changes(old_lines, new_lines)
    rows: list[Row] = []
    is_cut = False
    for row in _rows(old_lines, found):
        if len(rows) == MAX_ROWS:
            is_cut = True
            break
        if len(row.parts) == 1 and len(row.parts[0][0]) > MAX_LINE:
            is_cut = True
            row = row._replace(parts=[(row.parts[0][0][:MAX_LINE] + "…", False)])
        rows.append(row)
    added = sum(len(change.lines) for change in found)
    return Diff(rows, added, sum(change.end - change.start for change in found), is_cut)


def _rows(old: list[str], found: list[Change]) -> Iterator[Row]:
    position = shift = 0

    def unchanged(end: int, *, lead: int, trail: int) -> Iterator[Row]:
        numbers = range(position, end)
        skips = len(numbers) > lead + trail + 1
        for n in numbers:
            if not skips or n < position + lead or n >= end - trail:
                yield Row("same", n + 1, n + shift + 1, [(old[n], False)])
            elif n == position + lead:
                yield Row("gap", None, None, [(f"{len(numbers) - lead - trail:,}", False)])

    for index, (start, end, lines) in enumerate(found):
        yield from unchanged(start, lead=CONTEXT if index else 0, trail=CONTEXT)
        pairs = [_marked(*pair) for pair in zip(old[start:end], lines[:MAX_ROWS], strict=False)]
        for n, line in enumerate(old[start:end]):
            parts = pairs[n][0] if n < len(pairs) else [(line, False)]
            yield Row("removed", start + n + 1, None, parts)
        for n, line in enumerate(lines):
            parts = pairs[n][1] if n < len(pairs) else [(line, False)]
            yield Row("added", None, start + shift + n + 1, parts)
        position, shift = end, shift + len(lines) - (end - start)
    if found:
        yield from unchanged(len(old), lead=CONTEXT, trail=0)


def _marked(old: str, new: str) -> tuple[Parts, Parts]:
    plain = [(old, False)], [(new, False)]
    if max(len(old), len(new)) > MAX_LINE:
        return plain
    old_words, new_words = WORDS.findall(old), WORDS.findall(new)
    if max(len(old_words), len(new_words)) > MAX_WORDS:
        return plain
    steps = SequenceMatcher(str.isspace, old_words, new_words).get_opcodes()
    old_parts = [("".join(old_words[a:b]), kind != "equal") for kind, a, b, _, _ in steps if a < b]
    new_parts = [("".join(new_words[a:b]), kind != "equal") for kind, _, _, a, b in steps if a < b]
    kept = sum(len(text) for text, changed in old_parts if not changed)
    # Marks on a rewritten line are noise.
    return (old_parts, new_parts) if kept * 3 > min(len(old), len(new)) else plain
