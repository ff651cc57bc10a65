from datetime import datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.formats import date_format
from django.views.decorators.http import require_POST, require_safe

from artifactbridge.core.errors import Invalid
from artifactbridge.ui.inputs import id_in
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from delegations.executors.access import mentionable_agents
from delegations.pages.automation import presets
from delegations.triggers import access, actions, schedules, timetable, webhooks
from delegations.triggers.models import InboundWebhook, Schedule, Trigger
from rooms.access import access_room, may_delegate
from rooms.models import Room
from spaces.catalog.models import Space


@require_safe
@member_page
def index(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    return _overview(request, member, access_room(member, room_id))


def _overview(request: HttpRequest, member: Member, room: Room, **more: object) -> HttpResponse:
    timed = list(
        access.triggers_in(Schedule, room).select_related("last_task").order_by("created_at")
    )
    hooks = list(access.triggers_in(InboundWebhook, room).order_by("created_at"))
    spaces = access.spaces_named_to(member, [*timed, *hooks])

    def row(trigger: Trigger, **facts: object) -> dict[str, object]:
        return facts | {
            "it": trigger,
            "space": trigger.space_id and spaces.get(trigger.space_id),
            "is_mine": trigger.owner_id == member.pk,
            "may_stop": access.may_stop(member, trigger, room),
        }

    context = {
        "room": room,
        "may_add": may_delegate(member, room) and not room.is_closed,
        "schedules": [
            row(
                schedule,
                url=f"{schedule.get_absolute_url()}/schedules/{schedule.pk}",
                in_words=timetable.in_words(schedule.cron),
                runs=_on_the_clock(schedules.upcoming(schedule), schedule.time_zone),
            )
            for schedule in timed
        ],
        "webhooks": [row(h, url=f"{h.get_absolute_url()}/webhooks/{h.pk}") for h in hooks],
    }
    return render(request, "automation/index.html", context | more)


def _on_the_clock(moments: list[datetime], zone: str) -> list[str]:
    """In the schedule's own zone, as its owner wrote it."""
    local = (moment.astimezone(ZoneInfo(zone)) for moment in moments)
    year = timezone.now().year
    return [date_format(at, "D j M, H:i" if at.year == year else "D j M Y, H:i") for at in local]


def _with_secret(
    request: HttpRequest, member: Member, webhook: InboundWebhook, secret: str
) -> HttpResponse:
    address = f"{webhook.delivery_url}?secret={secret}"
    response = _overview(request, member, webhook.room, issued=webhook, address=address)
    response["HX-Replace-Url"] = webhook.get_absolute_url()
    response["Cache-Control"] = "no-store"
    return response


def _shared_fields(form: QueryDict) -> dict[str, Any]:
    agent_id = id_in(form, "agent_id")
    return {
        "name": form.get("name", ""),
        "agent_id": agent_id,
        "instructions": form.get("instructions", "") if agent_id else "",
        "space_id": id_in(form, "space_id") if agent_id else None,
    }


def _form_context(
    kind: type[Trigger], member: Member, room_id: UUID, trigger_id: UUID | None
) -> dict[str, Any]:
    trigger = access.access_trigger(kind, member, room_id, trigger_id) if trigger_id else None
    if trigger:
        access.require_own(member, trigger)
    return {
        "room": trigger.room if trigger else access_room(member, room_id),
        "it": trigger,
        "agents": mentionable_agents(member).order_by("name_key"),
        "spaces": Space.objects.visible_to(member).order_by("name"),
    }


@member_page
def webhook_form(
    request: HttpRequest, member: Member, room_id: UUID, trigger_id: UUID | None = None
) -> HttpResponse:
    if request.method != "POST":
        context = _form_context(InboundWebhook, member, room_id, trigger_id)
        return render(request, "automation/webhook.html", context)
    fields: dict[str, Any] = {"member": member, "room_id": room_id, **_shared_fields(request.POST)}
    if trigger_id:
        return redirect(webhooks.change_webhook(trigger_id=trigger_id, **fields))
    return _with_secret(request, member, *webhooks.create_webhook(**fields))


@member_page
def schedule_form(
    request: HttpRequest, member: Member, room_id: UUID, trigger_id: UUID | None = None
) -> HttpResponse:
    if request.method != "POST":
        context = _form_context(Schedule, member, room_id, trigger_id)
        context |= {
            "when": presets.form_of(context["it"].cron if trigger_id else presets.DEFAULT_CRON),
            "repeats": {repeat: label for repeat, (label, _) in presets.REPEATS.items()},
            "weekdays": presets.WEEKDAYS,
            "days": presets.DAYS,
            "zones": timetable.time_zones().values(),
        }
        return render(request, "automation/schedule.html", context)
    fields: dict[str, Any] = {"member": member, "room_id": room_id, **_shared_fields(request.POST)}
    fields |= {"cron": presets.cron_of(request.POST), "time_zone": request.POST.get("zone", "")}
    if trigger_id:
        return redirect(schedules.change_schedule(trigger_id=trigger_id, **fields))
    return redirect(schedules.create_schedule(**fields))


@require_safe
@member_page
def preview(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    access_room(member, room_id)
    try:
        cron = timetable.checked_cron(presets.cron_of(request.GET))
        zone = timetable.checked_zone(request.GET.get("zone", ""))
    except Invalid as refusal:
        return render(request, "automation/preview.html", {"problem": refusal.message})
    runs = _on_the_clock(timetable.next_runs(cron, zone, timezone.now(), 3), zone)
    context = {"in_words": timetable.in_words(cron), "runs": runs}
    return render(request, "automation/preview.html", context)


@require_POST
@member_page
def replace_secret(request: HttpRequest, member: Member, **ids: UUID) -> HttpResponse:
    return _with_secret(request, member, *webhooks.replace_secret(member=member, **ids))


@require_POST
@member_page
def run_now(request: HttpRequest, member: Member, **ids: UUID) -> HttpResponse:
    return redirect(schedules.run_now(member=member, **ids).card)


@require_POST
@member_page
def pause(request: HttpRequest, member: Member, kind: type[Trigger], **ids: UUID) -> HttpResponse:
    return redirect(actions.pause(kind, member=member, **ids))


@require_POST
@member_page
def resume(request: HttpRequest, member: Member, kind: type[Trigger], **ids: UUID) -> HttpResponse:
    return redirect(actions.resume(kind, member=member, **ids))


@require_POST
@member_page
def delete(request: HttpRequest, member: Member, kind: type[Trigger], **ids: UUID) -> HttpResponse:
    actions.delete(kind, member=member, **ids)
    messages.success(request, f"The {kind._meta.verbose_name} is deleted.")
    return redirect("automation", ids["room_id"])
