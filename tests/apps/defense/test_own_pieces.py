import re

import pytest

from shieldwall_apps.defense import BasePlan, Projectile
from shieldwall_server.api import Vec2d
from shieldwall_server.testing import Table
from support.paths import DOCS


def test_the_manuals_file_adds_a_power_up_and_a_layout_of_bases(tmp_path):
    (source,) = re.findall(r"```python\n(.*?)```", (DOCS / "defense.md").read_text(), re.DOTALL)
    (tmp_path / "fortress.py").write_text(source)
    table = Table(
        str(tmp_path / "fortress.py"), rules={"powerup_seconds": 0.1, "countdown_seconds": 0}
    )
    red, blue = table.app.teams
    assert [(base.full, base.position.y > 100) for base in red.bases] == [(20, 0), (4, 1), (4, 1)]
    assert [base.position.y for base in blue.bases] == [498 - b.position.y for b in red.bases]
    table.tap(442, 200), table.tap(442, 300)
    while [powerup.name for powerup in table.entities("powerup")] != ["volley"]:
        assert table.world.tick < 1000
        for powerup in table.entities("powerup"):
            table.world.remove(powerup)
        table.step()
    table.app.launch(Projectile(red, table.entities("powerup")[0].position, 0, power=0))
    table.step(2)
    assert [shot.damage for shot in table.entities("projectile")] == [3] * 5
    behind = red.bases[1].position - (0, 40)
    table.app.launch(Projectile(blue, Vec2d(*behind), 1.57, power=0))
    table.wait(0.15)
    assert red.bases[1].hits_left == 3


def test_a_plan_in_millimetres_is_refused():
    with pytest.raises(ValueError, match="shares from 0 to 1"):
        BasePlan(400, 100, 5)
