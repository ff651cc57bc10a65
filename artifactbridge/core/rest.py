"""REST conventions: the error shape, the list shape and JSON parsing."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import IO, Any
from urllib.parse import urlsplit

import msgspec
from django.core.exceptions import ValidationError as DjangoValidationError
from django.http import Http404
from rest_framework import exceptions, pagination, parsers
from rest_framework.response import Response

from artifactbridge.core.errors import Invalid, NotFound, Refusal
from artifactbridge.core.json_limits import bounded
from artifactbridge.core.links import public_url
from artifactbridge.core.text import UNSTORABLE

MAX_COMPLAINTS = 20


class JsonParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        try:
            body = bounded(stream.read()).removeprefix(BOM_UTF8)
            return msgspec.json.decode(body, type=dict[str, Any])
        except ValueError as error:
            raise Refusal(f"The body must be a JSON object in UTF-8: {error}") from error


def list_response(results: Any, next_url: str | None) -> Response:
    """The list shape. The link is rebuilt on the public URL, whatever Host the caller sent."""
    if next_url:
        parts = urlsplit(next_url)
        next_url = public_url(f"{parts.path}?{parts.query}")
    return Response({"results": results, "next": next_url})


class Pages(pagination.CursorPagination):
    """Keyset pages, newest first unless the view sets `ordering`."""

    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 200

    def get_ordering(self, request: Any, queryset: Any, view: Any) -> tuple[str, ...]:
        return tuple(getattr(view, "ordering", ["-created_at"]))

    def decode_cursor(self, request: Any) -> pagination.Cursor | None:
        cursor = super().decode_cursor(request)
        if cursor and UNSTORABLE.search(str(cursor.position)):
            raise ValueError
        return cursor

    def paginate_queryset(self, queryset: Any, request: Any, view: Any = None) -> Any:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (exceptions.NotFound, DjangoValidationError, ValueError, OverflowError) as error:
            raise Invalid("The cursor is not valid.", code="invalid_cursor") from error

    def get_paginated_response(self, data: Any) -> Response:
        return list_response(data, self.get_next_link())

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": {"type": "string", "nullable": True}},
        }


def error_response(error: Exception, context: object) -> Response | None:
    if isinstance(error, exceptions.ValidationError):
        error = Invalid(" ".join(islice(_complaints(error.detail), MAX_COMPLAINTS)))
    elif isinstance(error, Http404):
        error = NotFound("There is nothing at this address.")
    elif isinstance(error, exceptions.APIException):
        status = error.status_code
        error = Refusal(str(error.detail), code=error.default_code)
        error.status = status
    if not isinstance(error, Refusal):
        return None
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
    return Response(error.body(), status=error.status, headers=headers)


def _complaints(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _complaints(inner, f"{field}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _complaints(inner, field)
    else:
        yield f"{field}: {detail}".removeprefix("non_field_errors").removeprefix(": ")
