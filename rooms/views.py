from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from rooms.files import access_file
from rooms.models import File


def file_response(file: File) -> HttpResponse:
    response = HttpResponse(file.content, file.image_type or "application/octet-stream")
    if not file.image_type:
        response["Content-Disposition"] = content_disposition_header(True, file.name) or ""
    response["Cache-Control"] = "private, max-age=300"
    return response


@require_safe
@member_page
def show_file(request: HttpRequest, member: Member, file_id: UUID) -> HttpResponse:
    return file_response(access_file(member, file_id))
