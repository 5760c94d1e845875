import pytest

from shieldwall_server.testing import Table
from support.paths import GOLDEN


@pytest.fixture
def table():
    """A game that has begun, with no ball saver."""
    table = Table("pinball", rules={"saver_seconds": 0})
    table.tap(176, 424)
    table.step(20)
    return table


@pytest.fixture
def golden():
    return GOLDEN
