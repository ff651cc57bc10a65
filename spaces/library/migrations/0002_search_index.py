"""Each database's own full-text index, keyed by the id of a SearchEntry."""

from typing import Any

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE library_terms USING fts5"
        "(terms, tokenize=\"ascii tokenchars '_'\", detail=none, columnsize=0)"
    ],
    "postgresql": [
        "CREATE TABLE library_terms (rowid bigint PRIMARY KEY, terms tsvector NOT NULL)",
        # Every search reads the whole pending list, so keep it short.
        "CREATE INDEX library_terms_gin ON library_terms USING gin (terms)"
        " WITH (gin_pending_list_limit = 256)",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Any, editor: Any) -> None:
    editor.execute("DROP TABLE library_terms")


class Migration(migrations.Migration):
    dependencies = [("library", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
