"""What the composer sends and asks for."""

from uuid import UUID

from django.db.models import F, OuterRef, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from artifactbridge.core.errors import Invalid, Refusal
from artifactbridge.core.expressions import Probe
from artifactbridge.core.idempotency import once
from artifactbridge.ui.inputs import containing, id_in, ids_in, query_in
from artifactbridge.workspaces.audiences import members_of
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from delegations.executors.access import mentionable_agents
from delegations.executors.models import Agent
from delegations.lifecycle import actions, starting
from delegations.lifecycle.access import access_delegation
from delegations.lifecycle.scope import TaskScope, check_scope
from delegations.pages.executors.status import Health, availability_of
from delegations.pages.room.feed import Feed
from delegations.triggers.messages import plan_message, post_message
from rooms import files
from rooms.access import access_room, may_delegate
from rooms.events import MAX_MESSAGE_LENGTH
from spaces.catalog.models import Space
from spaces.library.models import Document, Folder
from spaces.library.search import titled

CHOICES = 30
NOTHING_TO_GIVE_IT_TO = (
    "A Space, documents and a folder go with a new task. Mention an agent, or remove them."
)


def _scope_in(form: QueryDict) -> TaskScope:
    return TaskScope(
        id_in(form, "space_id"),
        tuple(ids_in(form, "document_ids")),
        tuple(ids_in(form, "writable_document_ids")),
        id_in(form, "destination_folder_id"),
    )


def _post(member: Member, room_id: UUID, form: QueryDict) -> UUID:
    """Returns the id of the message."""
    body, scope = form.get("body", ""), _scope_in(form)
    if task_id := id_in(form, "answer"):
        actions.answer(member=member, delegation_id=task_id, body=body)
        return UUID(access_delegation(member, task_id).exchange[-1])
    if task_id := id_in(form, "follow_up"):
        return starting.follow_up(member=member, delegation_id=task_id, body=body).request_id
    posted = post_message(
        member=member,
        room_id=room_id,
        body=body,
        scope=scope,
        answers_questions="new_task" not in form,
    )
    starts_a_task = any(task.request_id == posted.event.pk for task in posted.delegations)
    if scope != starting.NO_SCOPE and not starts_a_task:
        raise Invalid(NOTHING_TO_GIVE_IT_TO)
    return posted.event.pk


@require_POST
@member_page
def send(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    """A retry carries the first try's key, and so posts nothing twice."""
    room, form = access_room(member, room_id), request.POST
    receipt, _ = once(
        f"composer {member.pk} {room.pk}",
        form.get("key"),
        lambda: {"event": _post(member, room.pk, form)},
    )
    events = list(room.events.filter(pk=receipt["event"]))
    return JsonResponse({"parts": Feed(events).render(member)})


def _with_status(agents: list[Agent]) -> list[tuple[Agent, Health]]:
    availability = availability_of(agents)
    return [(agent, availability[agent.pk]) for agent in agents]


@require_POST
@member_page
def preview(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    """Says what sending would do. It writes nothing."""
    room, form = access_room(member, room_id), request.POST
    if task_id := id_in(form, "follow_up"):
        earlier = access_delegation(member, task_id)
        return render(request, "pages/room/preview.html", {"follows": earlier})
    if id_in(form, "answer"):
        return HttpResponse()
    body, scope = form.get("body", "")[:MAX_MESSAGE_LENGTH], _scope_in(form)
    plan = plan_message(member, room, body, answers_questions=True)
    is_new_task = "new_task" in form
    starts = plan.starts + [task.agent for task in plan.answers if is_new_task]
    problem = ""
    if starts and not may_delegate(member, room):
        problem = "In this private Room only the owner can hand work to an agent."
    elif starts:
        try:
            check_scope(member, scope, starts)
        except Refusal as refusal:
            problem = refusal.message
    context = {
        "starts": [] if problem else _with_status(starts),
        "room": room,
        "questions": plan.answers,
        "is_new_task": is_new_task,
        "problem": problem,
        "unused_scope": NOTHING_TO_GIVE_IT_TO if scope != starting.NO_SCOPE and not starts else "",
        "scope": scope,
        "space": Space.objects.visible_to(member).filter(pk__in=[scope.space_id]).first(),
        "documents": len(scope.document_ids) + len(scope.writable_document_ids),
    }
    return render(request, "pages/room/preview.html", context)


@require_safe
@member_page
def mentions(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    room = access_room(member, room_id)
    agents = mentionable_agents(member).order_by("name_key")
    people = members_of(room.audience).order_by("user__name").values_list("user__name", flat=True)
    context = {"agents": _with_status(list(agents)), "people": people.distinct()}
    return render(request, "pages/room/mentions.html", context)


@require_safe
@member_page
def choices(request: HttpRequest, member: Member, room_id: UUID, kind: str) -> HttpResponse:
    access_room(member, room_id)
    query = query_in(request.GET)
    rows: QuerySet[Document] | QuerySet[Folder] | QuerySet[Space]
    if kind == "document":
        editable = Document.objects.editable_by(member).filter(pk=OuterRef("pk"))
        rows = titled(Document.objects.visible_to(member).active(), query).order_by("-updated_at")
        rows, symbol = rows.annotate(label=F("title"), editable=Probe(editable)), "file-text"
    elif kind == "folder":
        rows = Folder.objects.visible_to(member).filter(containing("name", query)).order_by("name")
        rows, symbol = rows.annotate(label=F("name")), "folder"
    elif kind == "space":
        rows = Space.objects.visible_to(member).filter(containing("name", query)).order_by("name")
        rows, symbol = rows.annotate(label=F("name")), "layers"
    else:
        raise Http404
    context = {"kind": kind, "symbol": symbol, "choices": rows.select_related("audience")[:CHOICES]}
    return render(request, "pages/room/choices.html", context)


@require_POST
@member_page
def upload_image(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    upload = request.FILES.get("image")
    image = files.checked_image(upload.read() if upload else b"")
    file = files.upload_image(member=member, room_id=room_id, image=image)
    return HttpResponse(files.markdown_for(file), "text/plain")
