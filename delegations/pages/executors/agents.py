"""The Agents pages, and what admins do to an agent from them or from its executor's page."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.core.errors import Invalid
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.members import colleagues_by_name
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import admin_page, member_page
from artifactbridge.workspaces.paging import page_of
from delegations.executors import access, actions
from delegations.executors import serializers as shapes
from delegations.executors.models import Agent
from delegations.executors.pool.spaces import space_warnings
from delegations.pages.executors import feed
from delegations.pages.executors.forms import posted
from delegations.pages.executors.status import availability_of
from spaces.catalog.models import Space

MAX_SPACES_TO_PICK = 500


def _rows(member: Member, agents: list[Agent]) -> list[dict[str, Any]]:
    availability = availability_of(agents)
    warnings = space_warnings(agents) if member.is_admin else {}
    spaces = Space.objects.visible_to(member).in_bulk({a.space_id for a in agents} - {None})
    rows = []
    for agent in agents:
        card = agent.executor.connection.card if agent.executor else {}
        chosen = {grant.member_id for grant in agent.audience.grants.all()}
        rows.append(
            {
                "agent": agent,
                "about": agent.description or card.get("description", ""),
                "skills": card.get("skills", []),
                "health": availability[agent.pk],
                "space": spaces.get(agent.space_id),
                "warning": warnings.get(agent.pk),
                "chosen": chosen,
                "can_mention": agent.audience.everyone or member.pk in chosen,
            }
        )
    return rows


@member_page
def agent_list(request: HttpRequest, member: Member) -> HttpResponse:
    page = page_of(request, shapes.with_details(access.known_agents(member)), "name_key")
    context = {"page": page, "rows": _rows(member, page.rows)}
    if member.is_admin:
        spaces = Space.objects.visible_to(member).select_related("audience").order_by("name")
        context |= {"spaces": spaces[:MAX_SPACES_TO_PICK], "members": colleagues_by_name(member)}
    return render(request, "executors/agents.html", context)


@member_page
def agent_page(request: HttpRequest, member: Member, agent_id: UUID) -> HttpResponse:
    agent = found(shapes.with_details(access.known_agents(member)), "agent", pk=agent_id)
    context = _rows(member, [agent])[0] | {
        "page": page_of(request, feed.conversations(member).filter(agent=agent)),
        "members": colleagues_by_name(member),
    }
    return render(request, "executors/agent.html", context)


@member_page
def conversation(request: HttpRequest, member: Member, task_id: UUID) -> HttpResponse:
    task = found(feed.sent_tasks(member), "conversation", pk=task_id)
    in_context = feed.sent_tasks(member).filter(context_id=task.context_id, room=task.room_id)
    page = page_of(request, in_context, "created_at")
    context = {"task": task, "page": page, "exchanges": feed.exchanges_of(page.rows)}
    return render(request, "executors/conversation.html", context)


@require_POST
@admin_page
def create_pooled(request: HttpRequest, admin: Member) -> HttpResponse:
    fields = posted(request, shapes.NewAgentSerializer)
    if fields.pop("kind", None) != "pooled":
        raise Invalid("Add a dedicated agent in Settings → Executors.")
    return redirect(actions.add_pooled_agent(member=admin, **fields))


def _back(admin: Member, agent_id: UUID) -> HttpResponse:
    agent = access.manage_agent(admin, agent_id)
    return redirect(agent.executor or agent)


@require_POST
@admin_page
def edit(request: HttpRequest, admin: Member, agent_id: UUID) -> HttpResponse:
    changes = posted(request, shapes.AgentChangeSerializer)
    actions.update_agent(member=admin, agent_id=agent_id, **changes)
    messages.success(request, "Saved.")
    return _back(admin, agent_id)


@require_POST
@admin_page
def pause(request: HttpRequest, admin: Member, agent_id: UUID) -> HttpResponse:
    actions.set_paused(member=admin, agent_id=agent_id, is_paused=True)
    return _back(admin, agent_id)


@require_POST
@admin_page
def resume(request: HttpRequest, admin: Member, agent_id: UUID) -> HttpResponse:
    actions.set_paused(member=admin, agent_id=agent_id, is_paused=False)
    return _back(admin, agent_id)


@require_POST
@admin_page
def handshake(request: HttpRequest, admin: Member, agent_id: UUID) -> HttpResponse:
    actions.repeat_handshake(member=admin, agent_id=agent_id)
    return _back(admin, agent_id)


@require_POST
@admin_page
def remove(request: HttpRequest, admin: Member, agent_id: UUID) -> HttpResponse:
    agent = access.manage_agent(admin, agent_id)
    actions.remove_agent(member=admin, agent_id=agent_id)
    messages.success(request, f"{agent.name} is removed. Its history stays.")
    return redirect("/agents" if agent.is_pooled else "/settings/executors")
