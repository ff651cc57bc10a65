"""How people sign in."""

from hashlib import sha256
from typing import Any
from uuid import UUID

from django.core.exceptions import ImproperlyConfigured

from artifactbridge.settings.environment import env

AUTH_USER_MODEL = "workspaces.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

ACCOUNT_ADAPTER = "artifactbridge.workspaces.sign_in.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_RATE_LIMITS = {
    "login": "60/m/ip",
    "login_failed": "20/m/ip,5/5m/key",
    "reset_password": "10/m/ip,3/h/key",
    "test_notification": "10/m/user",
}

# Attempts and spent one-time codes are counted here, so every process sees them.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "workspaces_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 1_000_000},
    }
}

MFA_ADAPTER = "artifactbridge.workspaces.totp.TotpAdapter"
MFA_TOTP_ISSUER = "ArtifactBridge"
MFA_TOTP_TOLERANCE = 1

OIDC_ISSUER: str = env.str("ARTIFACTBRIDGE_OIDC_ISSUER", "").strip().rstrip("/")
OIDC_NAME: str = env.str("ARTIFACTBRIDGE_OIDC_NAME", "").strip() or "single sign-on"
OIDC_DOMAINS = [
    domain.strip().lower().removeprefix("@")
    for domain in env.list("ARTIFACTBRIDGE_OIDC_DOMAINS", default=[])
]
# A subject is unique only within its issuer, so another issuer must not inherit identities.
OIDC_PROVIDER_ID = f"sso-{sha256(OIDC_ISSUER.encode()).hexdigest()[:16]}"

_workspace: str = env.str("ARTIFACTBRIDGE_OIDC_WORKSPACE", "").strip()
try:
    OIDC_WORKSPACE = UUID(_workspace) if _workspace else None
except ValueError:
    raise ImproperlyConfigured(
        "ARTIFACTBRIDGE_OIDC_WORKSPACE must be a workspace's id, from Settings → Workspace."
    ) from None

_app: dict[str, Any] = {
    "provider_id": OIDC_PROVIDER_ID,
    "name": OIDC_NAME,
    "client_id": env.str("ARTIFACTBRIDGE_OIDC_CLIENT_ID", "").strip(),
    "secret": env.str("ARTIFACTBRIDGE_OIDC_CLIENT_SECRET", "").strip(),
    "settings": {
        "server_url": OIDC_ISSUER,
        "oauth_pkce_enabled": True,
        "verified_email": env.bool("ARTIFACTBRIDGE_OIDC_TRUST_EMAIL", False),
    },
}
if OIDC_ISSUER and not (OIDC_ISSUER.startswith(("https://", "http://")) and _app["client_id"]):
    raise ImproperlyConfigured(
        "Single sign-on needs ARTIFACTBRIDGE_OIDC_ISSUER as an https:// URL, "
        "and ARTIFACTBRIDGE_OIDC_CLIENT_ID."
    )

SOCIALACCOUNT_ADAPTER = "artifactbridge.workspaces.sign_in.sso.SsoAdapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_app] if OIDC_ISSUER else []}}
