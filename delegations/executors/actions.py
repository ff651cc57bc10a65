from django.db import transaction

from artifactbridge.core.secrets import hash_token, new_token
from artifactbridge.workspaces.access import require_admin
from artifactbridge.workspaces.audiences import create_audience
from artifactbridge.workspaces.models import Member
from delegations.executors import budget
from delegations.executors.models import Agent, Connection, Executor, ExecutorKind
from delegations.executors.names import fold


@transaction.atomic
def add_dedicated_agent(
    *,
    member: Member,
    name: str,
    connection: Connection,
    max_concurrency: int = 4,
    requests_per_minute: int | None = None,
) -> tuple[Agent, str]:
    """Returns the agent and its credential, which is never available again."""
    require_admin(member)
    connection.save()
    usual = (
        budget.HERMES_REQUESTS_PER_MINUTE
        if connection.is_hermes
        else budget.DEFAULT_REQUESTS_PER_MINUTE
    )
    credential = new_token("agw")
    agent = Agent.objects.create(
        workspace_id=member.workspace_id,
        audience=create_audience(member, everyone=True),
        name=name,
        name_key=fold(name),
        credential_hash=hash_token(credential),
        executor=Executor.objects.create(
            workspace_id=member.workspace_id,
            kind=ExecutorKind.A2A,
            name=name,
            connection=connection,
            slots=max_concurrency,
            requests_per_minute=requests_per_minute or usual,
        ),
    )
    return agent, credential
