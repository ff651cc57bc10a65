"""Text that both databases can store."""

import re
from datetime import UTC, datetime

from artifactbridge.core.errors import Invalid
from artifactbridge.core.secrets import mask_tokens

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def checked_text(text: str, what: str, *, limit: int, required: bool = True) -> str:
    """What a person typed, trimmed and with plain newlines, or a refusal that names the cause."""
    text = text.replace("\r\n", "\n").strip()
    if required and not text:
        raise Invalid(f"{what} is empty.")
    if len(text) > limit:
        raise Invalid(f"{what} has {len(text):,} characters; the limit is {limit:,}.")
    if UNSTORABLE.search(text):
        raise Invalid(f"{what} contains a NUL character or broken Unicode.")
    return text


def checked_line(text: str, what: str, *, limit: int, required: bool = True) -> str:
    """As `checked_text`, for a name or title: runs of white space become one space."""
    return checked_text(" ".join(text.split()), what, limit=limit, required=required)


def scrubbed(text: str) -> str:
    """What a peer wrote and we cannot refuse: storable, and with our tokens masked."""
    return mask_tokens(UNSTORABLE.sub("\ufffd", text))


def iso_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
