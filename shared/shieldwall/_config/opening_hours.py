"""Weekly opening hours, written like "Mon-Fri 09:00-17:30"."""

import re
from datetime import datetime
from functools import cache

_DAYS = "mon", "tue", "wed", "thu", "fri", "sat", "sun"
_DAY, _TIME = rf"({'|'.join(_DAYS)})[a-z]*", r"([01]?\d|2[0-3]|24(?!:0?[1-9]))(?:[:.]([0-5]\d))?"
_PERIOD = re.compile(rf"(?:{_DAY}(?: *[-–] *{_DAY})?[ :,]+)?{_TIME} *[-–] *{_TIME}")
_DAY_MINUTES, _WEEK_MINUTES = 24 * 60, 7 * 24 * 60


@cache
def parse_period(text: str) -> tuple[tuple[int, int], ...]:
    """Return each opening's start, in minutes from Monday 00:00, and its length in minutes."""
    if not (match := _PERIOD.fullmatch(text.strip().lower())):
        raise ValueError('write it like "09:00-17:30", "Sat 20:00-02:00" or "Mon-Fri 09:00-17:30"')
    first = _DAYS.index(match[1] or "mon")
    last = _DAYS.index(match[2] or match[1] or "sun")
    opens, closes = (60 * int(match[n]) + int(match[n + 1] or 0) for n in (3, 5))
    length = (closes - opens) % _DAY_MINUTES or _DAY_MINUTES
    days = range(first, first + (last - first) % 7 + 1)
    return tuple((day * _DAY_MINUTES + opens, length) for day in days)


def is_open(periods: list[str], when: datetime) -> bool:
    """Return whether a local time lies in any period. With no periods, it is always open."""
    minute = when.weekday() * _DAY_MINUTES + 60 * when.hour + when.minute
    openings = [opening for period in periods for opening in parse_period(period)]
    return not periods or any((minute - start) % _WEEK_MINUTES < n for start, n in openings)
