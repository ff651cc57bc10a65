"""The Tasks list, a task's Details, and what members do to a task."""

from uuid import UUID, uuid4

from django.db.models import F, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from artifactbridge.core.expressions import Probe
from artifactbridge.core.idempotency import once
from artifactbridge.ui.inputs import id_in
from artifactbridge.workspaces.members import colleagues_by_name
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of
from delegations.executors.access import mentionable_agents
from delegations.lifecycle import actions, starting
from delegations.lifecycle.access import access_delegation, openable_spaces, oversee_delegation
from delegations.lifecycle.models import Delegation, Step
from delegations.lifecycle.serializers import describe_steps
from delegations.lifecycle.states import State
from delegations.pages.room.feed import spoken
from delegations.pages.task.cards import cards_of, for_cards, roles_of
from rooms.models import Event, Room
from spaces.library.models import Document, Folder, Proposal

STEPS_IN_A_CARD = 12


def _filtered(member: Member, filters: QueryDict) -> QuerySet[Delegation]:
    agent_id, room_id = id_in(filters, "agent"), id_in(filters, "room")
    visible = Delegation.objects.visible_to(member)
    tasks: QuerySet[Delegation] = visible
    # An admin also sees outlines of tasks in private Rooms. A filter would reveal more of them.
    if member.is_admin and not agent_id and not room_id:
        tasks = Delegation.objects.filter(workspace=member.workspace_id)
    chosen = {"agent": agent_id, "room": room_id, "sender": id_in(filters, "sender")}
    tasks = tasks.filter(**{field: value for field, value in chosen.items() if value})
    state = filters.get("state")
    if state in State.values:
        tasks = tasks.filter(state=state)
    elif state == "open":
        tasks = tasks.filter(pk__in=Delegation.objects.open().values("pk"))
    return for_cards(tasks).annotate(
        is_visible=Probe(visible.filter(pk=OuterRef("pk"))), room_title=F("room__title")
    )


@require_safe
@member_page
def task_list(request: HttpRequest, member: Member) -> HttpResponse:
    filters = request.GET
    context = {
        "page": page_of(request, _filtered(member, filters)),
        "filters": filters,
        "is_filtered": any(filters.get(name) for name in ("state", "agent", "sender", "room")),
        "states": State.choices,
        "agents": mentionable_agents(member).only("name").order_by("name_key"),
        "senders": colleagues_by_name(member),
        "room": Room.objects.visible_to(member).filter(pk__in=[id_in(filters, "room")]).first(),
    }
    return render(request, "pages/task/list.html", context)


@require_safe
@never_cache
@member_page
def details(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    task, is_visible = oversee_delegation(member, task_id)
    if not is_visible:
        return render(request, "pages/task/outline.html", {"task": task})
    (card,) = cards_of(for_cards(Delegation.objects.filter(pk=task.pk)))
    said = [task.request_id, *task.exchange, task.question_id, task.outcome_id]
    events = Event.objects.filter(pk__in=[pk for pk in said if pk]).order_by("seq")
    timeline = page_of(request, task.steps.all(), "-at")
    listed = {*task.document_ids, *task.created_document_ids}
    documents = Document.objects.visible_to(member).filter(pk__in=listed).order_by("title")
    proposals = Proposal.objects.visible_to(member).filter(delegation_id=task.pk)
    context = {
        "task": card.task,
        "card": card,
        "room": task.room,
        "roles": roles_of(member, task.room),
        "conversation": [(event, spoken(event, len(event.body))) for event in events],
        "timeline": timeline,
        "key": uuid4(),
        "steps": describe_steps(member, task, timeline.rows[::-1]),
        "spaces": openable_spaces(member, [task]),
        "documents": documents,
        "hidden_documents": len(listed) - len(documents),
        "folder": Folder.objects.visible_to(member)
        .filter(pk__in=[task.destination_folder_id])
        .first(),
        "proposals": proposals.annotate(title=F("document__title")).defer("content", "summary"),
    }
    name = "details_body" if "HX-Request" in request.headers else "details"
    return render(request, f"pages/task/{name}.html", context)


@require_safe
@member_page
def steps(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    task = access_delegation(member, task_id)
    latest: list[Step] = list(task.steps.order_by("-at")[: STEPS_IN_A_CARD + 1])
    context = {
        "task": task,
        "steps": describe_steps(member, task, latest[:STEPS_IN_A_CARD][::-1]),
        "has_more": len(latest) > STEPS_IN_A_CARD,
    }
    return render(request, "pages/task/steps.html", context)


@require_POST
@member_page
def cancel(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    actions.cancel(member=member, delegation_id=task_id)
    return _done(request, task_id)


@require_POST
@member_page
def reconcile(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    actions.reconcile(member=member, delegation_id=task_id)
    return _done(request, task_id)


@require_POST
@member_page
def release(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    actions.release_slot(member=member, delegation_id=task_id)
    return _done(request, task_id)


@require_POST
@member_page
def send_again(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    return _done(request, starting.send_again(member=member, delegation_id=task_id).pk)


@require_POST
@member_page
def answer(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    actions.answer(member=member, delegation_id=task_id, body=request.POST.get("body", ""))
    return redirect(f"/tasks/{task_id}")


@require_POST
@member_page
def follow_up(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    body = request.POST.get("body", "")
    receipt, _ = once(
        f"follow-up {member.pk} {task_id}",
        request.POST.get("key"),
        lambda: {"id": starting.follow_up(member=member, delegation_id=task_id, body=body).pk},
    )
    return redirect(f"/tasks/{receipt['id']}")


def _done(request: HttpRequest, task_id: UUID) -> HttpResponse:
    """A Room's card changes by itself; a task's own page asks to be shown the outcome."""
    return redirect(f"/tasks/{task_id}") if "show" in request.GET else HttpResponse(status=204)
