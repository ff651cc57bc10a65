"""Settings → Executors."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.views.decorators.http import require_POST
from django_htmx.http import push_url, reselect, retarget

from artifactbridge.core.errors import Invalid
from artifactbridge.workspaces.members import colleagues_by_name
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import admin_page
from artifactbridge.workspaces.paging import page_of
from delegations.executors import access, actions, checkups, setup
from delegations.executors import serializers as shapes
from delegations.executors.doctor.findings import CheckFailed, flagged_findings
from delegations.executors.models import Executor, ExecutorKind
from delegations.executors.names import checked_name
from delegations.executors.pool import runners
from delegations.lifecycle import actions as task_actions
from delegations.lifecycle.models import Delegation
from delegations.pages.executors.forms import posted
from delegations.pages.executors.load import POOL, loads_of
from delegations.pages.executors.status import health_of
from delegations.pages.executors.symptoms import report_on

TASKS_IN_A_ROW = 4
TASKS_ON_A_PAGE = 100


@admin_page
def executor_list(request: HttpRequest, admin: Member) -> HttpResponse:
    holds_a_slot = Exists(Delegation.objects.filter(executor=OuterRef("pk"), holds_slot=True))
    listed = Executor.objects.filter(
        Q(removed_at=None) | holds_a_slot, workspace=admin.workspace_id
    )
    page = page_of(request, listed.select_related("connection", "agent"), "created_at")
    loads = loads_of(admin, page.rows, TASKS_IN_A_ROW)
    rows = [
        {
            "executor": each,
            "load": loads[each.pk],
            "health": health_of(each, loads[each.pk]),
            "flags": flagged_findings(each.diagnosis),
        }
        for each in page.rows
    ]
    context = {
        "page": page,
        "dedicated": [row for row in rows if row["executor"].kind != ExecutorKind.RUNNER],
        "runners": [row for row in rows if row["executor"].kind == ExecutorKind.RUNNER],
        "pool": loads[POOL],
    }
    return render(request, "executors/list.html", context)


@admin_page
def executor_page(request: HttpRequest, admin: Member, executor_id: UUID) -> HttpResponse:
    return _show(request, admin, executor_id)


def _show(
    request: HttpRequest, admin: Member, executor_id: UUID, credential: str = ""
) -> HttpResponse:
    executor = access.manage_executor(admin, executor_id)
    loads = loads_of(admin, [executor], TASKS_ON_A_PAGE)
    load, is_runner = loads[executor.pk], executor.kind == ExecutorKind.RUNNER
    context: dict[str, Any] = {
        "executor": executor,
        "load": load,
        "queue": loads[POOL].queue if is_runner else load.queue,
        "health": health_of(executor, load),
        "findings": report_on(executor, load),
        "flags": flagged_findings(executor.diagnosis),
        "credential": credential,
        "setup": setup.panel_for(executor, credential),
    }
    if not is_runner:
        chosen = executor.agent.audience.grants.values_list("member", flat=True)
        context |= {
            "agent": executor.agent,
            "members": colleagues_by_name(admin),
            "chosen": set(chosen),
        }
    response = render(request, "executors/executor.html", context)
    add_never_cache_headers(response)
    return push_url(response, executor.get_absolute_url()) if credential else response


def _diagnosis(request: HttpRequest, failed: CheckFailed) -> HttpResponse:
    """Replaces only the findings, so the form keeps the token that we never send back."""
    if "HX-Request" not in request.headers:
        raise failed
    response = render(request, "executors/refused.html", {"findings": failed.findings}, status=400)
    return reselect(retarget(response, "#refused"), "#refused")


@admin_page
def add_agent(request: HttpRequest, admin: Member) -> HttpResponse:
    if request.method != "POST":
        context = {"members": colleagues_by_name(admin), "steps": setup.before_adding_hermes()}
        return render(request, "executors/new.html", context)
    fields = posted(request, shapes.NewAgentSerializer)
    checked_name(fields["name"])
    if (kind := fields.pop("kind", None)) == "pooled":
        raise Invalid("Create a pooled agent on the Agents page.")
    try:
        exam = checkups.examine_new(
            member=admin, url=fields.pop("url"), bearer_token=fields.pop("bearer_token"), kind=kind
        )
    except CheckFailed as failed:
        return _diagnosis(request, failed)
    agent, credential = actions.add_dedicated_agent(
        member=admin, connection=exam.connection, exam=exam, **fields
    )
    return _show(request, admin, actions.own_executor_id(agent), credential)


@require_POST
@admin_page
def replace_key(request: HttpRequest, admin: Member, agent_id: UUID) -> HttpResponse:
    credential = actions.replace_key(member=admin, agent_id=agent_id)
    executor_id = actions.own_executor_id(access.manage_agent(admin, agent_id))
    return _show(request, admin, executor_id, credential)


@require_POST
@admin_page
def check(request: HttpRequest, admin: Member, executor_id: UUID) -> HttpResponse:
    checkups.check(member=admin, executor_id=executor_id)
    executor = access.manage_executor(admin, executor_id)
    messages.info(request, f"The check {executor.diagnosis.get('outcome', 'is out of date')}.")
    return redirect(executor)


@require_POST
@admin_page
def change_endpoint(request: HttpRequest, admin: Member, executor_id: UUID) -> HttpResponse:
    fields = posted(request, shapes.EndpointSerializer)
    try:
        checkups.change_endpoint(member=admin, executor_id=executor_id, **fields)
    except CheckFailed as failed:
        return _diagnosis(request, failed)
    messages.success(request, "The endpoint is saved.")
    return redirect(access.manage_executor(admin, executor_id))


@require_POST
@admin_page
def add_runner(request: HttpRequest, admin: Member) -> HttpResponse:
    return redirect(runners.add_runner(member=admin, **posted(request, shapes.NewRunnerSerializer)))


@require_POST
@admin_page
def edit_runner(request: HttpRequest, admin: Member, executor_id: UUID) -> HttpResponse:
    changes = posted(request, shapes.RunnerChangeSerializer)
    runners.update_runner(member=admin, runner_id=executor_id, **changes)
    return redirect(access.manage_executor(admin, executor_id))


@require_POST
@admin_page
def consent(request: HttpRequest, admin: Member, executor_id: UUID) -> HttpResponse:
    runners.consent(
        member=admin, runner_id=executor_id, **posted(request, shapes.ConsentSerializer)
    )
    return redirect(access.manage_executor(admin, executor_id))


@require_POST
@admin_page
def withdraw_consent(request: HttpRequest, admin: Member, executor_id: UUID) -> HttpResponse:
    runners.withdraw_consent(member=admin, runner_id=executor_id)
    return redirect(access.manage_executor(admin, executor_id))


@require_POST
@admin_page
def remove_runner(request: HttpRequest, admin: Member, executor_id: UUID) -> HttpResponse:
    runners.remove_runner(member=admin, runner_id=executor_id)
    messages.success(request, "The runner is removed.")
    return redirect("/settings/executors")


@require_POST
@admin_page
def cancel_task(request: HttpRequest, admin: Member, task_id: UUID) -> HttpResponse:
    task_actions.cancel(member=admin, delegation_id=task_id)
    return HttpResponse(status=204)


@require_POST
@admin_page
def release_slot(request: HttpRequest, admin: Member, task_id: UUID) -> HttpResponse:
    task_actions.release_slot(member=admin, delegation_id=task_id)
    return HttpResponse(status=204)
