import pytest

from support.pieces import RULER, empty_table


def test_an_app_sees_a_tag_and_follows_its_angle():
    table = empty_table()
    table.put(RULER, 200, 100)
    table.put(RULER, 400, 300, angle=0.5, tag=0).move(400, 300, angle=2.0)
    plain, tagged = table.world.shields
    assert (plain.tag, plain.angle) == (None, None)
    assert (tagged.tag, tagged.angle) == (0, pytest.approx(2.0))
