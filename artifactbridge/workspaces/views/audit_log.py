from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from artifactbridge.core.errors import Invalid
from artifactbridge.workspaces import audit, exports
from artifactbridge.workspaces.models import AuditEntry, Member
from artifactbridge.workspaces.pages import admin_page
from artifactbridge.workspaces.paging import page_of

FORMATS = {
    "csv": (exports.as_csv, "text/csv; charset=utf-8"),
    "json": (exports.as_json, "application/json"),
}


class Filter(forms.Form):
    action = forms.CharField(required=False, max_length=60)
    actor_id = forms.UUIDField(required=False)


@admin_page
def audit_log(request: HttpRequest, admin: Member) -> HttpResponse:
    everyone = Member.objects.filter(workspace=admin.workspace_id).select_related("user")
    context = {
        "page": page_of(request, _entries(request, admin)),
        "actors": everyone.order_by("user__name"),
    }
    return render(request, "workspaces/audit.html", context)


@admin_page
def export(request: HttpRequest, admin: Member, extension: str) -> StreamingHttpResponse:
    write, content_type = FORMATS[extension]
    entries = _entries(request, admin)
    audit.record(admin, "audit.exported", format=extension)
    filename = f"audit-log-{timezone.now():%Y-%m-%d}.{extension}"
    return StreamingHttpResponse(
        write(entries),
        content_type=content_type,
        headers={"Content-Disposition": f'attachment; filename="{filename}"'},
    )


def _entries(request: HttpRequest, admin: Member) -> QuerySet[AuditEntry]:
    chosen = Filter(request.GET)
    if not chosen.is_valid():
        raise Invalid(f"The filter '{next(iter(chosen.errors))}' is not valid.")
    return audit.entries(admin, **chosen.cleaned_data)
