"""What differs between installations: the address, the stores and the keys."""

import ipaddress
from secrets import token_urlsafe
from typing import Any
from urllib.parse import urlsplit

from cryptography.fernet import Fernet

from artifactbridge.settings.environment import DATA_DIR, env, secret

DEMO: bool = env.bool("ARTIFACTBRIDGE_DEMO", False)
# Where this process answers on its own machine. `serve` and `web` set it as they take their port.
LOCAL_URL: str = env.str("ARTIFACTBRIDGE_LOCAL_URL", "http://127.0.0.1:8000")
PUBLIC_URL: str = env.str("ARTIFACTBRIDGE_PUBLIC_URL", "").strip().rstrip("/")
PUBLIC_URL = PUBLIC_URL or LOCAL_URL
_public = urlsplit(PUBLIC_URL)

PUBLIC_URL_IS_LOOPBACK = _public.hostname in {"127.0.0.1", "localhost", "::1"}
ALLOWED_HOSTS = [_public.hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"

PRIVATE_NETWORKS = [
    ipaddress.ip_network(network.strip(), strict=False)
    for network in env.list("ARTIFACTBRIDGE_PRIVATE_NETWORKS", default=[])
]

SECRET_KEY = secret("ARTIFACTBRIDGE_SECRET_KEY", "secret-key", lambda: token_urlsafe(50))
# The first key encrypts; any of them decrypts.
ENCRYPTION_KEYS = secret(
    "ARTIFACTBRIDGE_ENCRYPTION_KEYS", "encryption-keys", lambda: Fernet.generate_key().decode()
).split(",")

_database: dict[str, Any] = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(DATA_DIR / "artifactbridge.sqlite3")}
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "artifactbridge.core.sqlite"
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
# Every query runs on a fixed pool of threads, so each keeps its connection.
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

REDIS_URL: str = env.str("REDIS_URL", "")

# Size is checked once, before a body is read: see core/bodies.py.
DATA_UPLOAD_MAX_MEMORY_SIZE = None
