"""Images that a task's messages show, as links that need no header and end with the task."""

from collections.abc import Iterable
from uuid import UUID

from django.core.signing import Signer
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from agent_gateway.mcp.tools import Json
from artifactbridge.core.errors import NotFound
from artifactbridge.core.links import public_url
from delegations.lifecycle.authority import may_act
from delegations.lifecycle.models import Delegation
from rooms.files import linked_file_ids
from rooms.models import File
from rooms.views import file_response

PATH = "api/agent-gateway/images"


def links_in(delegation: Delegation, texts: Iterable[str]) -> list[Json]:
    """Only the task's own Room's images: a pasted link to another Room's opens nothing."""
    ids = linked_file_ids("\n".join(texts))[:500]
    images = File.objects.filter(room=delegation.room_id, pk__in=ids).exclude(image_type="")
    return [
        {
            "id": image.pk,
            "content_type": image.image_type,
            "shown_as": public_url(image.get_absolute_url()),
            "url": public_url(
                f"/{PATH}/{delegation.pk}/{image.pk}/{_signature(delegation.pk, image.pk)}"
            ),
        }
        for image in sorted(images.defer("content"), key=lambda image: ids.index(image.pk))
    ]


@require_safe
def show_image(
    request: HttpRequest, delegation_id: UUID, file_id: UUID, signature: str
) -> HttpResponse:
    is_ours = constant_time_compare(signature, _signature(delegation_id, file_id))
    image = File.objects.filter(pk=file_id).first() if is_ours and may_act(delegation_id) else None
    if image is None:
        refusal = NotFound("This link works only while its task runs.")
        return JsonResponse(refusal.body(), status=refusal.status)
    response = file_response(image)
    response["Cache-Control"] = "no-store"
    return response


def _signature(delegation_id: UUID, file_id: UUID) -> str:
    return Signer(salt="task-image").signature(f"{delegation_id}/{file_id}")
