"""A three-way merge of lines."""

from typing import NamedTuple

from spaces.library.text.changes import Change, changes

CURRENT, DIVIDER, INCOMING = "<<<<<<< Current version", "=======", ">>>>>>> This change"


class Merged(NamedTuple):
    """Where the sides conflict, `text` holds both between marker lines."""

    text: str
    conflicts: list[tuple[str, str]]


def merge(base: str, current: str, incoming: str) -> Merged:
    lines = base.split("\n")
    edits = sorted(
        (change, side)
        for side, text in enumerate([current, incoming])
        for change in changes(lines, text.split("\n"))
    )
    merged: list[str] = []
    conflicts = []
    position = 0
    for group in _entangled(edits):
        start, end = group[0][0].start, max(change.end for change, _ in group)
        ours, theirs = (
            _applied(lines, start, end, [change for change, by in group if by == side])
            for side in (0, 1)
        )
        merged += lines[position:start]
        if theirs in (ours, lines[start:end]):
            merged += ours
        elif ours == lines[start:end]:
            merged += theirs
        else:
            merged += [CURRENT, *ours, DIVIDER, *theirs, INCOMING]
            conflicts.append(("\n".join(ours), "\n".join(theirs)))
        position = end
    return Merged("\n".join(merged + lines[position:]), conflicts)


def has_markers(text: str) -> bool:
    return not {CURRENT, INCOMING}.isdisjoint(text.splitlines())


def _entangled(edits: list[tuple[Change, int]]) -> list[list[tuple[Change, int]]]:
    """Groups edits that overlap, or that touch where the order of their lines is in doubt."""
    groups: list[list[tuple[Change, int]]] = []
    last = None
    for change, side in edits:
        joins = last is not None and (
            change.start < last.end
            or (change.start == last.end and not (_line_for_line(last) and _line_for_line(change)))
        )
        if not joins:
            groups.append([])
        groups[-1].append((change, side))
        if last is None or change.end >= last.end:
            last = change
    return groups


def _line_for_line(change: Change) -> bool:
    return change.end - change.start == len(change.lines)


def _applied(lines: list[str], start: int, end: int, edits: list[Change]) -> list[str]:
    result: list[str] = []
    for change in edits:
        result += lines[start : change.start] + change.lines
        start = change.end
    return result + lines[start:end]
