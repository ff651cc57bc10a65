"""Outgoing e-mail, which is optional."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from artifactbridge.settings.deployment import PUBLIC_URL
from artifactbridge.settings.environment import env

_url: str = env.str("ARTIFACTBRIDGE_EMAIL_URL", "").strip()
EMAIL_IS_CONFIGURED = bool(_url)
DEFAULT_FROM_EMAIL: str = (
    env.str("ARTIFACTBRIDGE_EMAIL_FROM", "").strip()
    or f"ArtifactBridge <artifactbridge@{urlsplit(PUBLIC_URL).hostname}>"
)
EMAIL_TIMEOUT = 15

if _url:
    try:
        _port = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}[urlsplit(_url).scheme]
        _server = env.email_url_config(_url)
        if not _server["EMAIL_HOST"]:
            raise ValueError
    except (KeyError, ValueError):
        raise ImproperlyConfigured(
            "ARTIFACTBRIDGE_EMAIL_URL must look like smtp+tls://USER:PASSWORD@HOST:587 "
            "(or smtp+ssl://, or smtp:// for no encryption), with the password URL-encoded."
        ) from None
    EMAIL_HOST = _server["EMAIL_HOST"]
    EMAIL_PORT = _server["EMAIL_PORT"] or _port
    EMAIL_HOST_USER = _server["EMAIL_HOST_USER"] or ""
    EMAIL_HOST_PASSWORD = _server["EMAIL_HOST_PASSWORD"] or ""
    EMAIL_USE_TLS = _server.get("EMAIL_USE_TLS", False)
    EMAIL_USE_SSL = _server.get("EMAIL_USE_SSL", False)
