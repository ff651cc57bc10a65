"""What differs between installations: the address, the stores and the keys."""

import ipaddress
from collections.abc import Iterator
from contextlib import contextmanager
from secrets import token_urlsafe
from typing import Any
from urllib.parse import urlsplit

from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured

from artifactbridge.settings.environment import DATA_DIR as DATA_DIR
from artifactbridge.settings.environment import SECRET_FILES, env, secret


@contextmanager
def _or_else(fix: str) -> Iterator[None]:
    # The value is never quoted: it may hold a password.
    try:
        yield
    except (KeyError, ValueError):
        raise ImproperlyConfigured(fix) from None


def _origin(url: str) -> tuple[str, str]:
    """The URL as a browser sends it in Origin, and its host as in a Host header."""
    parts = urlsplit(url.strip().rstrip("/"))
    usual_port = {"http": 80, "https": 443}[parts.scheme]
    host = (parts.hostname or "").encode("idna").decode()
    if not host or " " in host or parts.path or parts.query or parts.fragment or parts.username:
        raise ValueError
    host = f"[{host}]" if ":" in host else host
    port = "" if parts.port in {None, usual_port} else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}", host


DEMO: bool = env.bool("ARTIFACTBRIDGE_DEMO", False)

# Where this process answers on its own machine. `serve` and `web` set it as they take their port.
# `serve` also leaves it in this file, so that other commands print links that reach it.
LOCAL_URL_FILE = DATA_DIR / "local-url"
_last_url = LOCAL_URL_FILE.read_text() if LOCAL_URL_FILE.exists() else "http://127.0.0.1:8000"
LOCAL_URL, _local_host = _origin(env.str("ARTIFACTBRIDGE_LOCAL_URL", _last_url))
with _or_else(
    "Set ARTIFACTBRIDGE_PUBLIC_URL to the address that people open, with its scheme and no path,"
    " such as https://bridge.example.com."
):
    PUBLIC_URL, _public_host = _origin(env.str("ARTIFACTBRIDGE_PUBLIC_URL", LOCAL_URL))

_loopback_hosts = ["localhost", "127.0.0.1", "[::1]"]
_is_https = PUBLIC_URL.startswith("https://")
PUBLIC_URL_IS_LOOPBACK = _public_host in _loopback_hosts
ALLOWED_HOSTS = [_public_host, _local_host, *_loopback_hosts]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _is_https
# A browser would apply it to every other port of localhost too.
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _is_https and not PUBLIC_URL_IS_LOOPBACK else 0
SILENCED_SYSTEM_CHECKS = [
    # The proxy redirects to HTTPS; health checks and agents on this machine must not be.
    "security.W008",
    # Whether HSTS covers subdomains, or is preloaded, is for the domain's owner to say.
    "security.W005",
    "security.W021",
]

with _or_else(
    "Set ARTIFACTBRIDGE_PRIVATE_NETWORKS to addresses or CIDR ranges with commas between them,"
    " such as 192.168.1.0/24,10.0.0.7."
):
    PRIVATE_NETWORKS = [
        ipaddress.ip_network(network, strict=False)
        for network in env.str("ARTIFACTBRIDGE_PRIVATE_NETWORKS", "").replace(",", " ").split()
    ]

METRICS_TOKEN: str = env.str("ARTIFACTBRIDGE_METRICS_TOKEN", "").strip()

SECRET_KEY = secret("ARTIFACTBRIDGE_SECRET_KEY", lambda: token_urlsafe(50))
_keys = secret("ARTIFACTBRIDGE_ENCRYPTION_KEYS", lambda: Fernet.generate_key().decode())
# The first key encrypts; any of them decrypts.
ENCRYPTION_KEYS = _keys.replace(",", " ").split() or [""]
with _or_else(
    f"ARTIFACTBRIDGE_ENCRYPTION_KEYS, or else {SECRET_FILES['ARTIFACTBRIDGE_ENCRYPTION_KEYS']},"
    " must hold keys made by `artifactbridge new-key`, with commas between them."
):
    for _key in ENCRYPTION_KEYS:
        Fernet(_key)

_ENGINES = {
    "sqlite": "artifactbridge.core.sqlite",
    "postgres": "django.db.backends.postgresql",
    "postgresql": "django.db.backends.postgresql",
}
_SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    # The size limit lets the log shrink again after a burst of writes.
    "init_command": (
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864;"
        " PRAGMA temp_store=MEMORY"
    ),
}
_POSTGRESQL_OPTIONS = {
    "application_name": "artifactbridge",
    # Our queries are short: compiling one, or planning a prepared one again, takes longer.
    "options": "-c jit=off -c plan_cache_mode=force_generic_plan",
    # A database host that vanishes must not hold a thread for the system's quarter of an hour.
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_database: dict[str, Any] = {
    "ENGINE": _ENGINES["sqlite"],
    "NAME": str(DATA_DIR / "artifactbridge.sqlite3"),
}
if _url := env.str("DATABASE_URL", "").strip():
    with _or_else(
        "Set DATABASE_URL to postgres://USER:PASSWORD@HOST:5432/NAME, with the password"
        " URL-encoded, or unset it to use SQLite."
    ):
        _database = {"ENGINE": _ENGINES[urlsplit(_url).scheme]}
        _database = env.db_url_config(_url) | _database
        # Each connection to SQLite's memory would have a database of its own.
        if _database.get("NAME") in {None, "", ":memory:"}:
            raise ValueError
_options = _SQLITE_OPTIONS if _database["ENGINE"] == _ENGINES["sqlite"] else _POSTGRESQL_OPTIONS
_database["OPTIONS"] = _options | _database.get("OPTIONS", {})
# Every query runs on a fixed pool of threads, so each keeps its connection.
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

REDIS_URL: str = env.str("REDIS_URL", "").strip()
with _or_else(
    "Set REDIS_URL to redis://:PASSWORD@HOST:6379/0 (or rediss://), with the password URL-encoded."
):
    _redis = urlsplit(REDIS_URL)
    _has_numbers = _redis.port != 0 and (_redis.path.strip("/") or "0").isdigit()
    if REDIS_URL and not (
        _redis.scheme in {"redis", "rediss"} and _redis.hostname and _has_numbers
    ):
        raise ValueError

# Size is checked once, before a body is read: see core/front_door.py.
DATA_UPLOAD_MAX_MEMORY_SIZE = None
