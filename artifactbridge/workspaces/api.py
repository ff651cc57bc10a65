"""REST: me, the workspace, members, invitations, tokens and the audit log."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.workspaces import audit, invitations, members, tokens
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import ApiToken, AuditEntry, Link, Member, Scope, Workspace
from artifactbridge.workspaces.rest import ApiListView, ApiView


class WorkspaceSerializer(serializers.ModelSerializer[Workspace]):
    class Meta:
        model = Workspace
        fields = ["id", "name", "spaces_enabled"]


class WorkspaceChange(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100, required=False)
    spaces_enabled = serializers.BooleanField(required=False)


class WorkspaceMemberSerializer(serializers.ModelSerializer[Member]):
    name = serializers.CharField()
    email = serializers.CharField(source="user.email")

    class Meta:
        model = Member
        fields = ["id", "name", "email", "is_admin", "created_at"]


class RoleChange(serializers.Serializer[Any]):
    is_admin = serializers.BooleanField()


class TokenSerializer(serializers.ModelSerializer[ApiToken]):
    scopes = serializers.ListField(child=serializers.ChoiceField(Scope.values))

    class Meta:
        model = ApiToken
        fields = ["id", "name", "scopes", "created_at", "expires_at", "last_used_at"]


class MeSerializer(serializers.Serializer[ApiToken]):
    id = serializers.UUIDField(source="member.id")
    name = serializers.CharField(source="member.name")
    email = serializers.CharField(source="member.user.email")
    is_admin = serializers.BooleanField(source="member.is_admin")
    workspace = WorkspaceSerializer(source="member.workspace")
    token = TokenSerializer(source="*")


class InvitationSerializer(serializers.ModelSerializer[Link]):
    email = serializers.CharField()

    class Meta:
        model = Link
        fields = ["id", "email", "is_admin", "created_at", "expires_at"]


class NewInvitation(serializers.Serializer[Any]):
    email = serializers.EmailField(max_length=254)
    is_admin = serializers.BooleanField(default=False)


class IssuedInvitation(InvitationSerializer):
    url = serializers.CharField(allow_null=True, help_text="Shown once; null in a replay.")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "url"]


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    actor = WorkspaceMemberSerializer(allow_null=True)

    class Meta:
        model = AuditEntry
        fields = ["id", "created_at", "action", "actor", "data"]


class AuditFilter(serializers.Serializer[Any]):
    action = serializers.CharField(required=False, allow_blank=True, max_length=60)
    actor_id = serializers.UUIDField(required=False)


class Me(ApiView):
    """Who this token acts as, and in which workspace."""

    serializer_class = MeSerializer

    def get(self, request: Request) -> Response:
        return Response(MeSerializer(self.token).data)


class CurrentWorkspace(ApiView):
    serializer_class = WorkspaceSerializer
    write_scope = Scope.ADMIN

    def get(self, request: Request) -> Response:
        return Response(WorkspaceSerializer(self.member.workspace).data)

    @extend_schema(request=WorkspaceChange)
    def patch(self, request: Request) -> Response:
        workspace = members.change_workspace(actor=self.member, **self.parse(WorkspaceChange))
        return Response(WorkspaceSerializer(workspace).data)


class Members(ApiListView):
    serializer_class = WorkspaceMemberSerializer
    queryset = Member.objects.none()

    def get_queryset(self) -> QuerySet[Member]:
        return members.colleagues(self.member)


class OneMember(ApiView):
    serializer_class = WorkspaceMemberSerializer
    write_scope = Scope.ADMIN

    def get(self, request: Request, member_id: UUID) -> Response:
        member = found(members.colleagues(self.member), "member", pk=member_id)
        return Response(WorkspaceMemberSerializer(member).data)

    @extend_schema(request=RoleChange)
    def patch(self, request: Request, member_id: UUID) -> Response:
        role = self.parse(RoleChange)
        member = members.change_role(actor=self.member, member_id=member_id, **role)
        return Response(WorkspaceMemberSerializer(member).data)

    def delete(self, request: Request, member_id: UUID) -> Response:
        members.remove_member(actor=self.member, member_id=member_id)
        return Response(status=204)


class Invitations(ApiListView):
    serializer_class = InvitationSerializer
    queryset = Link.objects.none()
    read_scope = write_scope = Scope.ADMIN
    replays_posts = False

    def get_queryset(self) -> QuerySet[Link]:
        return invitations.pending(self.member)

    @extend_schema(request=NewInvitation, responses={201: IssuedInvitation})
    def post(self, request: Request) -> Response:
        url = None

        def write() -> dict[str, Any]:
            nonlocal url
            invitation, url = invitations.invite(actor=self.member, **self.parse(NewInvitation))
            return dict(InvitationSerializer(invitation).data)

        # The link stays out of the stored answer.
        return Response(self.once(write) | {"url": url}, status=201)


class OneInvitation(ApiView):
    serializer_class = InvitationSerializer
    write_scope = Scope.ADMIN

    def delete(self, request: Request, invitation_id: UUID) -> Response:
        invitations.revoke(actor=self.member, invitation_id=invitation_id)
        return Response(status=204)


class Tokens(ApiListView):
    """The member's own tokens. New ones are made in Settings, so a token cannot renew itself."""

    serializer_class = TokenSerializer
    queryset = ApiToken.objects.none()

    def get_queryset(self) -> QuerySet[ApiToken]:
        return self.member.api_tokens.all()


class OneToken(ApiView):
    serializer_class = TokenSerializer

    def delete(self, request: Request, token_id: UUID) -> Response:
        tokens.revoke_token(member=self.member, token_id=token_id)
        return Response(status=204)


@extend_schema(parameters=[AuditFilter])
class AuditLog(ApiListView):
    serializer_class = AuditEntrySerializer
    queryset = AuditEntry.objects.none()
    read_scope = Scope.ADMIN

    def get_queryset(self) -> QuerySet[AuditEntry]:
        return audit.entries(self.member, **self.parse(AuditFilter))
