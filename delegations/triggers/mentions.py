"""Finds `@Name` in a message: not in code, block quotes, e-mail addresses or links."""

import re
from collections.abc import Collection, Iterator

from markdown_it import MarkdownIt

from artifactbridge.ui.markdown import with_chat_quotes
from delegations.executors.names import fold

# Scripts that put no space between words, where a letter beside a name is no part of it.
UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff"
LETTER = rf"[^\W{UNSPACED}]"
AT_SIGN = re.compile(rf"(?<!{LETTER})(?<![/@+=])(?<!{LETTER}[.-](?=@\S+\.{LETTER}))@")
NAME_GOES_ON = re.compile(rf"-?{LETTER}|@")
DOMAIN_GOES_ON = re.compile(r"\.[a-z]")

# Without text_join, an escaped \@ stays a token of its own.
_parser = MarkdownIt("commonmark", {"html": False}).disable("text_join")


def might_mention(body: str) -> bool:
    return "@" in body or "＠" in body


def mentioned(body: str, name_keys: Collection[str]) -> list[str]:
    """The folded names that the message mentions, each once, in order. The longest name wins."""
    by_initial: dict[str, list[str]] = {}
    for key in sorted(filter(None, name_keys), key=len, reverse=True):
        by_initial.setdefault(key[0], []).append(key)
    found = (key for line in _plain_lines(body) for key in _names_in(fold(line), by_initial))
    return list(dict.fromkeys(found))


def _names_in(line: str, by_initial: dict[str, list[str]]) -> Iterator[str]:
    for sign in AT_SIGN.finditer(line):
        start = sign.end()
        follows_a_word = line[max(0, start - 2) : start - 1].isalnum()
        for key in by_initial.get(line[start : start + 1], ()):
            end = start + len(key)
            if line.startswith(key, start) and not NAME_GOES_ON.match(line, end):
                if not (follows_a_word and DOMAIN_GOES_ON.match(line, end)):
                    yield key
                break


def _plain_lines(body: str) -> Iterator[str]:
    quote_depth = 0
    for block in _parser.parse(with_chat_quotes(body)):
        if block.type.startswith("blockquote"):
            quote_depth += block.nesting
        elif block.type == "inline" and not quote_depth:
            pieces = (
                token.content if token.type == "text" else "\n" for token in block.children or []
            )
            yield from "".join(pieces).split("\n")
