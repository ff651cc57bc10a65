"""Random workspaces, compared with a plain model of who may see what."""

from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from artifactbridge.workspaces.audiences import change_audience, create_audience
from artifactbridge.workspaces.models import Workspace
from delegations.lifecycle.models import Delegation
from spaces.catalog.actions import create_space, register_skill
from spaces.catalog.models import Space
from spaces.library.actions.documents import create_document
from spaces.library.actions.folders import create_folder
from spaces.library.models import Document, Folder
from tests.agent_gateway.tools.direct import DirectTask

# Who can open a thing. The task's sender can open the first two.
EVERYONE, SENDER, OTHER = "everyone", "sender", "other"
DOCUMENTS, FOLDERS, SKILLS, SPACES = 7, 4, 2, 3


@dataclass
class Thing:
    audience: str
    is_foreign: bool = False
    is_gone: bool = False  # archived, or deleted
    room_audience: str | None = None
    parent: int | None = None
    word: str = ""
    references: dict = field(default_factory=dict)

    @property
    def opens(self):
        return not self.is_foreign and bool({self.audience, self.room_audience} - {OTHER, None})


@dataclass
class World:
    documents: list
    folders: list
    spaces: list
    listed: set
    spaces_enabled: bool
    # The task's Space is the first. The first documents are also skills.

    def reached_spaces(self):
        def enter(n, seen):
            if n not in seen and self.spaces[n].opens and not self.spaces[n].is_gone:
                seen.add(n)
                for included in self.spaces[n].references["spaces"]:
                    enter(included, seen)
            return seen

        return enter(0, set()) if self.spaces_enabled else set()

    def referenced(self, spaces, kind):
        return {n for space in spaces for n in self.spaces[space].references[kind]}

    def reached_documents(self, spaces):
        def is_reached(folder):
            return (
                folder is not None
                and self.folders[folder].opens
                and (
                    folder in self.referenced(spaces, "folders")
                    or is_reached(self.folders[folder].parent)
                )
            )

        return {
            n
            for n, document in enumerate(self.documents)
            if document.opens
            and (n in self.referenced(spaces, "documents") or is_reached(document.parent))
        }

    def readable(self):
        return self.reached_documents(self.reached_spaces()) | {
            n
            for n, document in enumerate(self.documents)
            if document.opens
            and (n in self.listed or EVERYONE in (document.audience, document.room_audience))
        }

    def active(self, numbers):
        return {n for n in numbers if not self.documents[n].is_gone}


audiences = st.sampled_from([SENDER, SENDER, EVERYONE, OTHER])
rarely = st.sampled_from([False] * 5 + [True])


def some_of(count):
    return st.sets(st.integers(0, count - 1), max_size=3)


def things(count, **fields):
    thing = st.builds(Thing, audience=audiences, is_foreign=rarely, **fields)
    return st.lists(thing, min_size=count, max_size=count)


worlds = st.builds(
    World,
    documents=things(
        DOCUMENTS,
        is_gone=rarely,
        room_audience=st.sampled_from([None] * 5 + [SENDER, EVERYONE, OTHER]),
        parent=st.sampled_from([*range(FOLDERS), None]),
        word=st.sampled_from(["apple", "pear"]),
    ),
    folders=st.tuples(
        *(things(1, parent=st.sampled_from([*reversed(range(n)), None])) for n in range(FOLDERS))
    ).map(lambda lists: [folder for [folder] in lists]),
    spaces=things(
        SPACES,
        is_gone=rarely,
        references=st.fixed_dictionaries(
            {
                "documents": some_of(DOCUMENTS),
                "folders": some_of(FOLDERS),
                "skills": some_of(SKILLS),
                "spaces": some_of(SPACES),
            }
        ),
    ),
    listed=some_of(DOCUMENTS),
    spaces_enabled=st.sampled_from([True] * 9 + [False]),
)


def build(world, sender, other, outsider):
    """Writes rows directly, so it also makes what no action would: links across workspaces."""

    def owner_of(thing):
        return outsider if thing.is_foreign else other

    def shared(thing, audience, name):
        granted = [sender.pk] if name == SENDER and not thing.is_foreign else []
        change_audience(audience, everyone=name == EVERYONE, member_ids=granted)
        return audience

    def pk_of(rows, n):
        return None if n is None else rows[n].pk

    folders, documents, skills, spaces = [], [], [], []
    for n, thing in enumerate(world.folders):
        folders.append(create_folder(owner=owner_of(thing), name=f"F{n}")[0])
        Folder.objects.filter(pk=folders[n].pk).update(parent=pk_of(folders, thing.parent))
    for n, thing in enumerate(world.documents):
        owner, room = owner_of(thing), None
        if thing.room_audience:
            room = shared(thing, create_audience(owner, everyone=False), thing.room_audience)
        documents.append(
            create_document(owner=owner, title=f"D{n}", content=thing.word, room_audience=room)
        )
        if n < SKILLS:
            skills.append(register_skill(member=owner, document_id=documents[n].pk, slug=f"s{n}"))
        Document.objects.filter(pk=documents[n].pk).update(
            folder=pk_of(folders, thing.parent),
            archived_at=timezone.now() if thing.is_gone else None,
        )
    for n, thing in enumerate(world.spaces):
        spaces.append(create_space(owner=owner_of(thing), name=f"S{n}"))
    rows = {"documents": documents, "folders": folders, "skills": skills, "spaces": spaces}
    for space, thing in zip(spaces, world.spaces, strict=True):
        for kind, numbers in thing.references.items():
            getattr(space, kind).add(*(rows[kind][n] for n in numbers))
        if thing.is_gone:
            Space.objects.filter(pk=space.pk).update(deleted_at=timezone.now())
    described = [*world.folders, *world.documents, *world.spaces]
    for row, thing in zip([*folders, *documents, *spaces], described, strict=True):
        shared(thing, row.audience, thing.audience)
    Workspace.objects.filter(pk=sender.workspace_id).update(spaces_enabled=world.spaces_enabled)
    return documents, spaces[0]


def numbers(items, name="title"):
    found = [int(item[name][1:]) for item in items]
    assert len(found) == len(set(found))
    return set(found)


def paged(task, page, name, key, **options):
    items = page["items"]
    while page["has_more"]:
        page = task.call("read_space_context", cursor=page["next_cursor"], **options)[name]
        items += page["items"]
    assert page["total"] == len(items)
    return numbers(items, key)


def check_documents(world, task, documents):
    answers = [task.call("read_document", document_id=document.pk) for document in documents]
    assert numbers(answer for answer in answers if "error" not in answer) == world.readable()
    listed = world.active(world.readable())
    assert numbers(task.call("list_documents")["documents"]) == listed
    apples = {n for n in listed if world.documents[n].word == "apple"}
    assert numbers(task.call("search_documents", query="apple")["documents"]) == apples
    # Access comes before the limit.
    best = numbers(task.call("search_documents", query="apple", limit=1)["documents"])
    assert best <= apples
    assert len(best) == min(1, len(apples))


def check_space(world, task, include_archived):
    options = {"limit": 1, "include_archived": include_archived}
    context, spaces = task.call("read_space_context", **options), world.reached_spaces()
    if not spaces:
        assert context["error"] == task.call("read_skill", slug="s0")["error"]
        assert context["error"] == "space_unavailable"
        return
    shown = set if include_archived else world.active
    everything, direct = shown(world.reached_documents(spaces)), shown(world.reached_documents({0}))
    skills = world.active(n for n in world.referenced(spaces, "skills") if world.documents[n].opens)
    for name, key, expected in [
        ("direct_documents", "title", direct),
        ("included_documents", "title", everything - direct),
        ("skills", "slug", skills),
    ]:
        assert paged(task, context[name], name, key, **options) == expected
        assert context["counts"][name] == len(expected)
    assert context["counts"]["documents"] == len(everything)
    assert context["counts"]["included_spaces"] == len(spaces) - 1
    loaded = [task.call("read_skill", slug=f"s{n}") for n in range(SKILLS)]
    assert numbers((skill for skill in loaded if "error" not in skill), "slug") == skills
    for letter, described in [("D", world.documents), ("F", world.folders), ("S", world.spaces)]:
        hidden = [f"{letter}{n}" for n, thing in enumerate(described) if not thing.opens]
        assert not [name for name in hidden if name in context["overview"]]


@settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(world=worlds, include_archived=st.booleans())
def test_a_task_sees_exactly_what_the_model_allows(
    world, include_archived, member, colleague, outsider, room, make_agent
):
    with transaction.atomic():
        documents, space = build(world, member, colleague, outsider)
        task = DirectTask(member, room, make_agent())
        # As if the sender had held all this when they sent the task, and may have lost it since.
        listed = [str(documents[n].pk) for n in world.listed]
        Delegation.objects.filter(pk=task.id).update(space=space, document_ids=listed)

        check_documents(world, task, documents)
        check_space(world, task, include_archived)
        transaction.set_rollback(True)
