"""The base of every /api/v1 view: token, scope and Idempotency-Key."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, generics, permissions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.core.idempotency import Answer, once
from artifactbridge.workspaces import tokens
from artifactbridge.workspaces.models import ApiToken, Member, Scope, User


class TokenAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken]:
        token = tokens.authenticate(
            request.headers.get("Authorization", ""),
            request.headers.get("X-ArtifactBridge-Workspace"),
        )
        return token.member.user, token


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A personal afb_ token."}


class ApiView(generics.GenericAPIView[Any]):
    """Reads need `read_scope` and everything else `write_scope`; `admin` also needs the role.

    A POST is replayed whole for a repeated Idempotency-Key. A view that calls out, or whose
    reply holds text that can be erased, sets `replays_posts = False` and calls `self.once`.
    """

    authentication_classes = [TokenAuthentication]
    permission_classes = [permissions.IsAuthenticated]
    read_scope: ClassVar[str] = Scope.READ
    write_scope: ClassVar[str] = Scope.WRITE
    replays_posts: ClassVar[bool] = True
    token: ApiToken
    member: Member

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        assert isinstance(request.auth, ApiToken)
        self.token, self.member = request.auth, request.auth.member
        is_read = request.method in permissions.SAFE_METHODS
        tokens.require_scope(self.token, self.read_scope if is_read else self.write_scope)
        if "Idempotency-Key" in request.headers and request.method == "POST":
            # Read before parsing consumes the stream.
            self._request_body = request.body
            if self.replays_posts and hasattr(self, "post"):
                self.post: Callable[..., Response] = self._replaying(self.post)

    def parse(self, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        """The validated body; for a GET, the validated query string."""
        is_get = self.request.method in permissions.SAFE_METHODS
        serializer = shape(data=self.request.query_params if is_get else self.request.data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def once(self, write: Callable[[], Answer]) -> Answer:
        key = self.request.headers.get("Idempotency-Key")
        request = self.request.path.encode() + self._request_body if key else b""
        return once(f"rest:{self.member.pk}", key, write, request=request)[0]

    def _replaying(self, post: Callable[..., Response]) -> Callable[..., Response]:
        @wraps(post)
        def replaying(*args: Any, **kwargs: Any) -> Response:
            def write() -> Answer:
                response = post(*args, **kwargs)
                return {"data": response.data, "status": response.status_code}

            return Response(**self.once(write))

        return replaying


class ApiListView(ApiView, generics.ListAPIView[Any]):
    """GET lists `get_queryset()` through `serializer_class`, in keyset pages."""
