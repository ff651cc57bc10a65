"""What admins do to cloud runners. A runner belongs to the workspace, not to who added it."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Conflict
from artifactbridge.core.text import checked_line
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import require_admin
from artifactbridge.workspaces.models import Member
from delegations.executors import budget
from delegations.executors.access import lock_runner
from delegations.executors.actions import DEFAULT_SLOTS
from delegations.executors.checkups import PROOF_RETRY
from delegations.executors.doctor import pasted
from delegations.executors.models import Connection, Executor, ExecutorKind
from delegations.executors.names import MAX_NAME


@transaction.atomic
def add_runner(
    *,
    member: Member,
    name: str,
    url: str,
    bearer_token: str,
    slots: int = DEFAULT_SLOTS,
    requests_per_minute: int | None = None,
) -> Executor:
    """Saves without a check, because the listener cannot start before it has id and revision."""
    require_admin(member)
    url, bearer = pasted.clean_url(url), pasted.clean_bearer(bearer_token)
    runner = Executor.objects.create(
        workspace_id=member.workspace_id,
        kind=ExecutorKind.RUNNER,
        name=checked_line(name, "The name", limit=MAX_NAME),
        connection=Connection.objects.create(url=url, rpc_url=url, bearer=bearer),
        slots=slots,
        requests_per_minute=requests_per_minute or budget.HERMES_REQUESTS_PER_MINUTE,
        check_at=timezone.now() + PROOF_RETRY,
    )
    _audit(member, "runner.added", runner, url=url)
    return runner


@transaction.atomic
def update_runner(
    *,
    member: Member,
    runner_id: UUID,
    name: str | None = None,
    slots: int | None = None,
    requests_per_minute: int | None = None,
    is_draining: bool | None = None,
) -> None:
    """None of these is part of the connection, so the revision stays."""
    runner = lock_runner(member, runner_id)
    wanted = {
        "name": None if name is None else checked_line(name, "The name", limit=MAX_NAME),
        "slots": slots,
        "requests_per_minute": requests_per_minute,
        "is_draining": is_draining,
    }
    changes = {column: value for column, value in wanted.items() if value is not None}
    vars(runner).update(changes)
    runner.save(update_fields=list(changes))
    changes.pop("name", None)
    _audit(member, "runner.updated", runner, **changes)


@transaction.atomic
def consent(*, member: Member, runner_id: UUID, connection_revision: int | None = None) -> None:
    """Lets the runner take any pooled task of the workspace, on its current connection."""
    runner = lock_runner(member, runner_id)
    revision = runner.connection.revision
    if connection_revision not in {None, revision}:
        raise Conflict(
            "The runner's connection has changed since you looked. Review it, then consent again.",
            code="connection_changed",
        )
    if not runner.is_proven:
        raise Conflict(
            "Check the runner first: it joins the pool only with a capability proof for its "
            "current connection.",
            code="capability_probe_required",
        )
    if not runner.has_consent:
        runner.consented_revision = revision
        runner.save(update_fields=["consented_revision"])
        _audit(member, "runner.consent_given", runner, revision=revision)


@transaction.atomic
def withdraw_consent(*, member: Member, runner_id: UUID) -> None:
    runner = lock_runner(member, runner_id)
    if runner.has_consent:
        runner.consented_revision = None
        runner.save(update_fields=["consented_revision"])
        _audit(member, "runner.consent_withdrawn", runner)


@transaction.atomic
def remove_runner(*, member: Member, runner_id: UUID) -> None:
    """It gets no new task. Those under way on it are followed to their end."""
    runner = lock_runner(member, runner_id)
    runner.removed_at, runner.check_at = timezone.now(), None
    runner.save(update_fields=["removed_at", "check_at"])
    _audit(member, "runner.removed", runner)


def _audit(member: Member, action: str, runner: Executor, **data: str | int) -> None:
    audit.record(member, action, executor_id=runner.pk, name=runner.name, **data)
