"""What a document may hold."""

import re
from typing import Any

import yaml

from artifactbridge.core.errors import Invalid
from artifactbridge.core.text import UNSTORABLE, checked_line
from spaces.library.models import Format

MAX_TITLE = 200
MAX_SUMMARY = 2000
MAX_MARKDOWN = 200_000
MAX_HTML_BYTES = 10_000_000
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,10000}?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)


def checked_title(title: str) -> str:
    return checked_line(title, "The title", limit=MAX_TITLE)


def checked_content(content: str, format: str) -> str:
    """HTML is kept byte for byte. Markdown loses only a byte order mark and carriage returns."""
    if format not in Format.values:
        raise Invalid("The format must be markdown or html.")
    if UNSTORABLE.search(content):
        raise Invalid("The content contains a NUL character or broken Unicode.")
    if format == Format.HTML:
        if (size := len(content.encode())) > MAX_HTML_BYTES:
            raise Invalid(f"The HTML has {size:,} bytes; the limit is {MAX_HTML_BYTES:,}.")
        if not content.removeprefix("\ufeff").strip():
            raise Invalid("The HTML is empty.")
        return content
    content = content.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(content) > MAX_MARKDOWN:
        raise Invalid(f"The text has {len(content):,} characters; the limit is {MAX_MARKDOWN:,}.")
    return content


def split_front_matter(markdown: str) -> tuple[dict[str, str], str]:
    """The front matter's plain fields, and the rest. What is not a YAML mapping is just text."""
    match = FRONT_MATTER.match(markdown)
    try:
        # The base loader keeps `title: 1.10` and `name: no` as they were typed.
        fields: Any = match and yaml.load(match[1], Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        fields = None
    if not match or not isinstance(fields, dict):
        return {}, markdown
    plain = {
        name.lower(): UNSTORABLE.sub("", value).strip()
        for name, value in fields.items()
        if isinstance(value, str)
    }
    return plain, markdown[match.end() :]
