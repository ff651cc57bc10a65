"""Prometheus metrics. Tool calls are counted as they happen; tasks are read at each scrape."""

import os
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.models import Count
from django.dispatch import receiver
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from artifactbridge.core.signals import tool_call_served
from artifactbridge.core.threads import DATABASE_DOWN
from artifactbridge.workspaces.models import Workspace

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
FINAL_STATES = ("answered", "failed", "canceled")

_this_process = CollectorRegistry()
_latency = Histogram(
    "artifactbridge_tool_call_seconds",
    "Time taken by agents' tool calls.",
    ["tool"],
    buckets=[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
    registry=_this_process,
)
_refusals = Counter(
    "artifactbridge_tool_refusals",
    "Agents' requests and tool calls that were refused.",
    ["code"],
    registry=_this_process,
)
_latency_of = cache(_latency.labels)


@receiver(tool_call_served)
def count_tool_call(seconds: float, tool: str, code: str, **_: object) -> None:
    if tool:
        _latency_of(tool).observe(seconds)
    if code:
        _refusals.labels(code).inc()


def render() -> bytes:
    calls = _this_process
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        calls = CollectorRegistry()
        MultiProcessCollector(calls)  # type: ignore[no-untyped-call]
    return generate_latest(calls) + generate_latest(Tasks())


class Tasks(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            gauges = list(_task_gauges())
        except DATABASE_DOWN:
            connection.close()
            gauges = []
        yield _gauge("database_up", "Whether the database answered.", bool(gauges))
        yield from gauges


def _task_gauges() -> Iterator[Metric]:
    """Each query keeps to an index of live or recent rows, so history costs nothing."""
    model: Any = apps.get_model("lifecycle.Delegation")
    tasks, now = model.objects, timezone.now()
    states = [state for state, _ in model._meta.get_field("state").choices]
    open_states = [state for state in states if state not in FINAL_STATES]
    recent = tasks.filter(created_at__gt=now - timedelta(hours=1))
    for name, text, rows, among in [
        ("tasks", "Tasks that are not over.", tasks, open_states),
        ("recent_tasks", "Tasks created in the last hour.", recent, FINAL_STATES),
    ]:
        # Naming the workspaces lets the index on workspace, state and time serve.
        rows = rows.filter(workspace__in=Workspace.objects.values("pk"), state__in=among)
        counts = dict(rows.values_list("state").annotate(count=Count("*")))
        family = GaugeMetricFamily(f"artifactbridge_{name}", text, labels=["state"])
        for state in among:
            family.add_metric([state], counts.get(state, 0))
        yield family

    def age(moments: Any) -> float:
        oldest: datetime = min(moments, default=now)
        return (now - oldest).total_seconds()

    # A task that resumes after a question has not been waiting since it was created.
    queued = tasks.filter(
        workspace__in=Workspace.objects.values("pk"), state="queued", generation=1
    )
    first = queued.order_by("created_at").values_list("created_at", flat=True)[:1]
    yield _gauge("queue_age_seconds", "How long the oldest queued task has waited.", age(first))
    due = tasks.filter(check_at__lte=now).order_by("check_at").values_list("check_at", flat=True)
    yield _gauge("reconciler_lag_seconds", "How overdue the oldest status check is.", age(due[:1]))


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"artifactbridge_{name}", text, value)
