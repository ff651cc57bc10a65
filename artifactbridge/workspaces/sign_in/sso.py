"""Single sign-on through one OpenID Connect provider."""

import logging
import os
from functools import partial
from typing import Any

from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse

from artifactbridge.core.errors import Forbidden, NotFound, Refusal
from artifactbridge.core.links import public_url
from artifactbridge.core.text import scrubbed
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.members import checked_email
from artifactbridge.workspaces.models import User
from artifactbridge.workspaces.sign_in.admission import admit

logger = logging.getLogger(__name__)


class ProviderFailed(Refusal):
    status = 502
    code = "sso_failed"

    def __init__(self, cause: object) -> None:
        logger.warning("Single sign-on failed: %s", cause)
        super().__init__(
            "The identity provider could not be reached, or refused this server. "
            "The server's log has the cause."
        )


class Exchange(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def __init__(self, request: HttpRequest, provider_id: str | None = None) -> None:
        if not settings.OIDC_ISSUER:
            raise NotFound("Single sign-on is not set up.")
        super().__init__(request, settings.OIDC_PROVIDER_ID)

    def get_callback_url(self, request: HttpRequest, app: object) -> str:
        return public_url(reverse("sso-callback"))


def start(request: HttpRequest) -> Any:
    provider = Exchange(request).get_provider()
    provider.oauth2_adapter_class = Exchange
    try:
        return provider.redirect(request, "login", next_url=get_next_redirect_url(request))
    except (OSError, KeyError) as error:
        raise ProviderFailed(repr(error)) from None


def callback(request: HttpRequest) -> Any:
    try:
        return OAuth2CallbackView.adapter_view(Exchange(request))(request)
    except OSError as error:
        raise ProviderFailed(error) from None


def is_connected(user: User) -> bool:
    accounts = SocialAccount.objects.filter(user=user, provider=settings.OIDC_PROVIDER_ID)
    return bool(accounts.exists())


class SsoAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> Any:
        session = super().get_requests_session()
        if roots := os.environ.get("SSL_CERT_FILE"):
            # On each request: REQUESTS_CA_BUNDLE would override the session's own setting.
            session.request = partial(session.request, verify=roots)
        return session

    def on_authentication_error(
        self, request: HttpRequest, provider: object, exception: Exception | None, **details: Any
    ) -> None:
        if exception:
            raise ProviderFailed(exception)
        raise Forbidden("Single sign-on was canceled, refused or took too long. Sign in again.")

    @transaction.atomic
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Leaves an existing, admitted account on the login, so allauth never signs anyone up."""
        verified = [entry.email for entry in sociallogin.email_addresses if entry.verified]
        email = checked_email(verified[0]) if verified else None
        if sociallogin.is_existing:
            if email == sociallogin.user.email:
                admit(email=sociallogin.user.email, name=sociallogin.user.name)
            return
        if email is None:
            raise Forbidden("The identity provider did not give a verified e-mail address.")
        _require_may_connect(request, email)
        claims = sociallogin.account.get_provider_account().get_user_data()
        name = " ".join(scrubbed(str(claims.get("name") or "")).split()) or email.partition("@")[0]
        user = admit(email=email, name=name[:100])
        sociallogin.connect(request, user)
        audit.record_for_account(user, "account.sso_connected")


def _require_may_connect(request: HttpRequest, email: str) -> None:
    """An inviter can choose the password of any address, so a match alone joins no accounts."""
    owner = User.objects.filter(email=email).first()
    if request.user.is_authenticated:
        if request.user != owner:
            raise Forbidden(f"You are signed in to another account. Sign out to use {email}.")
    elif owner and is_connected(owner):
        raise Forbidden(f"{email} is connected to another identity at this provider.")
    elif owner and owner.has_usable_password():
        raise Forbidden(
            f"{email} already has a password here. Sign in with it once, then connect "
            "single sign-on in Settings → Profile."
        )
