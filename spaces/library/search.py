"""Ranked full-text search, on SQLite's FTS5 or PostgreSQL's GIN index.

Matches come in four tiers: the whole title, every word in the title, every word prominent (in
the title or a heading, or frequent) and every word anywhere. Within a tier the latest change
comes first. Each tier stops at the limit, so a common word costs no more than a rare one.
"""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import F, QuerySet
from django.db.models.expressions import RawSQL

from artifactbridge.core import fulltext
from artifactbridge.core.text import checked_line
from spaces.library import heavy
from spaces.library.models import Document, Format, SearchEntry
from spaces.library.text import snippets, terms
from spaces.library.text.changes import Parts

MAX_QUERY = 200

_SQLITE_TIER = """
    SELECT * FROM (
        SELECT {tier}, hit.rowid, entry.document_id
        FROM library_terms hit CROSS JOIN library_searchentry entry ON entry.id = hit.rowid
        WHERE hit.library_terms MATCH %(tier{tier})s AND {allowed}
        ORDER BY hit.rowid DESC LIMIT {limit}
    )"""
_POSTGRESQL_TIER = """
    (SELECT {tier}, hit.rowid, entry.document_id FROM ({matches}) hit, LATERAL (
        SELECT document_id FROM library_searchentry entry
        WHERE entry.id = hit.rowid AND {allowed} OFFSET 0
    ) entry LIMIT {limit})"""


@dataclass(frozen=True)
class Hit:
    document: Document
    # Stretches of text, each with whether it is a word of the query.
    title_parts: Parts
    snippet_parts: Parts

    @property
    def snippet(self) -> str:
        return "".join(text for text, _ in self.snippet_parts)


def search(documents: QuerySet[Document], query: str, limit: int = 20) -> list[Hit]:
    """The best of `documents` that hold every word of the query. Two queries."""
    query = checked_line(query, "The search", limit=MAX_QUERY, required=False)
    ids = _best(documents, terms.fold(query), limit)
    if not ids:
        return []
    found = documents.filter(pk__in=ids).annotate(searched_text=F("search_entry__text"))
    pattern = snippets.pattern_for(query)
    return [
        Hit(
            document,
            snippets.marked(document.title, pattern),
            snippets.snippet(document.searched_text, pattern),
        )
        for document in sorted(found.order_by(), key=lambda document: ids.index(document.pk))
    ]


def titled(documents: QuerySet[Document], text: str) -> QuerySet[Document]:
    """Those whose title contains the text, whatever its case and accents."""
    text = checked_line(text, "The filter", limit=MAX_QUERY, required=False)
    return documents.filter(folded_title__contains=terms.fold(text)) if text else documents


def analyse(title: str, content: str, format: str) -> terms.Analysis:
    """The slow half of indexing: do it before the transaction opens."""
    arguments = title, content, format == Format.HTML
    if len(content) > 100_000:
        return heavy.apart(terms.analyse, *arguments)
    return terms.analyse(*arguments)


def index(document: Document, analysis: terms.Analysis) -> None:
    forget(document)
    entry = SearchEntry.objects.create(
        document=document, text=analysis.text, unspaced=analysis.unspaced
    )
    store_terms([(entry.pk, analysis.terms)])


def store_terms(entries: list[tuple[int, list[str]]]) -> None:
    fulltext.store("library_terms", [(pk, " ".join(words)) for pk, words in entries])


def forget(document: Document) -> None:
    entries = SearchEntry.objects.filter(document=document)
    for entry_id in entries.values_list("pk", flat=True):
        fulltext.forget("library_terms", entry_id)
        entries.delete()


def _best(documents: QuerySet[Document], folded: str, limit: int) -> list[UUID]:
    words = list(dict.fromkeys(terms.words(folded, asking=True)))
    if not words or documents.query.is_empty():
        return []
    tiers = [[terms.whole_title(folded)]] + [
        [tier + word for word in words] for tier in (terms.TITLE, terms.PROMINENT, terms.ANYWHERE)
    ]
    allowed, values = _allowed(documents, folded)
    template = _SQLITE_TIER if connection.vendor == "sqlite" else _POSTGRESQL_TIER
    for number, tier in enumerate(tiers):
        values[f"tier{number}"] = fulltext.all_of(tier)
    statement = " UNION ALL ".join(
        template.format(
            tier=number,
            allowed=allowed,
            limit=int(limit),
            matches=fulltext.latest_first("library_terms", f"%(tier{number})s"),
        )
        for number in range(len(tiers))
    )
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        rows = sorted(cursor.fetchall(), key=lambda row: (row[0], -row[1]))
    return list(dict.fromkeys(UUID(str(row[2])) for row in rows))[:limit]


def _allowed(documents: QuerySet[Document], folded: str) -> tuple[str, dict[str, Any]]:
    """A condition on `entry`: it is one of the documents, and holds each unspaced run whole."""
    one = documents.filter(pk=RawSQL("entry.document_id", [])).order_by().values("pk")[:1]
    sql, parameters = one.query.sql_with_params()
    runs = [f"%{run}%" for run in terms.UNSPACED_RUN.findall(folded) if len(run) > 2]
    condition = "entry.unspaced LIKE %s AND " * len(runs) + f"({sql}) IS NOT NULL"
    values = {f"value{n}": value for n, value in enumerate([*runs, *parameters])}
    return condition.replace("%%", "%%%%") % tuple(f"%({name})s" for name in values), values
