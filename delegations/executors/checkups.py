"""Actions that call an endpoint, and then store what they found. Hold no transaction here."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Invalid, TooMany
from artifactbridge.core.threads import on_loop
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import require_admin
from artifactbridge.workspaces.models import Member
from delegations.executors import budget, health
from delegations.executors.a2a.rpc import RpcError
from delegations.executors.access import manage_executor
from delegations.executors.doctor import pasted
from delegations.executors.doctor.examine import examine_agent, examine_runner
from delegations.executors.doctor.findings import Examination
from delegations.executors.fleet import handshakes
from delegations.executors.locks import lock_executor
from delegations.executors.models import Agent, Connection, Executor, ExecutorKind

PROOF_LIFETIME = timedelta(minutes=5)
PROOF_RETRY = timedelta(minutes=1)
OVER_BUDGET = "This executor has had its requests for this minute. Try again in a moment."
FROM_THE_CARD = ["rpc_url", "protocol", "tenant", "can_subscribe", "is_hermes", "card"]
NO_TROUBLE = {"trouble": "", "trouble_detail": "", "failures": 0, "retry_at": None}


def examine_new(*, member: Member, url: str, bearer_token: str, kind: str | None) -> Examination:
    """An endpoint that works, ready for `actions.add_dedicated_agent`; else CheckFailed."""
    require_admin(member)
    exam = on_loop(examine_agent(url, pasted.clean_bearer(bearer_token), kind)).result()
    exam.require_passed()
    return exam


def check(*, member: Member, executor_id: UUID) -> None:
    """Runs the doctor on a saved executor. For a runner this is also the capability probe."""
    executor = manage_executor(member, executor_id)
    connection = executor.connection
    _pay_for_check(executor)
    if executor.kind == ExecutorKind.RUNNER:
        examining = examine_runner(executor)
    else:
        examining = examine_agent(connection.url, connection.bearer, executor.kind)
    try:
        exam = on_loop(examining).result()
    except RpcError:
        raise TooMany(OVER_BUDGET) from None
    with transaction.atomic():
        store(executor, exam)
        _audit(member, "executor.checked", executor, outcome=exam.diagnosis()["outcome"])


@transaction.atomic
def _pay_for_check(executor: Executor) -> None:
    for _ in range(1 if executor.kind == ExecutorKind.RUNNER else 2):
        if not budget.spend(executor.pk, budget.Purpose.URGENT):
            raise TooMany(OVER_BUDGET)


@transaction.atomic
def store(examined: Executor, exam: Examination) -> None:
    """Findings about a connection that has changed meanwhile are dropped."""
    executor = lock_executor(examined.pk)
    connection = executor.connection
    if connection.revision != examined.connection.revision or executor.removed_at:
        return
    executor.diagnosis = exam.diagnosis()
    if executor.kind == ExecutorKind.RUNNER:
        executor.proof = exam.proof
        executor.proven_revision = None if exam.failure else connection.revision
        executor.check_at = timezone.now() + (PROOF_RETRY if exam.failure else PROOF_LIFETIME)
    executor.save(update_fields=["diagnosis", "proof", "proven_revision", "check_at"])
    if not exam.failure:
        _copy(exam.connection, connection, FROM_THE_CARD)
        health.note_contact(executor.pk, connection.pk)


def change_endpoint(*, member: Member, executor_id: UUID, url: str, bearer_token: str) -> None:
    """Either may be empty to keep it, but another URL is never given the stored bearer."""
    executor = manage_executor(member, executor_id)
    saved = executor.connection
    is_same_url = (
        not url.strip() or pasted.clean_url(url, scheme=saved.url.partition(":")[0]) == saved.url
    )
    if not is_same_url and not bearer_token.strip():
        raise Invalid("A new URL needs its bearer token again.", code="bearer_required")
    bearer = pasted.clean_bearer(bearer_token) if bearer_token.strip() else saved.bearer
    if executor.kind == ExecutorKind.RUNNER:
        # A listener cannot start before it has the new revision, so there is nothing to check.
        url = saved.url if is_same_url else pasted.clean_url(url)
        if (url, bearer) != (saved.url, saved.bearer):
            _connect(member, executor_id, Connection(url=url, rpc_url=url, bearer=bearer), None)
        return
    if is_same_url:
        url = saved.url
        _pay_for_check(executor)
    exam = examine_new(member=member, url=url, bearer_token=bearer, kind=executor.kind)
    _connect(member, executor_id, exam.connection, exam)


@transaction.atomic
def _connect(member: Member, executor_id: UUID, new: Connection, exam: Examination | None) -> None:
    agent = Agent.objects.select_for_update(no_key=True).filter(executor=executor_id).first()
    lock_executor(executor_id)
    executor = manage_executor(member, executor_id)
    old = executor.connection
    # A higher revision voids a runner's proof and consent, and any check that is under way.
    new.revision = old.revision + 1
    has_moved = new.url != old.url
    if exam and executor.requests_per_minute == budget.usual_limit(old):
        executor.requests_per_minute = budget.usual_limit(new)
    if has_moved:
        # Tasks under way keep the old row, so neither endpoint sees the other's bearer or tasks.
        new.save()
        executor.connection = new
    else:
        _copy(new, old, ["bearer", "revision", *(FROM_THE_CARD if exam else [])])
    vars(executor).update(NO_TROUBLE, proof={}, diagnosis=exam.diagnosis() if exam else {})
    executor.last_contact_at = timezone.now() if exam else None
    if executor.kind == ExecutorKind.RUNNER:
        executor.check_at = timezone.now() + PROOF_RETRY
    executor.save()
    if executor.kind == ExecutorKind.FLEET and (has_moved or not executor.handshake.get("ready")):
        handshakes.begin(executor)
    if agent and has_moved:
        Agent.objects.filter(pk=agent.pk).update(last_tool_call_at=None)
    _audit(member, "executor.endpoint_changed", executor, url=new.url)


def _copy(source: Connection, target: Connection, fields: list[str]) -> None:
    for name in fields:
        setattr(target, name, getattr(source, name))
    target.save(update_fields=fields)


def _audit(member: Member, action: str, executor: Executor, **data: str) -> None:
    audit.record(member, action, executor_id=executor.pk, name=executor.name, **data)
