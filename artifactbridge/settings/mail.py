"""Outgoing e-mail, which is optional."""

from urllib.parse import urlsplit

from artifactbridge.settings.deployment import PUBLIC_URL
from artifactbridge.settings.environment import env

EMAIL_IS_CONFIGURED = bool(env.str("ARTIFACTBRIDGE_EMAIL_URL", ""))
DEFAULT_FROM_EMAIL: str = (
    env.str("ARTIFACTBRIDGE_EMAIL_FROM", "") or f"artifactbridge@{urlsplit(PUBLIC_URL).hostname}"
)
