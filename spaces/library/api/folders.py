from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.workspaces.rest import ApiListView, ApiView
from spaces.library.access import access_folder
from spaces.library.actions import folders as actions
from spaces.library.actions.sharing import share
from spaces.library.api import shapes
from spaces.library.api.documents import picked
from spaces.library.models import Folder


@extend_schema_view(get=extend_schema(parameters=[shapes.FolderFilter]))
class Folders(ApiListView):
    serializer_class = shapes.LibraryFolder
    queryset = Folder.objects.none()

    def get_queryset(self) -> QuerySet[Folder]:
        folders = Folder.objects.visible_to(self.member).select_related("audience")
        return folders.filter(**self.parse(shapes.FolderFilter))

    @extend_schema(
        request=shapes.NewFolder, responses={200: shapes.LibraryFolder, 201: shapes.LibraryFolder}
    )
    def post(self, request: Request) -> Response:
        """Creates a folder, or answers 200 with the one of that name that you can open."""
        folder, is_new = actions.create_folder(owner=self.member, **self.parse(shapes.NewFolder))
        return Response(shapes.LibraryFolder(folder).data, 201 if is_new else 200)


class FolderDetail(ApiView):
    serializer_class = shapes.FullFolder

    def get(self, request: Request, folder_id: UUID) -> Response:
        return Response(shapes.FullFolder(access_folder(self.member, folder_id)).data)

    @extend_schema(request=shapes.FolderChange)
    @transaction.atomic
    def patch(self, request: Request, folder_id: UUID) -> Response:
        member, body = self.member, self.parse(shapes.FolderChange)
        folder = access_folder(member, folder_id)
        if "name" in body:
            folder = actions.rename_folder(member=member, folder_id=folder_id, name=body["name"])
        if parent := picked(body, "parent_id"):
            folder = actions.move_folder(member=member, folder_id=folder_id, **parent)
        if sharing := picked(body, "visibility", "member_ids"):
            share(member=member, thing=folder, **sharing)
        return Response(shapes.FullFolder(folder).data)

    def delete(self, request: Request, folder_id: UUID) -> Response:
        """What it holds moves up one level."""
        actions.delete_folder(member=self.member, folder_id=folder_id)
        return Response(status=204)
