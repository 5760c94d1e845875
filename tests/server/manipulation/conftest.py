import pytest

from support.pieces import SENSORS, empty_table


@pytest.fixture(params=SENSORS)
def table(request):
    """Once with exact input at 60 Hz, and once as a jittery 30 Hz camera sees it."""
    return empty_table(**SENSORS[request.param])
