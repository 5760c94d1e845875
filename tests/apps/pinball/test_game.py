import cmath
import json
import subprocess
import sys

from apps.pinball.placing import count, drain, place, run_until
from shieldwall_server.api import installed_apps
from shieldwall_server.testing import Table


def complete(table, award):
    """Hit each target of a bank, from the side of its lamp."""
    for rail in table.app.machine.rails:
        if getattr(rail.piece, "award", "") == award and not rail.lit:
            way = 1j * cmath.rect(1, cmath.phase(rail.end - rail.start))
            place(table, rail.middle + 15 * way, -500 * way)
            table.step(2)


def shoot_ramp(table):
    ramp, made = table.app.machine.ramps[0], count(table, "ramp")
    place(table, ramp.mouth - 20 * ramp.inward, 1200 * ramp.inward)
    score = table.app.status()["score"]
    run_until(table, lambda: count(table, "ramp") > made)
    return table.app.status()["score"] - score


def test_a_game_has_three_balls_and_a_touch_begins_another(table):
    for left in (3, 2, 1):
        run_until(table, lambda: table.app.play.awaits_launch)
        assert table.app.status()["balls_left"] == left
        drain(table)
    assert table.app.phase == "over" and not table.entities("ball")
    table.tap(176, 424)
    assert table.app.phase == "over"  # the last, late flip must not wipe the result
    table.wait(3)
    table.tap(176, 424)
    assert (table.app.phase, table.app.status()["balls_left"]) == ("playing", 3)


def test_a_ball_lost_at_once_is_given_back_once():
    table = Table("pinball")
    table.tap(176, 424)
    drain(table)
    run_until(table, lambda: count(table, "launch") == 2)
    assert table.app.status()["balls_left"] == 3
    drain(table)
    assert table.app.status()["balls_left"] == 2


def test_a_waiting_ball_launches_itself(table):
    run_until(table, lambda: count(table, "launch"))


def test_bumpers_and_slingshots_kick_score_and_sound(table):
    for at, velocity, kind, score in (
        (204 + 232j, -200j, "bumper", 100),
        (345 + 335j, -200, "slingshot", 110),
    ):
        ball = place(table, at, velocity)
        run_until(table, lambda kind=kind: count(table, kind), 1)
        assert abs(ball.motion) > 480 and table.app.status()["score"] == score
        assert table.events[-1].sound


def test_the_lanes_raise_the_multiplier_until_the_ball_is_lost(table):
    complete(table, "multiplier")
    assert table.app.status()["multiplier"] == 2 and shoot_ramp(table) == 4000
    drain(table)
    assert table.app.status()["multiplier"] == 1


def test_ramps_in_a_row_are_worth_more(table):
    assert [shoot_ramp(table) for _ in range(3)] == [2000, 4000, 6000]


def test_the_standing_targets_make_bumpers_worth_ten_times_more(table):
    complete(table, "frenzy")
    score = table.app.status()["score"]
    place(table, 204 + 232j, -200j)
    run_until(table, lambda: count(table, "bumper"), 1)
    assert table.app.status()["score"] == score + 1000


def test_the_wall_lights_the_magnet_which_starts_multiball(table):
    complete(table, "magnet")
    ball = place(table, 450 + 250j, -1000j)
    run_until(table, lambda: table.app.status()["multiball"], 2)
    table.wait(1)
    assert abs(ball.at - (442.5 + 138j)) < 3
    run_until(table, lambda: len(table.entities("ball")) == 3, 3)
    table.app.play.scoring.saver_until = 0
    run_until(table, lambda: not table.app.status()["multiball"], 60)
    assert table.app.status()["balls_left"] == 3


def test_it_plays_itself_silently_and_for_no_record_until_touched():
    table = Table("pinball")
    run_until(table, lambda: count(table, "flip") > 1 and table.app.status()["score"], 30)
    assert not any(event.sound for event in table.events)
    table.tap(442, 230)
    status = table.app.status()
    assert (status["phase"], status["score"], status["high_score"]) == ("playing", 0, 0)


def test_it_is_in_the_launcher():
    assert installed_apps()["pinball"].picture("default").parts


def test_a_game_on_a_playfield_of_ones_own_replays_exactly_without_the_file(tmp_path, golden):
    own, config, play = tmp_path / "own.toml", tmp_path / "config.toml", tmp_path / "play.jsonl"
    own.write_text((golden / "playfield-v1.toml").read_text())
    config.write_text(
        f"[table]\nwidth_mm = 1200\nheight_mm = 900\n[apps.pinball]\nplayfield = '{own}'"
    )
    frames = (
        {
            "t": n / 4,
            "contacts": [{"id": n, "x": (0.2, 0.8)[n % 2], "y": 0.8}],
            "shields": [{"id": 1, "outline": [[0.1, 0.45], [0.7, 0.5 + n % 2 / 50], [0.1, 0.5]]}],
        }
        for n in range(60)
    )
    play.write_text("\n".join(map(json.dumps, frames)))

    def simulate(*arguments):
        command = [sys.executable, "-m", "shieldwall_cli", "simulate", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    recording = tmp_path / "game.mcap"
    lines = simulate(play, "--app=pinball", "--config", config, "--record", recording, "--json")
    assert '"block"' in lines and '"flip"' in lines
    own.unlink()
    assert "hashes match" in simulate(recording, "--verify")
