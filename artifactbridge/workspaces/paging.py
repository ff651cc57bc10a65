"""Keyset pages for templates, with the same cursors as REST."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework.request import Request

from artifactbridge.core.rest import Pages


@dataclass(frozen=True)
class RowPage:
    rows: list[Any]
    next: str
    previous: str


def page_of(request: HttpRequest, rows: QuerySet[Any], ordering: str = "-created_at") -> RowPage:
    pages = Pages()
    view = SimpleNamespace(ordering=[ordering])
    shown = pages.paginate_queryset(rows, Request(request), view)
    after, before = (
        f"?{urlsplit(link).query}" if link else ""
        for link in (pages.get_next_link(), pages.get_previous_link())
    )
    return RowPage(shown, after, before)
