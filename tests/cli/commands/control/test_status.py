"""The text of `shieldwall status`."""

import pytest

from shieldwall_cli._commands.control.status import _rows
from support.hosted import status_when, table


@pytest.mark.parametrize("is_open", [True, False])
def test_it_says_when_the_table_is_dark_because_of_its_opening_hours(port, is_open):
    with table(port):
        fields = status_when(port)
    assert ("closed" in dict(_rows({**fields, "open": is_open}))) != is_open
