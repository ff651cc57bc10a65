"""The audit log as a file, streamed so that its size costs no memory."""

import csv
import io
import json
from collections.abc import Iterator

from django.db.models import Q, QuerySet

from artifactbridge.workspaces.models import AuditEntry

COLUMNS = ["time", "action", "actor_name", "actor_email", "actor_id", "data", "id"]
FORMULA_STARTS = tuple("=+-@＝＋－＠")
BATCH = 1000


def as_csv(entries: QuerySet[AuditEntry]) -> Iterator[str]:
    # The byte-order mark makes Excel read the file as UTF-8.
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"
    for batch in _batches(entries):
        text = io.StringIO()
        writer = csv.DictWriter(text, COLUMNS, quoting=csv.QUOTE_ALL)
        for entry in batch:
            writer.writerow({name: _as_cell(value) for name, value in _row(entry).items()})
        yield text.getvalue()


def as_json(entries: QuerySet[AuditEntry]) -> Iterator[str]:
    yield "["
    for number, batch in enumerate(_batches(entries)):
        rows = ",\n".join(json.dumps(_row(entry), ensure_ascii=False) for entry in batch)
        yield f"{',' if number else ''}\n{rows}"
    yield "\n]\n"


def _batches(entries: QuerySet[AuditEntry]) -> Iterator[list[AuditEntry]]:
    """By keyset, so that a slow download holds no cursor open."""
    entries = rest = entries.order_by("-created_at", "-pk")
    while batch := list(rest[:BATCH]):
        yield batch
        last = batch[-1]
        rest = entries.filter(
            Q(created_at__lt=last.created_at) | Q(pk__lt=last.pk), created_at__lte=last.created_at
        )


def _row(entry: AuditEntry) -> dict[str, object]:
    actor = entry.actor
    who = [actor.name, actor.user.email, str(actor.pk)] if actor else ["", "", ""]
    values = [entry.created_at.isoformat(), entry.action, *who, entry.data, str(entry.pk)]
    return dict(zip(COLUMNS, values, strict=True))


def _as_cell(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
