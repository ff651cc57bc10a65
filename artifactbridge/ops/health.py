"""Whether this process can reach its stores."""

from django.conf import settings
from django.db import connection

from artifactbridge.core.threads import DATABASE_DOWN, reconnecting

REDIS_SECONDS = 2


def ping_redis() -> None:
    import redis

    timeouts = {"socket_timeout": REDIS_SECONDS, "socket_connect_timeout": REDIS_SECONDS}
    with redis.Redis.from_url(settings.REDIS_URL, **timeouts) as client:
        client.ping()


def stores() -> dict[str, bool]:
    # The second try is on a new connection, in case the database has restarted since the last.
    answers = {"database": _database_answers() or _database_answers()}
    return answers | ({"redis": _redis_answers()} if settings.REDIS_URL else {})


def _database_answers() -> bool:
    def ask() -> None:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
            cursor.fetchall()

    try:
        reconnecting(ask)
    except DATABASE_DOWN:
        return False
    return True


def _redis_answers() -> bool:
    import redis

    try:
        ping_redis()
    except redis.RedisError:
        return False
    return True
