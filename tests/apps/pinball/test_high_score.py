import json

import pytest

from apps.pinball.placing import drain
from shieldwall_server.testing import Table
from support.drawn import texts


def play(folder, score):
    table = Table("pinball", rules={"balls": 1, "saver_seconds": 0}, folder=folder)
    table.tap(176, 424)
    table.app.play.scoring.score = score
    drain(table)
    table.step(3)
    return table.app.status()["high_score"]


def test_only_a_better_score_is_saved(tmp_path):
    assert [play(tmp_path, score) for score in (500, 300, 900, 0)] == [500, 500, 900, 900]


def test_ghost_hands_never_hold_the_high_score():
    server = {"attract": True, "demo_returns_seconds": 1, "launcher_locked": True}
    table = Table("pinball", rules={"balls": 1, "saver_seconds": 0}, server=server)
    table.wait(4)
    assert table.world.demo and table.app.phase == "playing"
    table.app.play.scoring.score = 500
    assert table.app.status()["high_score"] == 0
    drain(table)
    table.step(3)
    assert (table.app.phase, table.app.status()["high_score"]) == ("over", 0)


def test_the_golden_file_is_read_and_written_with_other_playfields_scores(tmp_path, golden):
    saved, original = tmp_path / "high-scores.json", (golden / "high-scores-v1.json").read_bytes()
    saved.write_bytes(original)
    assert play(tmp_path, 10) == 123450
    play(tmp_path, 200000)
    assert saved.read_bytes() == original.replace(b"123450", b"200000")


def test_a_released_high_score_is_the_record_and_todays_best_is_shown_too(tmp_path, golden):
    (tmp_path / "high-scores.json").write_bytes((golden / "high-scores-v1.json").read_bytes())
    play(tmp_path, 500)
    table = Table("pinball", folder=tmp_path)
    table.step(2)
    (records,) = table.entities("records")
    assert (records.today, records.all_time) == (500, 123450)
    assert "Today 500" in [text for text, *_ in texts(table)]


def test_leaving_in_the_middle_of_a_game_saves(tmp_path):
    table = Table("pinball", folder=tmp_path)
    table.tap(176, 424)
    table.app.play.scoring.score = 70
    table.command("app", "launcher")
    assert json.loads((tmp_path / "high-scores.json").read_text())["best"] == {"SHIELDWALL": 70}


@pytest.mark.parametrize(
    "damaged",
    [b"", b'{"version": 1, "be', b"\xff\x00\x01", b"[]", b'{"version": 1, "best": {"A": -1}}'],
)
def test_a_damaged_file_is_set_aside(tmp_path, damaged):
    (tmp_path / "high-scores.json").write_bytes(damaged)
    assert [play(tmp_path, 40), play(tmp_path, 0)] == [40, 40]
    assert (tmp_path / "high-scores.json.damaged-1").read_bytes() == damaged


def test_a_later_releases_file_is_left_alone(tmp_path):
    (saved := tmp_path / "high-scores.json").write_text('{"version": 2}')
    assert play(tmp_path, 40) == 40
    assert saved.read_text() == '{"version": 2}'
