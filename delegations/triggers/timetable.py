"""When a cron expression comes due in a time zone."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from artifactbridge.core.errors import Invalid
from artifactbridge.core.text import checked_line

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
EXAMPLE = "Write minute, hour, day of month, month and day of week, as in 0 9 * * MON-FRI."


@cache
def time_zones() -> dict[str, str]:
    """Each zone's name, by its lower-case form."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def checked_zone(name: str) -> str:
    try:
        return time_zones()["_".join(name.lower().split())]
    except KeyError:
        raise Invalid(
            "The time zone is not known. Use a name such as Europe/Berlin or UTC.",
            code="invalid_time_zone",
        ) from None


def checked_cron(cron: str) -> str:
    cron = checked_line(cron, "The cron expression", limit=200)
    cron = NICKNAMES.get(cron.lower(), cron)
    try:
        if len(cron.split()) != 5:
            raise CronSimError("It needs five fields")
        in_words(cron)
        if not next_runs(cron, "UTC", datetime.now(UTC), 1):
            raise CronSimError("It never comes due")
    # Odd mixtures, such as `5L/2`, get past cronsim's own checks.
    except (CronSimError, ValueError, TypeError, AssertionError, LookupError) as error:
        cause = f" {error}." if isinstance(error, CronSimError) else ""
        raise Invalid(
            f"The cron expression is not valid.{cause} {EXAMPLE}", code="invalid_cron"
        ) from None
    return cron


def in_words(cron: str) -> str:
    return CronSim(cron, datetime.now(UTC)).explain()


def next_run(cron: str, zone: str, after: datetime) -> datetime:
    return next(_runs(cron, zone, after))


def next_runs(cron: str, zone: str, after: datetime, count: int) -> list[datetime]:
    return list(islice(_runs(cron, zone, after), count))


def _runs(cron: str, zone: str, after: datetime) -> Iterator[datetime]:
    """In UTC. A time of day that the clocks skip runs at once; one that they repeat runs once."""
    for local in CronSim(cron, after.astimezone(ZoneInfo(zone))):
        # Asked during a repeated hour, cronsim offers that hour's first pass again.
        if (moment := local.astimezone(UTC)) > after:
            after = moment
            yield moment
