import cmath
import json
import math
from collections import deque

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from shieldwall_apps.stack._contacts import find_pairs
from shieldwall_apps.stack._rules import ROUNDING
from shieldwall_server.testing import Table
from support.processes import shieldwall
from support.random_stacks import random_stacks
from support.stacking import FALLEN, Builder, romp, try_in_app

HALF = 37.5 + 4j


def core(centre, turn):
    x, y = HALF.real - ROUNDING, HALF.imag - ROUNDING
    points = [centre + turn * complex(*p) for p in ((x, y), (-x, y), (-x, -y), (x, -y))]
    return shapely.Polygon([(point.real, point.imag) for point in points])


@given(st.complex_numbers(max_magnitude=90), st.floats(0, 7), st.floats(0, 7))
def test_gaps_and_normals_agree_with_shapely(at, first, second):
    centres, turns = np.array([0, at]), np.exp(1j * np.array([first, second]))
    a, b = map(core, centres, turns)
    if a.distance(b) > 1e-3:
        pairs = find_pairs(centres, turns, np.full(2, HALF), np.full(2, 100.0))
        assert pairs.gap[0] == pytest.approx(a.distance(b) - 2 * ROUNDING, abs=1e-6)
        start, end = (complex(*point) for point in shapely.shortest_line(a, b).coords)
        assert abs(cmath.phase(pairs.normal[0] / (end - start))) < 1e-3


def test_random_stacks_end_as_an_independent_calculation_says():
    table, stacks = Builder(), list(random_stacks(210, seed=5))
    wrong = [s for s in stacks if (try_in_app(table, s.poses) <= FALLEN) != s.stands]
    assert 60 < sum(stack.stands for stack in stacks) < 150
    assert len(wrong) <= 2, wrong


@pytest.mark.parametrize(("scene", "delay"), [("cards", 1), ("tee", 40)])
def test_after_wild_play_all_comes_to_rest_on_something(scene, delay):
    table = Builder(scene, delay, overlay=True)
    deque(romp(table, 10, seed=3), 0)
    table._things.clear()
    table.settle(15)
    graph = table.arena.graph
    assert len(table.bricks) > 10
    assert graph.pairs.gap.min() > -0.5
    assert all(any(link.normal.imag < 0 for link in links) for links in graph.links.values())
    assert all(brick.position.y < table.floor + 10 for brick in table.bricks)


def test_a_recording_replays_exactly_in_another_process(tmp_path):
    script, recording = tmp_path / "play.jsonl", tmp_path / "play.mcap"
    lines = []
    for tick in range(300):
        x, y = 0.2 + tick % 50 / 160, 0.3 + 0.1 * math.sin(tick / 9)
        contacts = [{"id": tick // 50, "x": x, "y": y}] if tick % 50 < 40 else []
        outline = [[0.8 - tick / 700 + dx, dy] for dx, dy in ((0, 0.7), (0.05, 0.7), (0, 0.8))]
        shields = [{"id": 99, "outline": outline}]
        lines.append(json.dumps({"t": tick / 60, "contacts": contacts, "shields": shields}))
    script.write_text("\n".join(lines))
    first = shieldwall("simulate", script, "--app", "stack:cards", "--record", recording, "--json")
    last = json.loads(first.stdout.splitlines()[-1])
    assert last["status"]["height_mm"] < 200
    again = shieldwall("simulate", recording, "--verify")
    assert again.returncode == 0, again.stderr
    assert "verified" in again.stdout + again.stderr


def test_the_launcher_opens_the_levels_and_one_button_offers_the_scenes():
    table = Table("launcher")
    table.tap(*next(tile for tile in table.entities("tile") if tile.name == "stack").position)
    assert table.app.status()["level"] == 1
    table.tap(*table.app.tray.buttons["scenes"].position)
    (cards,) = (button for button in table.entities("button") if button.name == "cards")
    table.tap(*table._simulation.run.engine.hierarchy.placement(cards).position)
    assert len(table.entities("brick")) == 40
