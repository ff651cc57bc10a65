"""A URL and a bearer token as people paste them."""

import ipaddress
import re

import httpx

from artifactbridge.core.errors import Invalid
from artifactbridge.core.secrets import TOKEN_SHAPE

MAX_URL = 500
MAX_BEARER = 4000
WRAPPING = " \t\r\n\xa0\u200b\ufeff\"'`<>"
CARD_SUFFIX = re.compile(r"/\.well-known/agent(-card)?\.json/*$", re.IGNORECASE)
HOST = re.compile(rb"[a-z0-9_.:-]+")
BEARER_PREFIX = re.compile(
    r"^(authorization:\s*)?bearer\s+|^A2A_BEARER_TOKEN=|^A2A_PEER_TOKENS=[\"']?[\w.-]+:",
    re.IGNORECASE,
)
EXAMPLE = "Enter the agent's origin, such as https://hermes.example.com/."


def has_scheme(text: str) -> bool:
    return "://" in text


def is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return host == "localhost"


def clean_url(text: str, *, scheme: str | None = None) -> str:
    """The endpoint's base, ending in a slash. `scheme` is used if the text has none."""
    text = text.strip(WRAPPING)
    if not text:
        raise Invalid(f"The URL is empty. {EXAMPLE}")
    try:
        url = httpx.URL(text if has_scheme(text) else f"https://{text.removeprefix('//')}")
        is_valid = bool(url.host and HOST.fullmatch(url.raw_host)) and (url.port or 0) < 65_536
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid or (url.port or 0) < 0:
        raise Invalid(f"The URL is not valid. {EXAMPLE}")
    if url.scheme not in {"http", "https"}:
        raise Invalid(f"The URL must start with https:// or http://. {EXAMPLE}")
    if url.userinfo:
        raise Invalid("The URL cannot hold a user name or password. The token has its own field.")
    if not has_scheme(text):
        url = url.copy_with(scheme=scheme or ("http" if _is_plain(url) else "https"))
    path = CARD_SUFFIX.sub("", url.raw_path.decode().partition("?")[0]).rstrip("/")
    cleaned = f"{origin_of(url)}{path}/"
    if len(cleaned) > MAX_URL:
        raise Invalid(f"The URL is longer than {MAX_URL} characters.")
    return cleaned


def _is_plain(url: httpx.URL) -> bool:
    return is_local(url.host) and url.port not in {None, 8443}


def origin_of(url: httpx.URL) -> str:
    is_usual = url.port == {"http": 80, "https": 443}.get(url.scheme)
    return f"{url.scheme}://{(url.copy_with(port=None) if is_usual else url).netloc.decode()}"


def clean_bearer(text: str) -> str:
    """No message repeats the text."""
    bearer = BEARER_PREFIX.sub("", text.strip(WRAPPING)).strip(WRAPPING)
    if not bearer:
        raise Invalid("The bearer token is empty. Enter the token that the agent expects.")
    if len(bearer) > MAX_BEARER:
        raise Invalid(f"The bearer token is longer than {MAX_BEARER:,} characters.")
    if not re.fullmatch("[!-~]+", bearer):
        raise Invalid(
            "The bearer token holds a space, a line break or a character outside ASCII. "
            "Copy it again."
        )
    if TOKEN_SHAPE.fullmatch(bearer):
        raise Invalid(
            "That is a token that ArtifactBridge issued. The bearer token is a different secret: "
            "the one that the agent checks (for Hermes, in A2A_PEER_TOKENS)."
        )
    return bearer
