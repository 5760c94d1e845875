import csv
import sys

import pytest

from shieldwall_server.testing import Table
from support.drawn import texts
from support.paths import GOLDEN
from support.pieces import put_mug
from support.players import Player

GOLDEN_FILE = GOLDEN / "sandbox-results-1.csv"


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("task", ["place", "sort", "steer"])
def test_a_finished_task_is_added_to_the_results_and_begins_again(task, tmp_path):
    saved = tmp_path / "results.csv"
    saved.write_bytes(GOLDEN_FILE.read_bytes())
    player = Player(task, folder=tmp_path)
    status = player.play(getattr(player, task)())
    assert (status["phase"], status["left"]) == ("done", 0)
    *old, new = rows(saved)
    assert old == rows(GOLDEN_FILE)
    assert (new["format"], new["task"], new["technique"]) == ("1", task, "hybrid")
    assert float(new["seconds"]) == status["seconds"] > 2
    player.table.wait(4.2)
    assert player.table.app.status()["phase"] == "ready"


def test_new_results_have_the_golden_columns(tmp_path):
    player = Player("steer", folder=tmp_path)
    player.play(player.steer())
    assert rows(tmp_path / "results.csv")[0].keys() == rows(GOLDEN_FILE)[0].keys()


def test_each_task_keeps_its_best_time_for_the_next_run(tmp_path):
    def words_after(seconds_to_the_end):
        table = Table("sandbox", scene="steer", folder=tmp_path)
        table.press(20, 20)
        table.wait(seconds_to_the_end - 0.1)
        for waypoint in table.entities("waypoint"):
            table.entities("ball")[0].position = waypoint.position
            table.step()
        table.step(3)
        return {text for text, *_ in texts(table)}

    assert {"New record!", "Today 1.0 s  ·  Record 1.0 s"} <= words_after(1.0)
    slower = words_after(1.5)
    assert "New record!" not in slower and "Today 1.0 s  ·  Record 1.0 s" in slower
    assert {"New record!", "Today 0.5 s  ·  Record 0.5 s"} <= words_after(0.5)
    other = Table("sandbox", scene="sort", folder=tmp_path)
    other.step(3)
    assert other.entities("records")[0].all_time is None


def test_a_box_vanishes_only_on_its_own_target_and_the_right_way_round():
    table = Table("sandbox", scene="place")
    box = table.entities("box")[1]
    own, other = (
        next(t for t in table.entities("target")[1::2] if (t.tint == box.tint) == same)
        for same in (True, False)
    )
    table.press(20, 20)
    for target, askew, stays in ((other, 0, True), (own, 0.5, True), (own, 3.1, False)):
        box.position, box.angle = target.position, target.angle + askew
        table.wait(0.3)
        assert box.alive == stays


def test_a_fall_restarts_the_course_and_the_clock_runs_on():
    table = Table("sandbox", scene="steer")
    start = table.entities("ball")[0].position
    finger = table.press(*start)
    finger.move(*table.entities("waypoint")[0].position, 0.5)
    assert table.app.status()["left"] == 5
    finger.move(finger.x - 90, finger.y)
    table.wait(0.6)
    status = table.app.status()
    assert (status["left"], status["mistakes"], status["phase"]) == (6, 1, "running")
    assert status["seconds"] > 1.3
    assert [ball.position for ball in table.entities("ball")] == [start]


def test_a_change_of_technique_voids_a_trial_and_a_parked_mug_starts_none():
    table = Table("sandbox", scene="sort")
    put_mug(table, 60, 60)
    table.wait(0.2)
    assert table.app.status()["phase"] == "running"
    table.keys = ["2"]
    table.wait(0.2)
    assert table.app.status().items() >= {"phase": "ready", "seconds": 0}.items()


def test_an_abandoned_trial_does_not_grow():
    table = Table("sandbox", scene="steer", rules={"tidy_seconds": 0})
    table.tap(100, 460)

    def size_after(seconds):
        table.wait(seconds)
        return sum(map(sys.getsizeof, vars(table.app._scene).values()))

    assert size_after(1) == size_after(3)
    assert table.app.status()["phase"] == "running"
