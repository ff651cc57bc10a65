"""Prints timings as a library grows: `pytest -m slow -s tests/spaces/test_scale.py`."""

import random
import time
from datetime import timedelta
from itertools import accumulate
from uuid import uuid4

import pytest
from django.db import connection, transaction

from spaces.library import search
from spaces.library.actions.documents import create_document
from spaces.library.models import SearchEntry
from spaces.library.text.terms import analyse

WORDS = [f"w{n}" for n in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
QUERIES = ["w0", "w0 w1 w2", "w300", "w15000", "w0 absent"]


def copy_rows(model_row, changes):
    """Inserts copies of a row with some columns changed, far faster than the ORM would."""
    columns = {
        field.column: field.get_db_prep_save(getattr(model_row, field.attname), connection)
        for field in model_row._meta.concrete_fields
    }
    marks = ", ".join(["%s"] * len(columns))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model_row._meta.db_table} ({', '.join(columns)}) VALUES ({marks})",
            [list((columns | change).values()) for change in changes],
        )


@transaction.atomic
def grow(sample, numbers):
    chance = random.Random(numbers.start)
    documents, versions, entries, terms = [], [], [], []
    for n in numbers:
        words = chance.choices(WORDS, cum_weights=ZIPF, k=44)
        title, text = " ".join(words[:4]), " ".join(words[4:])
        pk, head = uuid4().hex, uuid4().hex
        at = connection.ops.adapt_datetimefield_value(sample.updated_at + timedelta(seconds=n))
        documents.append(
            {"id": pk, "head_id": head, "title": title, "folded_title": title, "updated_at": at}
        )
        versions.append({"id": head, "document_id": pk, "content": text})
        entries.append({"id": 10**6 + n, "document_id": pk, "text": text})
        terms.append((10**6 + n, analyse(title, text, False).terms))
    copy_rows(sample, documents)
    copy_rows(sample.current, versions)
    copy_rows(SearchEntry.objects.get(document=sample), entries)
    search.store_terms(terms)


def best_of_seven(caller, path, **query):
    seconds = []
    for _ in range(7):
        start = time.perf_counter()
        results = caller.get(path, **query)["results"]
        seconds.append(time.perf_counter() - start)
    return results, f"{query.get('q', 'list')}: {min(seconds) * 1000:.1f} ms"


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_lists_and_search_as_the_library_grows(transactional_db, member, them):
    sample = create_document(owner=member, title="Sample", content="", visibility="workspace")
    for start, size in [(0, 1000), (1000, 10_000), (10_000, 100_000)]:
        grow(sample, range(start, size))
        if connection.vendor == "postgresql":
            connection.cursor().execute("ANALYZE")  # As autovacuum would.
        timed = [best_of_seven(them, "/documents")]
        timed += [best_of_seven(them, "/documents/search", q=query) for query in QUERIES]
        print(f"\n{size:,} documents", *(line for _, line in timed), sep=" | ", flush=True)
        assert [len(timed[n][0]) for n in (0, 1, 2, 5)] == [50, 20, 20, 0]
