"""Queries that once read a whole table."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from delegations.lifecycle.models import Delegation
from delegations.lifecycle.starting import delegate


def reads_of(client, path):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return [query["sql"] for query in queries if str(query["sql"]).startswith("SELECT")]


def plans_of(client, path):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite plans an empty table as it would a large one.")
    reads = reads_of(client, path)
    with connection.cursor() as cursor:
        return str([cursor.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall() for sql in reads])


def test_a_conversation_is_not_picked_from_all_of_its_rooms_tasks(
    signed_in, member, room, make_agent
):
    task = delegate(member=member, room_id=room.pk, agent_id=make_agent().pk, task="Sum up")
    Delegation.objects.update(context_id="ab-1")
    plans = plans_of(signed_in(member), f"/agents/conversations/{task.pk}")
    assert "tasks_in_context (context_id=? AND room_id=?)" in plans


def test_pushed_files_are_not_picked_from_all_of_their_owners_documents(api, member):
    plans = plans_of(api(member), "/api/v1/documents?external_id_prefix=notes/")
    assert "one_document_per_external_id (owner_id=?" in plans


def test_the_rail_counts_open_items_in_the_order_of_their_index(signed_in, member):
    [count] = (sql for sql in reads_of(signed_in(member), "/rail") if "inbox_item" in sql)
    assert 'ORDER BY "inbox_item"."created_at" DESC LIMIT' in count
