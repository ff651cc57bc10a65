"""Sets up the demo workspace."""

from django.db import transaction

from agent_gateway.demo import identity, samples
from artifactbridge.core.secrets import hash_token
from artifactbridge.workspaces.models import Member
from delegations.executors.actions import add_dedicated_agent
from delegations.executors.models import Agent, Connection
from rooms.actions import create_room
from rooms.events import Author, append_event
from rooms.models import AuthorKind, EventType, Room
from spaces.catalog.actions import create_space, register_skill
from spaces.library.actions.documents import create_document
from spaces.library.actions.folders import create_folder


@transaction.atomic
def set_up_demo(admin: Member) -> Room:
    _add_agent(admin)
    _add_sample_space(admin)
    room = create_room(member=admin, title="Getting started")
    author = Author(AuthorKind.AGENT, identity.NAME)
    data = {"suggested_task": samples.FIRST_TASK}
    append_event(room, EventType.MESSAGE, author, samples.WELCOME, data=data)
    return room


def follow_local_url() -> None:
    """The agent lives in this server, which may have come back on another port."""
    agents = Agent.objects.filter(credential_hash=hash_token(identity.credential()))
    ours = Connection.objects.filter(
        pk__in=agents.values("executor__connection"), url__endswith=identity.PATH
    )
    ours.exclude(url=identity.url()).update(url=identity.url(), rpc_url=identity.url())


def _add_agent(admin: Member) -> None:
    card = identity.card()
    connection = Connection(
        url=identity.url(),
        rpc_url=identity.url(),
        bearer=identity.bearer(),
        card={name: card[name] for name in ("name", "description", "skills")},
    )
    agent, _ = add_dedicated_agent(member=admin, name=identity.NAME, connection=connection)
    agent.description = identity.DESCRIPTION
    agent.credential_hash = hash_token(identity.credential())
    agent.save(update_fields=["description", "credential_hash"])


def _add_sample_space(admin: Member) -> None:
    folder, _ = create_folder(owner=admin, name="Launch", visibility="workspace")
    for title, content in samples.DOCUMENTS.items():
        create_document(owner=admin, title=title, content=content, folder_id=folder.pk)
    style = create_document(
        owner=admin, title="House style", content=samples.SKILL, visibility="workspace"
    )
    skill = register_skill(member=admin, document_id=style.pk)
    create_space(
        owner=admin,
        name="Launch",
        description=samples.SPACE_DESCRIPTION,
        visibility="workspace",
        references={"folder_ids": [folder.pk], "skill_slugs": [skill.slug]},
    )
