"""Checks a form with the serializer of its REST call."""

from typing import Any

from django.http import HttpRequest
from rest_framework import serializers

from artifactbridge.core.errors import Invalid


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
