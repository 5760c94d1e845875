from datetime import datetime

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.opening_hours import is_open
from shieldwall._config.schema import Config
from shieldwall._config.settings import check_settings


@pytest.mark.parametrize(
    ("period", "open_at", "closed_at"),  # 21 December 2026 is a Monday
    [
        ("09:00-17:30", ["21 09:00", "27 17:29"], ["21 08:59", "27 17:30"]),
        ("Tuesday – Fri 9.15-17", ["22 09:15", "25 16:59"], ["21 12:00", "26 12:00"]),
        ("Sat-Sun 20:00-02:00", ["26 23:00", "21 01:59"], ["26 01:00", "21 02:00", "21 21:00"]),
        ("sun-mon 00:00-24:00", ["27 00:00", "21 23:59"], ["22 00:00", "26 23:59"]),
    ],
)
def test_a_period_may_pass_midnight_and_the_end_of_the_week(period, open_at, closed_at):
    times = [datetime.fromisoformat(f"2026-12-{time}") for time in open_at + closed_at]
    expected = [True] * len(open_at) + [False] * len(closed_at)
    assert [is_open([period], time) for time in times] == expected


@pytest.mark.parametrize("period", ["9am-5pm", "Mon", "09:00-25:00", "24:30-02:00", "Mo 9-17"])
def test_a_period_that_cannot_be_read_is_refused_with_an_example(period):
    with pytest.raises(UserError, match=r"opening_hours.*Mon-Fri 09:00-17:30"):
        check_settings(Config, {"server": {"opening_hours": [period]}}, "config")
