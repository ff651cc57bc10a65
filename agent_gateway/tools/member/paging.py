"""Keyset pages, newest first."""

import base64
from datetime import UTC, datetime
from typing import Annotated, TypeVar
from uuid import UUID

import msgspec
from django.db.models import Model, Q, QuerySet

from agent_gateway.tools.member.base import Paged
from artifactbridge.core.errors import Invalid

M = TypeVar("M", bound=Model)
Moment = Annotated[datetime, msgspec.Meta(tz=True)]


def page(rows: QuerySet[M], by: str, arguments: Paged) -> tuple[list[M], str | None]:
    """One page, ordered by the time in the column `by`, and the cursor of the next."""
    if arguments.cursor:
        moment, pk = _position(arguments.cursor)
        rows = rows.filter(Q(**{f"{by}__lt": moment}) | Q(pk__lt=pk), **{f"{by}__lte": moment})
    found = list(rows.order_by(f"-{by}", "-pk")[: arguments.limit + 1])
    if len(found) <= arguments.limit:
        return found, None
    last = found[-2]
    position = msgspec.json.encode([getattr(last, by), last.pk])
    return found[:-1], base64.urlsafe_b64encode(position).decode()


def _position(cursor: str) -> tuple[datetime, UUID]:
    try:
        moment, pk = msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=tuple[Moment, UUID])
        return moment.astimezone(UTC), pk
    except (ValueError, OverflowError):
        raise Invalid("The cursor is not valid.", code="invalid_cursor") from None
