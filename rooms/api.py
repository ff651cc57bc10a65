from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.core.rest import list_response
from artifactbridge.workspaces.rest import ApiListView, ApiView
from rooms import actions, files
from rooms import serializers as shapes
from rooms.access import access_room
from rooms.models import Room
from rooms.views import file_response

MAX_EVENTS_A_PAGE = 500


class Rooms(ApiListView):
    serializer_class = shapes.RoomSerializer
    queryset = Room.objects.none()

    def get_queryset(self) -> QuerySet[Room]:
        return Room.objects.visible_to(self.member).select_related("audience")

    @extend_schema(request=shapes.NewRoomSerializer, responses={201: shapes.RoomSerializer})
    def post(self, request: Request) -> Response:
        body = self.parse(shapes.NewRoomSerializer)
        private = body.pop("visibility") == "private"
        room = actions.create_room(member=self.member, private=private, **body)
        return Response(shapes.RoomSerializer(room).data, 201)


class RoomDetail(ApiView):
    serializer_class = shapes.RoomSerializer

    def get(self, request: Request, room_id: UUID) -> Response:
        return Response(shapes.RoomSerializer(access_room(self.member, room_id)).data)

    @extend_schema(request=shapes.RoomChangeSerializer)
    @transaction.atomic
    def patch(self, request: Request, room_id: UUID) -> Response:
        member, body = self.member, self.parse(shapes.RoomChangeSerializer)
        if "title" in body:
            actions.rename_room(member=member, room_id=room_id, title=body["title"])
        if "space_id" in body:
            actions.set_room_space(member=member, room_id=room_id, space_id=body["space_id"])
        if "members_may_delegate" in body:
            allowed = body["members_may_delegate"]
            actions.allow_delegation(member=member, room_id=room_id, allowed=allowed)
        if "visibility" in body or "member_ids" in body:
            actions.share_room(
                member=member,
                room_id=room_id,
                private=body["visibility"] == "private" if "visibility" in body else None,
                member_ids=body.get("member_ids"),
            )
        return self.get(request, room_id)


class CloseRoom(ApiView):
    @extend_schema(request=None, responses=shapes.RoomSerializer)
    def post(self, request: Request, room_id: UUID) -> Response:
        room = actions.close_room(member=self.member, room_id=room_id)
        return Response(shapes.RoomSerializer(room).data)


class ReopenRoom(ApiView):
    @extend_schema(request=None, responses=shapes.RoomSerializer)
    def post(self, request: Request, room_id: UUID) -> Response:
        room = actions.reopen_room(member=self.member, room_id=room_id)
        return Response(shapes.RoomSerializer(room).data)


class LeaveRoom(ApiView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, room_id: UUID) -> Response:
        actions.leave_room(member=self.member, room_id=room_id)
        return Response(status=204)


class Events(ApiView):
    @extend_schema(parameters=[shapes.EventQuerySerializer], responses=shapes.EventPageSerializer)
    def get(self, request: Request, room_id: UUID) -> Response:
        """Oldest first."""
        query = self.parse(shapes.EventQuerySerializer)
        room, limit = access_room(self.member, room_id), min(query["limit"], MAX_EVENTS_A_PAGE)
        events = list(room.events.filter(seq__gt=query["after"]).order_by("seq")[:limit])
        has_more = events and events[-1].seq < room.last_seq
        next_url = f"{request.path}?after={events[-1].seq}&limit={limit}" if has_more else None
        return list_response(shapes.EventSerializer(events, many=True).data, next_url)


class EraseEvent(ApiView):
    @extend_schema(request=None, responses=shapes.EventSerializer)
    def post(self, request: Request, room_id: UUID, event_id: UUID) -> Response:
        event = actions.erase_event(member=self.member, room_id=room_id, event_id=event_id)
        return Response(shapes.EventSerializer(event).data)


class Images(ApiView):
    @extend_schema(request=shapes.NewImageSerializer, responses={201: shapes.ImageSerializer})
    def post(self, request: Request, room_id: UUID) -> Response:
        """Stores an image. Put the returned Markdown in a message to show it."""
        image = files.decoded_image(self.parse(shapes.NewImageSerializer)["data_base64"])
        file = files.upload_image(member=self.member, room_id=room_id, image=image)
        return Response(shapes.ImageSerializer(file).data, 201)


class FileContent(ApiView):
    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, file_id: UUID) -> HttpResponse:
        """The bytes behind an /images/ or /files/ link."""
        return file_response(files.access_file(self.member, file_id))
