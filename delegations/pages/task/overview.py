"""For admins: how much work there is and how it goes. Only counts and times, never content."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from django.db.models import Count, Value
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import admin_page
from delegations.executors.models import Agent
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.states import FINAL, State

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
# Each period's name, and the length and number of its columns.
PERIODS = {"1": ("24 hours", HOUR, 24), "7": ("7 days", DAY, 7), "30": ("30 days", DAY, 30)}
OUTCOMES = {"Answered": "green", "Failed": "red", "Canceled": "grey", "Open": "blue"}
# The figures by agent come from at most this many of the latest tasks.
SAMPLE = 5000


@dataclass(frozen=True)
class Segment:
    """Part of a stacked bar, in per cent of the chart."""

    label: str
    tone: str
    count: int
    start: float
    size: float

    @property
    def top(self) -> float:
        return round(100 - self.start - self.size, 2)


def _outcome(state: str) -> str:
    return str(State(state).label) if state in FINAL else "Open"


def _stacked(counts: Counter[str], largest: int) -> list[Segment]:
    segments, start = [], 0.0
    for label, tone in OUTCOMES.items():
        if count := counts[label]:
            size = round(100 * count / largest, 2)
            segments.append(Segment(label, tone, count, round(start, 2), size))
            start += size
    return segments


def _volume(member: Member, starts: list[datetime], step: timedelta) -> list[Counter[str]]:
    """One range of the (workspace, state, time) index for each column, in one query."""
    tasks = Delegation.objects.filter(workspace=member.workspace_id, state__in=State.values)
    first, *others = (
        tasks.filter(created_at__gte=start, created_at__lt=start + step)
        .values_list("state")
        .annotate(column=Value(column), count=Count("*"))
        for column, start in enumerate(starts)
    )
    columns: list[Counter[str]] = [Counter() for _ in starts]
    for state, column, count in first.union(*others, all=True):
        columns[column][_outcome(state)] += count
    return columns


def _percentile(seconds: list[float], share: float) -> float | None:
    return sorted(seconds)[ceil(len(seconds) * share) - 1] if seconds else None


def _spread(by_agent: dict[str, list[float]]) -> list[dict[str, object]]:
    """Each agent's median and 95th percentile, with bar lengths in per cent."""
    rows = {
        name: (_percentile(seconds, 0.5) or 0, _percentile(seconds, 0.95) or 0)
        for name, seconds in sorted(by_agent.items())
    }
    longest = max([1, *(slow for _, slow in rows.values())])
    return [
        {
            "name": name,
            "median": median,
            "slow": slow,
            "median_size": round(max(0.5, 100 * median / longest), 2),
            "slow_size": round(100 * slow / longest, 2),
        }
        for name, (median, slow) in rows.items()
    ]


def _by_agent(member: Member, since: datetime) -> dict[str, object]:
    names = dict(Agent.objects.filter(workspace=member.workspace_id).values_list("pk", "name"))
    latest = Delegation.objects.filter(workspace=member.workspace_id, created_at__gte=since)
    fields = "agent", "state", "created_at", "started_at", "finished_at"
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    waits: dict[str, list[float]] = defaultdict(list)
    durations: dict[str, list[float]] = defaultdict(list)
    sample = latest.order_by("-created_at").values_list(*fields)[:SAMPLE]
    for agent_id, state, created, started, finished in sample:
        name = names[agent_id]
        outcomes[name][_outcome(state)] += 1
        if started:
            waits[name].append((started - created).total_seconds())
        if started and state == State.ANSWERED:
            durations[name].append((finished - started).total_seconds())
    busiest = sorted(outcomes.items(), key=lambda entry: -entry[1].total())
    return {
        "agents": [
            (name, counts.total(), _stacked(counts, busiest[0][1].total()))
            for name, counts in busiest
        ],
        "waits": _spread(waits),
        "durations": _spread(durations),
        "median_wait": _percentile([s for seconds in waits.values() for s in seconds], 0.5),
        "median_duration": _percentile([s for seconds in durations.values() for s in seconds], 0.5),
    }


@admin_page
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    days = request.GET.get("days", "")
    days = days if days in PERIODS else "7"
    _, step, count = PERIODS[days]
    latest = timezone.now().replace(minute=0, second=0, microsecond=0)
    latest = latest.replace(hour=0) if step == DAY else latest
    starts = [latest - step * back for back in reversed(range(count))]
    volume = _volume(member, starts, step)
    totals: Counter[str] = sum(volume, Counter())
    tallest = max(1, *(column.total() for column in volume))
    context = {
        "days": days,
        "periods": {key: name for key, (name, _, _) in PERIODS.items()},
        "hourly": step == HOUR,
        "outcomes": OUTCOMES,
        "total": totals.total(),
        "totals": dict(totals),
        "tallest": tallest,
        "columns": [
            {
                "label": start.strftime("%H:00") if step == HOUR else f"{start.day} {start:%b}",
                "total": counts.total(),
                "segments": _stacked(counts, tallest),
            }
            for start, counts in zip(starts, volume, strict=True)
        ],
        "sample": SAMPLE if totals.total() > SAMPLE else None,
        **_by_agent(member, starts[0]),
    }
    return render(request, "pages/task/overview.html", context)
