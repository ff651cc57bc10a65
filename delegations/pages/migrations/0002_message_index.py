"""Each database's own full-text index, keyed by the id of an IndexedEvent."""

from typing import Any

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE pages_terms USING fts5"
        "(terms, tokenize=\"ascii tokenchars '_'\", detail=none, columnsize=0)"
    ],
    "postgresql": [
        "CREATE TABLE pages_terms (rowid bigint PRIMARY KEY, terms tsvector NOT NULL)",
        "CREATE INDEX pages_terms_gin ON pages_terms USING gin (terms)",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("pages", "0001_initial")]
    operations = [
        migrations.RunPython(create, lambda _, editor: editor.execute("DROP TABLE pages_terms"))
    ]
