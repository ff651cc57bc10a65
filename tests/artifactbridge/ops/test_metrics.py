from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from artifactbridge.ops import metrics
from delegations.lifecycle.models import Delegation
from delegations.triggers.messages import post_message


def figures():
    samples = (sample for family in metrics.Tasks().collect() for sample in family.samples)
    return {(s.name.removeprefix("artifactbridge_"), *s.labels.values()): s.value for s in samples}


def test_the_gauges_follow_the_tasks(member, room, make_agent):
    make_agent()
    for _ in range(4):
        post_message(member=member, room_id=room.pk, body="@Hermes Sum up")
    waiting, running, recent, old = (
        Delegation.objects.filter(pk=task.pk) for task in Delegation.objects.all()
    )
    now = timezone.now()
    waiting.update(created_at=now - timedelta(hours=5))
    running.update(state="running", holds_slot=True, check_at=now - timedelta(hours=2))
    recent.update(state="failed")
    old.update(state="failed", created_at=now - timedelta(days=2))

    assert {
        key: round(value / 3600) if "seconds" in key[0] else value
        for key, value in figures().items()
        if value
    } == {
        ("database_up",): 1,
        ("tasks", "queued"): 1,
        ("tasks", "running"): 1,
        ("recent_tasks", "failed"): 1,
        ("queue_age_seconds",): 5,
        ("reconciler_lag_seconds",): 2,
    }


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL scans a table this small.")
def test_no_gauge_scans_the_history(db):
    with CaptureQueriesContext(connection) as queries:
        figures()
    with connection.cursor() as cursor:
        plans = [str(cursor.execute(f"EXPLAIN QUERY PLAN {q['sql']}").fetchall()) for q in queries]
    assert len(plans) == 4
    for plan in plans:
        assert "SCAN lifecycle_delegation" not in plan
        assert "state=?" in plan or "due_checks" in plan
