"""Who is calling, for code that runs before or beside Django's middleware."""

from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest

from artifactbridge.core.errors import Unauthorized
from artifactbridge.workspaces import tokens
from artifactbridge.workspaces.access import current_members
from artifactbridge.workspaces.models import User


def user_of_session(session_key: str) -> User | None:
    request = HttpRequest()
    request.session = SessionStore(session_key if session_key.isalnum() else None)
    user = get_user(request)
    return user if isinstance(user, User) else None


def is_member(authorization: str, session_key: str) -> bool:
    try:
        tokens.authenticate(authorization)
    except Unauthorized:
        user = user_of_session(session_key)
        return user is not None and current_members().filter(user=user).exists()
    return True
