"""The schedule form's choices, to and from a cron expression."""

import re
from collections.abc import Mapping
from datetime import time

from artifactbridge.core.errors import Invalid

REPEATS = {
    "weekdays": ("Every weekday", "{minute} {hour} * * 1-5"),
    "daily": ("Every day", "{minute} {hour} * * *"),
    "weekly": ("Every week", "{minute} {hour} * * {weekday}"),
    "monthly": ("Every month", "{minute} {hour} {day} * *"),
    "hourly": ("Every hour", "0 * * * *"),
}
WEEKDAYS = {
    "1": "Monday",
    "2": "Tuesday",
    "3": "Wednesday",
    "4": "Thursday",
    "5": "Friday",
    "6": "Saturday",
    "0": "Sunday",
}
# Later days would silently miss the short months.
DAYS = {str(day): str(day) for day in range(1, 29)} | {"L": "The last day"}
DEFAULT_CRON = "0 9 * * 1-5"


def cron_of(form: Mapping[str, object]) -> str:
    if form.get("repeat") not in REPEATS:
        return str(form.get("cron", ""))
    template = REPEATS[str(form["repeat"])][1]
    try:
        at = time.fromisoformat(str(form.get("time"))) if "{hour}" in template else time()
    except ValueError:
        raise Invalid("Give a time of day, such as 09:00.") from None
    return template.format(
        minute=at.minute, hour=at.hour, weekday=form.get("weekday"), day=form.get("day")
    )


def form_of(cron: str) -> dict[str, str]:
    minute, hour, day, _, weekday = cron.split()
    form = {"cron": cron, "time": "09:00"}
    if re.fullmatch(r"\d\d? \d\d?", f"{hour} {minute}"):
        form["time"] = f"{hour:0>2}:{minute:0>2}"
    form["weekday"] = weekday if weekday in WEEKDAYS else "1"
    form["day"] = day if day in DAYS else "1"
    fitting = (repeat for repeat in REPEATS if cron_of(form | {"repeat": repeat}) == cron)
    return form | {"repeat": next(fitting, "custom")}
