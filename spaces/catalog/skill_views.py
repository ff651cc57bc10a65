from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.ui.inputs import id_in, ids_in
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of
from spaces.catalog import actions
from spaces.catalog.access import may_change_skill, modules_of
from spaces.catalog.models import Skill, SkillModule
from spaces.catalog.skills import described, slug_for
from spaces.catalog.views import CHOICES
from spaces.library.access import access_document
from spaces.library.models import Document, Format
from spaces.library.search import titled
from spaces.library.views.documents import reading


def _opened(member: Member, skill_id: UUID) -> Skill:
    return found(Skill.objects.visible_to(member).select_related("document"), "skill", pk=skill_id)


@member_page
def listing(request: HttpRequest, member: Member) -> HttpResponse:
    skills = Skill.objects.visible_to(member).select_related("document")
    return render(request, "catalog/skills.html", {"page": page_of(request, skills, "slug")})


@member_page
def choices(request: HttpRequest, member: Member) -> HttpResponse:
    """Markdown documents, to be a skill or its modules."""
    documents = Document.objects.visible_to(member).active().filter(format=Format.MARKDOWN)
    rows = titled(documents, request.GET.get("q", "")).order_by("-updated_at")[:CHOICES]
    kind = "module_ids" if "modules" in request.GET else "document_id"
    group = {"label": "Documents", "kind": kind, "rows": [(row, row.pk) for row in rows]}
    return render(request, "catalog/choices.html", {"groups": [group] if rows else []})


@member_page
def new(request: HttpRequest, member: Member) -> HttpResponse:
    document_id = id_in(request.GET, "document_id")
    if document_id is None:
        return redirect("/skills")
    if request.method == "POST":
        slug = request.POST.get("slug", "").strip()
        return redirect(actions.register_skill(member=member, document_id=document_id, slug=slug))
    document = access_document(member, document_id)
    name, description = described(document.current)
    context = {"document": document, "description": description, "slug": slug_for(name)}
    return render(request, "catalog/new_skill.html", context)


@member_page
def show(request: HttpRequest, member: Member, skill_id: UUID) -> HttpResponse:
    skill = _opened(member, skill_id)
    modules = list(modules_of(member, skill).select_related("document"))
    rows: list[Skill | SkillModule] = [skill, *modules]
    context = {
        "skill": skill,
        "modules": modules,
        "is_behind": any(row.registered_version_id != row.document.head_id for row in rows),
        "may_change": may_change_skill(member, skill),
        "text": reading(skill.registered_version.content, Format.MARKDOWN),
    }
    return render(request, "catalog/skill.html", context)


@require_POST
@member_page
def change(request: HttpRequest, member: Member, skill_id: UUID) -> HttpResponse:
    skill = _opened(member, skill_id)
    kept = modules_of(member, skill).exclude(document__in=ids_in(request.POST, "remove"))
    actions.update_skill(
        member=member,
        slug=skill.slug,
        repin="repin" in request.POST,
        module_ids=[
            *kept.values_list("document", flat=True),
            *ids_in(request.POST, "module_ids"),
        ],
    )
    return redirect(skill)


@require_POST
@member_page
def unregister(request: HttpRequest, member: Member, skill_id: UUID) -> HttpResponse:
    actions.unregister_skill(member=member, slug=_opened(member, skill_id).slug)
    messages.success(request, "Skill removed. Its documents were kept.")
    return redirect("/skills")
