"""Documents as files: what an upload becomes, and what a download holds."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from artifactbridge.core.errors import Invalid
from spaces.library.content import MAX_TITLE, checked_content, split_front_matter
from spaces.library.models import Format, Version
from spaces.library.text.terms import unescaped

FORMATS = {
    ".md": Format.MARKDOWN,
    ".markdown": Format.MARKDOWN,
    ".txt": Format.MARKDOWN,
    ".html": Format.HTML,
    ".htm": Format.HTML,
}
HTML_TITLE = re.compile(r"<title[^<>]*>([^<]*)", re.IGNORECASE)
FIRST_HEADING = re.compile(r"\s*#[^\S\n]+(.+)")


class Upload(NamedTuple):
    title: str
    content: str
    format: str


def read_upload(filename: str, data: bytes) -> Upload:
    """The title is the front matter's, the opening heading, HTML's own, or the file's name."""
    path = PurePosixPath(filename)
    format = FORMATS.get(path.suffix.lower())
    if format is None:
        raise Invalid(f"{path.name} is not a .md, .txt or .html file.")
    try:
        content = checked_content(data.decode(), format)
    except UnicodeDecodeError:
        raise Invalid(f"{path.name} is not UTF-8 text. Save it as UTF-8 and try again.") from None
    except Invalid as refusal:
        # UTF-16 with no byte order mark decodes, but into NULs.
        has_nul = "It holds a NUL character, so it is not UTF-8 text. Save it as UTF-8."
        cause = has_nul if b"\0" in data else refusal.message
        raise Invalid(f"{path.name}: {cause}") from None
    if format == Format.HTML:
        match = HTML_TITLE.search(content, endpos=100_000)
        title = unescaped(match[1]) if match else ""
    else:
        fields, body = split_front_matter(content)
        match = FIRST_HEADING.match(body)
        title = fields.get("title") or (match[1] if match else fields.get("name", ""))
    return Upload(" ".join((title.strip() or path.stem).split())[:MAX_TITLE], content, format)


def download(version: Version, format: str) -> HttpResponse:
    """Always as plain text, so that no browser runs it on our origin."""
    stem = re.sub(r'[\x00-\x1f\\/:*?"<>|]+', "-", version.title).strip(". ")[:100] or "document"
    name = f"{stem}.{'html' if format == Format.HTML else 'md'}"
    response = HttpResponse(version.content, content_type="text/plain; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
