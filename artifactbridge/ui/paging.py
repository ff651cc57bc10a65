"""Keyset pages for lists, with the same cursors as the REST API."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Generic, TypeVar
from urllib.parse import urlsplit

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from rest_framework.request import Request

from artifactbridge.core.rest import Pages

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Page(Generic[M]):
    rows: list[M]
    next_url: str | None
    previous_url: str | None


def paged(
    request: HttpRequest, rows: QuerySet[M], ordering: str = "-created_at", *, size: int = 50
) -> Page[M]:
    pages = Pages()
    pages.page_size = size
    found = pages.paginate_queryset(rows, Request(request), SimpleNamespace(ordering=[ordering]))
    links = pages.get_next_link(), pages.get_previous_link()
    return Page(found, *(link and f"?{urlsplit(link).query}" for link in links))
