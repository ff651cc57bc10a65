from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from artifactbridge.core.links import public_url
from artifactbridge.workspaces.audiences import VISIBILITIES
from rooms.files import markdown_for
from rooms.models import AuthorKind, Event, File, Room


@extend_schema_field(str)
class PageUrlField(serializers.Field[Any, Any, str, Any]):
    def __init__(self) -> None:
        super().__init__(source="get_absolute_url", read_only=True)

    def to_representation(self, value: str) -> str:
        return public_url(value)


class RoomSerializer(serializers.ModelSerializer[Room]):
    url = PageUrlField()
    visibility = serializers.ChoiceField(VISIBILITIES, source="audience.visibility")
    owner_id = serializers.UUIDField()
    space_id = serializers.UUIDField(allow_null=True)
    closed = serializers.BooleanField(source="is_closed")

    class Meta:
        model = Room
        fields = (
            "id",
            "url",
            "title",
            "visibility",
            "owner_id",
            "members_may_delegate",
            "space_id",
            "closed",
            "last_seq",
            "last_activity_at",
            "created_at",
        )


class NewRoomSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=200)
    visibility = serializers.ChoiceField(VISIBILITIES, default="workspace")
    member_ids = serializers.ListField(child=serializers.UUIDField(), default=list, max_length=1000)


class RoomChangeSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=200, required=False)
    space_id = serializers.UUIDField(required=False, allow_null=True)
    members_may_delegate = serializers.BooleanField(required=False)
    visibility = serializers.ChoiceField(VISIBILITIES, required=False)
    member_ids = serializers.ListField(
        child=serializers.UUIDField(),
        required=False,
        max_length=1000,
        help_text="Replaces the list of those who can open the Room while it is private.",
    )


class AuthorSerializer(serializers.Serializer[Event]):
    kind = serializers.ChoiceField(AuthorKind.values, source="author_kind")
    name = serializers.CharField(source="author_name")


class EventSerializer(serializers.ModelSerializer[Event]):
    author = AuthorSerializer(source="*")

    class Meta:
        model = Event
        fields = (
            "id",
            "seq",
            "type",
            "body",
            "author",
            "delegation_id",
            "in_reply_to_id",
            "data",
            "erased_at",
            "created_at",
        )


class EventQuerySerializer(serializers.Serializer[Any]):
    after = serializers.IntegerField(default=0, min_value=0, max_value=2**62)
    limit = serializers.IntegerField(default=100, min_value=1, help_text="At most 500 come back.")


class EventPageSerializer(serializers.Serializer[Any]):
    results = EventSerializer(many=True)
    next = serializers.CharField(allow_null=True)


class NewImageSerializer(serializers.Serializer[Any]):
    data_base64 = serializers.CharField(help_text="PNG, JPEG, WebP or GIF, up to 3 MiB.")


class ImageSerializer(serializers.Serializer[File]):
    id = serializers.UUIDField()
    room_id = serializers.UUIDField()
    url = PageUrlField()
    markdown = serializers.SerializerMethodField()

    def get_markdown(self, file: File) -> str:
        return markdown_for(file)
