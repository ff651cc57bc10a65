"""Turns what a person typed into an id. It never guesses between two."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from artifactbridge.cli.client.errors import Problem
from artifactbridge.cli.client.server import Json, Server

ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
ID_OR_LINK = re.compile(rf"(?:https?://\S+?/)?({ID})(?:[/?#]\S*)?", re.IGNORECASE)
MAX_NAMED = 5


def id_in(typed: str) -> str | None:
    match = ID_OR_LINK.fullmatch(typed.strip())
    return match[1].lower() if match else None


def room_id(server: Server, typed: str) -> str:
    if found := id_in(typed):
        return found
    rooms = list(server.rows("/rooms"))
    still_open = {_folded(room["title"]) for room in rooms if not room["closed"]}
    # A closed Room gives up its title to an open one.
    current = (r for r in rooms if not (r["closed"] and _folded(r["title"]) in still_open))
    return _named(typed, current, "title", "Room", "`artifactbridge rooms list` shows them.")


def agent_id(server: Server, typed: str) -> str:
    name, hint = typed.strip().removeprefix("@"), "`artifactbridge agents list` shows them."
    return id_in(typed) or _named(name, server.rows("/agents"), "name", "agent", hint)


def space_id(server: Server, typed: str) -> str:
    hint = f"{server.url}/spaces shows them."
    return id_in(typed) or _named(typed, server.rows("/spaces"), "name", "Space", hint)


def required_id(typed: str, what: str) -> str:
    if found := id_in(typed):
        return found
    raise Problem(f"“{typed}” is not a {what}'s id or link. Give the whole id.", "invalid_id")


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _named(typed: str, rows: Iterable[Json], field: str, what: str, hint: str) -> str:
    by_name: dict[str, list[Json]] = {}
    for row in rows:
        by_name.setdefault(_folded(row[field]), []).append(row)
    match by_name.get(_folded(typed), []):
        case [only]:
            return str(only["id"])
        case []:
            if close := get_close_matches(_folded(typed), by_name, 1):
                hint = f"Did you mean “{by_name[close[0]][0][field]}”?"
            raise Problem(f"No {what} that you can open is called “{typed}”. {hint}", "not_found")
        case several:
            ids = ", ".join(row["id"] for row in several[:MAX_NAMED])
            raise Problem(
                f"{len(several)} {what}s are called “{typed}”. Give the id of one: {ids}",
                "ambiguous_name",
            )
