"""Time zones, by their names in the IANA database."""

from datetime import UTC, date, datetime, time
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator

known_zones = cache(available_timezones)


def _known(name: str) -> str:
    if name not in known_zones():
        raise ValueError("is not the name of a time zone, such as Europe/Berlin")
    return name


TimeZone = Annotated[str, AfterValidator(_known)]


def day_in(zone: str, moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(zone)).date()


def moment_in(zone: str, day: date, hour: int = 0) -> datetime:
    return datetime.combine(day, time(hour), ZoneInfo(zone)).astimezone(UTC)
