from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Forbidden, Invalid, NotFound
from artifactbridge.core.text import checked_line, checked_text
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import lock_workspace
from artifactbridge.workspaces.models import Member
from spaces.catalog.access import (
    access_skill,
    access_space,
    may_change_skill,
    modules_of,
    references_of,
    require_spaces,
)
from spaces.catalog.models import Skill, Space
from spaces.catalog.skills import checked_slug, described, slug_for
from spaces.library.access import access_document, require_manager
from spaces.library.actions.sharing import new_audience
from spaces.library.models import Document, Folder, Format, Version

MAX_REFERENCES = 1000
MAX_MODULES = 20
MAX_DESCRIPTION = 10_000
# Any of `document_ids`, `folder_ids`, `skill_slugs` and `space_ids`, each with a list.
References = Mapping[str, Iterable[Any]]
KINDS: dict[str, tuple[str, Any, str]] = {
    "document_ids": ("documents", Document, "pk"),
    "folder_ids": ("folders", Folder, "pk"),
    "skill_slugs": ("skills", Skill, "slug"),
    "space_ids": ("spaces", Space, "pk"),
}


class SpaceNameTaken(Conflict):
    code = "space_name_conflict"

    def __init__(self, space_id: UUID) -> None:
        super().__init__("You can already open a Space of that name.")
        self.space_id = space_id


@transaction.atomic
def create_space(
    *,
    owner: Member,
    name: str,
    description: str = "",
    visibility: str = "private",
    member_ids: Iterable[UUID] = (),
    references: References | None = None,
) -> Space:
    """All or nothing: one refused reference makes no Space."""
    lock_workspace(owner)
    require_spaces(owner)
    space = Space.objects.create(
        workspace_id=owner.workspace_id,
        owner=owner,
        name=_free_name(owner, name),
        description=_checked_description(description),
        audience=new_audience(owner, visibility, member_ids),
    )
    _add(owner, space, references or {})
    audit.record(owner, "space.created", id=space.pk)
    return space


@transaction.atomic
def update_space(
    *,
    member: Member,
    space_id: UUID,
    expected_revision: int | None = None,
    name: str | None = None,
    description: str | None = None,
    replace: References | None = None,
    add: References | None = None,
    remove: References | None = None,
) -> Space:
    """`replace` sets whole lists, but keeps references to what the member cannot open."""
    space = _managed(member, space_id, expected_revision)
    if name is not None and name != space.name:
        space.name = _free_name(member, name, but=space.pk)
    if description is not None:
        space.description = _checked_description(description)
    for kind in replace or {}:
        field = KINDS[kind][0]
        getattr(space, field).remove(*references_of(member, space)[field])
    for kind, keys in (remove or {}).items():
        field, _, key = KINDS[kind]
        listed = getattr(space, field)
        listed.remove(*listed.filter(**{f"{key}__in": list(keys)}))
    _add(member, space, replace or {})
    _add(member, space, add or {})
    space.revision, space.updated_at = space.revision + 1, timezone.now()
    space.save()
    return space


@transaction.atomic
def delete_space(*, member: Member, space_id: UUID, expected_revision: int | None = None) -> None:
    """Touches nothing that it pointed to."""
    space = _managed(member, space_id, expected_revision)
    for field, _, _ in KINDS.values():
        getattr(space, field).clear()
    space.included_by.clear()
    space.name, space.description, space.deleted_at = "", "", timezone.now()
    space.save()
    audit.record(member, "space.deleted", id=space.pk)


@transaction.atomic
def register_skill(
    *, member: Member, document_id: UUID, slug: str = "", module_ids: Iterable[UUID] = ()
) -> Skill:
    """Pins the document and its modules as they are now. The slug defaults to its name's."""
    lock_workspace(member)
    document = access_document(member, document_id)
    skill = Skill(workspace_id=member.workspace_id, document=document, registered_by=member)
    _pin(skill, _skill_text(document))
    skill.slug = checked_slug(slug or slug_for(skill.name))
    if Skill.objects.filter(workspace=member.workspace_id, slug=skill.slug).exists():
        raise Conflict(f"The slug {skill.slug} is taken.", code="skill_slug_conflict")
    skill.save()
    _set_modules(member, skill, module_ids)
    audit.record(member, "skill.registered", id=skill.pk)
    return skill


@transaction.atomic
def update_skill(
    *, member: Member, slug: str, repin: bool = False, module_ids: Iterable[UUID] | None = None
) -> Skill:
    """`repin` makes the current versions the registered ones."""
    skill = _changeable(member, slug)
    if module_ids is not None:
        _set_modules(member, skill, module_ids)
    if repin:
        _pin(skill, _skill_text(skill.document))
        skill.save()
        for module in modules_of(member, skill).select_related("document__head"):
            module.registered_version = module.document.current
            module.save()
    audit.record(member, "skill.updated", id=skill.pk)
    return skill


@transaction.atomic
def unregister_skill(*, member: Member, slug: str) -> None:
    """Its documents stay."""
    skill = _changeable(member, slug)
    audit.record(member, "skill.unregistered", id=skill.pk)
    skill.delete()


def _managed(member: Member, space_id: UUID, expected_revision: int | None) -> Space:
    lock_workspace(member)
    space = access_space(member, space_id)
    require_manager(member, space)
    if expected_revision not in (None, space.revision):
        raise Conflict(
            f"This Space has changed and is now at revision {space.revision}.",
            code="space_revision_conflict",
        )
    return space


def _free_name(member: Member, name: str, but: UUID | None = None) -> str:
    """Only Spaces that the member can open count: a refusal would reveal a hidden one's name."""
    name = checked_line(name, "The name", limit=100)
    for pk, taken in Space.objects.visible_to(member).values_list("pk", "name"):
        if taken.casefold() == name.casefold() and pk != but:
            raise SpaceNameTaken(pk)
    return name


def _checked_description(description: str) -> str:
    return checked_text(description, "The description", limit=MAX_DESCRIPTION, required=False)


def _add(member: Member, space: Space, references: References) -> None:
    for kind, keys in references.items():
        field, model, key = KINDS[kind]
        wanted, listed = set(keys), getattr(space, field)
        too_many = Invalid(f"A Space lists at most {MAX_REFERENCES:,} {field}.")
        if len(wanted) > MAX_REFERENCES:
            raise too_many
        rows = model.objects.visible_to(member).filter(**{f"{key}__in": wanted})
        ids = list(rows.values_list("pk", flat=True))
        if len(ids) < len(wanted):
            raise NotFound(f"One of the {field} does not exist, or you cannot open it.")
        if space.pk in ids:
            raise Invalid("A Space cannot include itself.")
        listed.add(*ids)
        if listed.count() > MAX_REFERENCES:
            raise too_many


def _changeable(member: Member, slug: str) -> Skill:
    lock_workspace(member)
    skill = access_skill(member, slug)
    if not may_change_skill(member, skill):
        raise Forbidden("Only the member who registered it, or its document's owner, can do this.")
    return skill


def _skill_text(document: Document) -> Version:
    if document.format != Format.MARKDOWN:
        raise Invalid("A skill and its modules must be Markdown documents.")
    if document.archived_at:
        raise Invalid("An archived document cannot be part of a skill. Restore it first.")
    return document.current


def _pin(skill: Skill, version: Version) -> None:
    skill.registered_version = version
    skill.name, skill.description = described(version)


def _set_modules(member: Member, skill: Skill, module_ids: Iterable[UUID]) -> None:
    """Those that stay keep their pins, and those that the member cannot open stay."""
    wanted = [pk for pk in dict.fromkeys(module_ids) if pk != skill.document_id]
    modules_of(member, skill).exclude(document__in=wanted[:MAX_MODULES]).delete()
    kept = set(skill.modules.values_list("document", flat=True))
    if len(kept.union(wanted)) > MAX_MODULES:
        raise Invalid(f"A skill has at most {MAX_MODULES} modules.")
    for document in [access_document(member, pk) for pk in wanted]:
        if document.pk not in kept:
            skill.modules.create(document=document, registered_version=_skill_text(document))
