"""A workspace with something on every page, in ordinary words or in awkward ones."""

from types import SimpleNamespace

from django.db import transaction

from artifactbridge.inbox import webhooks
from artifactbridge.workspaces import invitations, tokens
from artifactbridge.workspaces.models import User, Workspace
from delegations.executors.actions import add_pooled_agent
from delegations.lifecycle import actions as tasks
from delegations.triggers.messages import post_message
from delegations.triggers.schedules import create_schedule
from delegations.triggers.webhooks import create_webhook
from rooms import actions as rooms
from rooms.access import lock_room
from rooms.events import Author, append_event
from spaces.catalog.actions import create_space, register_skill
from spaces.library.actions import documents, folders, proposals
from spaces.library.models import Document
from tests.peers.hermes import Hermes
from tests.processes import eventually

RESULT = """Three things stand between us and the launch:

| Risk | Owner | Needed by |
|---|---|---|
| Pricing page shows the old tiers | Marketing | 12 March |
| Migration guide is unreviewed | Docs | 14 March |
| No rollback rehearsal yet | Platform | 17 March |

I would **start with the rehearsal**: it is the only one that can move the date."""
PLAN = "# Launch plan\n\nWe launch on 18 March.\n\n## Steps\n\n- Update pricing\n- Tell customers\n"
CODE = "The flag is ready:\n\n```python\nif flags.enabled('new_pricing'):\n    show(tiers[:3])\n```"
MARKUP = "<img src=x class=injected>\"'><b class=injected>"


def ordinary(text, limit):
    return text


def awkward(text, limit):
    """Markup, a right-to-left override and no place to break, up to the field's limit."""
    if limit <= 200:
        return f"{text} {MARKUP}\u202eשלום{'W' * limit}"[:limit]
    link = f"[a](javascript:alert(1)) https://example.com/{'path' * 80}"
    table = f"|{' column |' * 30}\n|{'-|' * 30}\n|{' value |' * 30}"
    more = [MARKUP, link, "W" * 300, "مرحبا بالعالم، هذه رسالة.", table, f"```\n{'x' * 400}\n```"]
    return "\n\n".join([text, *more])


def agent_name(role, word):
    """An agent's name may hold no angle bracket and no invisible character."""
    return role if word is ordinary else f"{role} \"' class=injected שלום{'W' * 100}"[:100]


def fill_library(admin, word):
    folder, _ = folders.create_folder(owner=admin, name=word("Launch", 100), visibility="workspace")
    plan, voice, _ = (
        documents.create_document(
            owner=admin, title=word(title, 200), content=word(PLAN, 5000), **fields
        )
        for title, fields in {
            "Launch plan": {"visibility": "workspace"},
            "Brand voice": {"folder_id": folder.pk},
            "Support handbook": {"source_url": "https://wiki.example.com/support"},
        }.items()
    )
    documents.create_document(
        owner=admin,
        title=word("Pricing mock-up", 200),
        content="<!doctype html><html lang=en><title>Pricing</title><main><h1>Pricing</h1></main>",
        format="html",
    )
    documents.edit_document(
        member=admin, document_id=plan.pk, base_version_id=None, content=word(f"{PLAN}- Go\n", 5000)
    )
    skill = register_skill(member=admin, document_id=voice.pk, slug="brand-voice")
    space = create_space(
        owner=admin,
        name=word("Marketing", 100),
        description=word("What we say in public, and how we say it.", 5000),
        references={
            "document_ids": [plan.pk],
            "folder_ids": [folder.pk],
            "skill_slugs": [skill.slug],
        },
    )
    return plan, space


def fill_workspace(admin, member, connect, rest, word):
    Workspace.objects.filter(pk=admin.workspace_id).update(name=word("Example", 100))
    for person in (admin, member):
        person.user.name = word(person.name, 100)
        User.objects.filter(pk=person.user_id).update(name=person.name)
    plan, space = fill_library(admin, word)
    names = {role: agent_name(role, word) for role in ("Hermes", "Analyst")}
    hermes, analyst = (connect(Hermes(), name, max_concurrency=2) for name in names.values())

    def ask(sender, room, agent, text, **scope):
        body = {"room_id": str(room.pk), "agent_id": agent.agent_id, **scope}
        body["body"] = word(text, 5000)
        created = rest(sender).post("/delegations", json=body)
        assert created.status_code == 201, created.text
        return created.json()["id"]

    def say(sender, room, text):
        post_message(member=sender, room_id=room.pk, body=word(text, 5000))

    def settle(room, state):
        eventually(room.delegations.filter(state=state).exists)

    hidden = rooms.create_room(member=member, title=word("Hiring", 200), private=True)
    hidden_task = ask(member, hidden, hermes, "@Hermes Draft the job post.")
    hermes.next_turn().finish("Here is a draft.")
    private = rooms.create_room(member=admin, title=word("Board update", 200), private=True)
    closed = rooms.create_room(member=admin, title=word("Winter campaign", 200))
    rooms.close_room(member=admin, room_id=closed.pk)
    support = rooms.create_room(member=admin, title=word("Support triage", 200))
    say(member, support, CODE)
    ask(admin, support, hermes, "@Hermes Group this week’s tickets by cause.")
    hermes.next_turn().fail()
    settle(support, "failed")
    canceled = ask(admin, support, hermes, "@Hermes Draft replies to the oldest ten.")
    hermes.next_turn()
    tasks.cancel(member=admin, delegation_id=canceled)

    room = rooms.create_room(member=admin, title=word("Spring launch", 200))
    say(member, room, "The date is confirmed: 18 March. What could still go wrong?")
    scope = {"space_id": str(space.pk), "writable_document_ids": [str(plan.pk)]}
    ask(admin, room, hermes, "@Hermes Read the launch plan and list the open risks.", **scope)
    turn = hermes.next_turn()
    turn.call("read_room")
    with transaction.atomic():
        proposal = proposals.propose_change(
            member=admin,
            document_id=plan.pk,
            content=word(PLAN.replace("- Tell", "- Rehearse the rollback\n- Tell all"), 5000),
            summary=word("Adds the rollback rehearsal", 200),
            agent_name=names["Hermes"],
            room_id=room.pk,
        )
        data = {"proposal_id": str(proposal.pk), "document_id": str(plan.pk)}
        append_event(lock_room(room.pk), "proposal", Author("agent", names["Hermes"]), data=data)
    turn.finish(word(RESULT, 5000))
    settle(room, "answered")
    ask(admin, support, analyst, "@Analyst Chart the reply times.")
    analyst.next_turn().finish(word("[INPUT_REQUIRED] For this month, or the whole quarter?", 5000))
    settle(support, "needs_input")
    ask(member, room, analyst, "@Analyst Estimate sign-ups for the first week.")
    analyst.next_turn().call("read_room")
    ask(admin, support, analyst, "@Analyst Compare that with last year.")
    analyst.next_turn()
    ask(admin, support, analyst, "@Analyst Forecast next month’s volume.")
    ask(admin, support, hermes, "@Hermes Find duplicates among the open tickets.")
    hermes.next_turn().call("read_room")
    hermes.restart()
    eventually(support.delegations.filter(note="task_not_found").exists)

    trigger = {"member": admin, "room_id": support.pk, "agent_id": hermes.agent_id}
    trigger["instructions"] = word("Sum up what came in.", 2000)
    create_schedule(name=word("Yearly review", 100), cron="0 9 1 7 *", time_zone="UTC", **trigger)
    create_webhook(name=word("Alerts", 100), **trigger)
    pooled = add_pooled_agent(member=admin, name=agent_name("Writer", word), space_id=space.pk)
    runner = {"name": word("Runner 1", 100), "url": hermes.url, "bearer_token": "r" * 40}
    runner_id = rest(admin).post("/executors", json=runner).json()["id"]
    tokens.create_token(member=admin, name=word("Laptop", 100), scopes=["read"])
    _, invitation = invitations.invite(actor=admin, email="invited@example.com")
    webhooks.create_webhook(actor=admin, url=hermes.url, events=["proposal.decided"])
    stored = Document.objects.filter(owner=admin)
    # Pages that share their route with one that a crawl meets first.
    variants = {
        "answered task": room.delegations.get(state="answered").get_absolute_url(),
        "task with a question": support.delegations.get(state="needs_input").get_absolute_url(),
        "task in a private room": f"/tasks/{hidden_task}",
        "closed room": closed.get_absolute_url(),
        "private room settings": f"{private.get_absolute_url()}/settings",
        "pooled agent": pooled.get_absolute_url(),
        "runner": f"/settings/executors/{runner_id}",
        "html document": stored.get(format="html").get_absolute_url(),
        "synced document": stored.exclude(source_url="").get().get_absolute_url(),
        "library search": "/library?q=launch",
    }
    return SimpleNamespace(room=room, support=support, invitation=invitation, variants=variants)
