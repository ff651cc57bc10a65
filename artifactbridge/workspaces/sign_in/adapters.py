"""How allauth's password sign-in fits this product."""

from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from artifactbridge.workspaces import audit
from artifactbridge.workspaces.models import User


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "The e-mail address or the password is wrong.",
        "too_many_login_attempts": "Too many wrong attempts. Try again in five minutes.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_client_ip(self, request: HttpRequest) -> str:
        """Behind a proxy of our own network, the address that the proxy itself appended."""
        peer = str(request.META.get("REMOTE_ADDR", ""))
        forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
        with suppress(ValueError):
            if not ip_address(peer).is_global:
                return str(ip_address(forwarded))
        return peer

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        audit.record_for_account(user, "account.signed_in")

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        # Signing in and out speak for themselves.
        if not template.startswith("account/messages/logged_"):
            super().add_message(request, level, template, *args, **kwargs)

    def send_notification_mail(self, template: str, user: User, *args: Any, **kwargs: Any) -> None:
        """allauth's notice of a changed second factor goes to the audit log instead."""
        if template.startswith("mfa/"):
            audit.record_for_account(user, f"account.{template.rpartition('/')[2]}")

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Someone who has only single sign-on has nothing here to be asked for."""
        return bool(self.get_reauthentication_methods(self.request.user))
