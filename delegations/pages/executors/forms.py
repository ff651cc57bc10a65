"""What the pages' forms have in common."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework import serializers

from artifactbridge.core.errors import Invalid
from artifactbridge.workspaces.access import current_members
from artifactbridge.workspaces.models import Member


def posted(request: HttpRequest, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
    """A form's fields, checked as the REST call checks them. An empty number is left out."""
    fields = shape().fields
    data: dict[str, Any] = {
        name: value
        for name, value in request.POST.items()
        if value or isinstance(fields.get(name), serializers.CharField)
    }
    if "visibility" in data:
        data["member_ids"] = request.POST.getlist("member_ids")
    form = shape(data=data)
    if not form.is_valid():
        name, problems = next(iter(form.errors.items()))
        problem = problems[0] if isinstance(problems, list) else "One of them is not valid."
        raise Invalid(f"{name.replace('_', ' ').capitalize()}: {problem}")
    return dict(form.validated_data)


def members_to_pick(member: Member) -> QuerySet[Member]:
    return current_members().filter(workspace=member.workspace_id).order_by("user__name")
