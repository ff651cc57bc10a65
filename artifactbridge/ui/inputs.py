"""Reading forms and query strings. Bad input is a refusal that names its field."""

import re
from uuid import UUID

from django.db.models import Q
from django.http import QueryDict

from artifactbridge.core.errors import Invalid


def ids_in(fields: QueryDict, name: str) -> list[UUID]:
    try:
        return [UUID(value) for value in fields.getlist(name) if value]
    except ValueError:
        raise Invalid(f"`{name}` is not a valid id.") from None


def id_in(fields: QueryDict, name: str) -> UUID | None:
    return next(iter(ids_in(fields, name)), None)


def number_in(fields: QueryDict, name: str) -> int | None:
    text = fields.get(name, "")
    if not text:
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise Invalid(f"`{name}` is not a whole number.")
    return int(text)


def query_in(fields: QueryDict) -> str:
    return " ".join(fields.get("q", "").replace("\0", " ").split())[:200]


def containing(field: str, text: str) -> Q:
    """SQLite's `icontains` ignores case only in ASCII."""
    if text.isascii():
        return Q(**{f"{field}__icontains": text})
    return Q(**{f"{field}__iregex": re.escape(text)})
