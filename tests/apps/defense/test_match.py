import math

import pytest

from shieldwall_apps.defense import _art as art
from shieldwall_apps.defense._pieces import Projectile
from shieldwall_apps.defense._powerups import KINDS, Overdrive, Repair, ScatterBomb
from shieldwall_server.api import Records, Vec2d
from shieldwall_server.testing import Table
from support.drawn import drawn, texts
from support.matches.defense import Player
from support.matches.limits import play

RED_LEFT, RED_RIGHT, BLUE_LEFT = (45, 45), (840, 45), (45, 453)
RED_HALF, BLUE_HALF = (442, 150), (442, 350)
BAR = [(-60, -6), (60, -6), (60, 6), (-60, 6)]


def match(**rules):
    quiet = {"powerup_seconds": 0, "countdown_seconds": 0, "computer": False}
    table = Table("defense", rules=quiet | rules)
    table.tap(*RED_HALF)
    table.tap(*BLUE_HALF)
    return table


def phase(table):
    return table.app.status()["phase"]


def shots(table):
    return table.entities("projectile")


def kinds(table):
    return [event.kind for event in table.events]


def throw(table, team, at, angle, power=0.0):
    return table.app.launch(Projectile(table.app.teams[team], Vec2d(*at), angle, power))


def strike(table, base, power=0.0):
    """One enemy shot, straight into the base."""
    enemy = 1 - table.app.teams.index(base.team)
    at = base.position + (0, 40 * base.team.forward)
    throw(table, enemy, at, -base.team.forward * math.pi / 2, power)
    table.step(8)


def finish(table):
    for base in table.app.teams[1].bases:
        while base.hits_left:
            strike(table, base, power=1)


def test_the_field_has_four_corner_cannons_and_three_bases_a_side():
    table = Table("defense")
    cannons = {(c.details()["team"], *c.position) for c in table.entities("cannon")}
    assert cannons == {("red", 45, 45), ("red", 840, 45), ("blue", 45, 453), ("blue", 840, 453)}
    for team in table.app.teams:
        short, long, other = team.bases
        assert long.length > short.length == other.length
        assert long.hits_left > short.hits_left


def test_a_match_waits_for_a_touch_on_each_half():
    table = Table("defense")
    table.wait(8)
    table.tap(*RED_LEFT)
    table.tap(*RED_HALF)
    assert (phase(table), shots(table)) == ("waiting", [])
    table.tap(*BLUE_HALF)
    assert phase(table) == "playing"


def test_holding_charges_a_larger_faster_stronger_shot():
    table = match()
    table.tap(*RED_LEFT)
    (weak,) = shots(table)
    speed = weak.velocity.length
    finger = table.press(*RED_RIGHT)
    table.wait(1.3)
    finger.lift()
    strong = shots(table)[-1]
    assert strong.radius > 1.5 * weak.radius
    assert strong.velocity.length > 2 * speed
    assert strong.damage > weak.damage


def test_a_shot_follows_the_circular_mean_of_the_last_twenty_directions():
    table = match()
    finger = table.press(*RED_RIGHT, angle=1.6)
    table.step(30)
    for step in range(20):  # either side of the seam at pi, where a plain mean points backwards
        finger.angle = (math.pi - 0.5, -math.pi + 0.1)[step % 2]
        table.step()
    finger.lift()
    assert shots(table)[0].velocity.angle == pytest.approx(math.pi - 0.2)


def test_a_finger_without_direction_drags_to_aim_and_the_bar_shows_it():
    table = match()
    finger = table.press(*BLUE_LEFT)
    finger.move(245, 353, seconds=0.6)
    (bar,) = (row.pose for row in drawn(table).values() if row.look is art.BAR_FILL)
    assert bar[2] == pytest.approx(math.atan2(-100, 200))
    assert bar[3] == pytest.approx(0.5, abs=0.05)
    finger.lift()
    assert shots(table)[0].velocity.angle == pytest.approx(bar[2])


def test_plain_taps_win_a_match():
    table = match(short_base_hits=2, long_base_hits=3)
    for _ in range(80):
        if phase(table) == "playing":
            table.tap(*RED_LEFT)
            table.wait(0.5)
    assert table.app.status() == {
        "phase": "over",
        "winner": "red",
        "computer": None,
        "bases": {"red": 3, "blue": 0},
    }


def test_the_hand_that_fires_does_not_block_its_shot():
    table = match()
    table.put([(-50, -40), (50, -40), (50, 40), (-50, 40)], 70, 100)
    table.tap(*RED_LEFT, angle=1.2)
    table.step(15)
    assert shots(table)[0].velocity.angle == pytest.approx(1.2)


def test_one_shot_that_is_released_during_the_reload_fires_when_it_ends():
    table = match()
    for _ in range(4):
        table.tap(*RED_LEFT)
    table.wait(table.app.rules.reload_seconds - 0.2)
    assert kinds(table).count("shot") == 1
    table.wait(5)
    assert kinds(table).count("shot") == 2


def test_a_second_finger_cannot_steal_a_charge():
    table = match()
    first = table.press(*RED_LEFT, angle=1.0)
    table.wait(1.3)
    table.tap(50, 50, angle=0.2)
    assert shots(table) == []
    first.lift()
    assert (shots(table)[0].velocity.angle, shots(table)[0].damage) == (pytest.approx(1.0), 3)


def test_a_team_has_half_of_the_projectiles_and_no_more():
    table = match()
    blue = throw(table, 1, (442, 300), 0)
    for n in range(80):
        throw(table, 0, (60 + n * 9, 200), 0)
    assert len(shots(table)) == 51
    assert blue.alive


def test_shots_bounce_off_walls_and_each_other():
    table = match()
    left, right = throw(table, 0, (300, 120), 0), throw(table, 1, (400, 120), math.pi)
    table.step(12)
    assert left.velocity.x < 0 < right.velocity.x
    table.step(75)
    assert left.velocity.x > 0


def test_a_base_sparks_reddens_flashes_and_burns():
    table = match(short_base_hits=8)
    base = table.app.teams[1].bases[0]
    assert base.tint[1] > 3 * base.tint[0]
    for _ in range(5):
        strike(table, base)
    spark = table.events[-1]
    assert (spark.effect, spark.sound) == ("sparks", "hit")
    assert spark.at.get_distance(base.position - (0, 10)) < 8

    def tints():
        return {table.step() or base.tint for _ in range(30)}

    assert art.WHITE not in tints()
    strike(table, base)
    (other,) = tints() - {art.WHITE}
    assert art.WHITE in tints()
    assert other[0] > 2 * other[1]
    strike(table, base, power=1)
    assert (table.events[-1].effect, table.events[-1].size) == ("fire", base.length)


def test_a_shot_hurts_its_own_side_only_after_a_shield_has_turned_it():
    table = match()
    base = table.app.teams[0].bases[1]
    stray = throw(table, 0, (442, 90), -math.pi / 2)
    table.step(12)
    assert base.hits_left == base.full
    table.world.remove(stray)
    table.put(BAR, 442, 300)
    throw(table, 0, (442, 200), math.pi / 2)
    table.wait(1.5)
    assert base.hits_left == base.full - 1


def test_a_shield_just_in_front_of_a_base_saves_it_from_the_fastest_shot():
    table = match(shield_hits=99)
    base = table.app.teams[1].bases[1]
    table.put([(-60, -2), (60, -2), (60, 2), (-60, 2)], 442, 461)
    for start in range(380, 420, 3):
        shot = throw(table, 0, (442, start), math.pi / 2)
        shot.velocity = (0, 2200)
        table.step(4)
        table.world.remove(shot)
    assert base.hits_left == base.full


@pytest.mark.parametrize(("speed", "damage"), [(0, 1), (800, 4)], ids=["blocked", "batted"])
def test_a_returned_shot_changes_sides_and_counts_more_if_it_was_batted(speed, damage):
    table = match()
    red, blue = table.app.teams
    bar = table.put(BAR, 442, 400)
    shot = throw(table, 0, (442, 300), math.pi / 2, power=1)
    bar.move(442, 400 - speed * 0.15, seconds=0.15)
    assert (shot.hurts(red), shot.hurts(blue)) == (True, False)
    table.wait(1)
    assert blue.hits_left - red.hits_left == damage


def test_a_batted_tap_counts_twice_however_often_it_is_batted():
    table = match()
    shot = throw(table, 0, (442, 300), math.pi / 2)
    for team in table.app.teams:
        shot.deflect(team, batted=True)
    assert shot.damage == 2


def test_an_arm_over_a_base_is_hollow_only_there():
    table = match()
    table.put([(-30, -80), (30, -80), (30, 80), (-30, 80)], 442, 420)
    assert table.world.cast((442, 250), (442, 400), 5)
    assert not table.world.cast((350, 476), (530, 476), 5)
    shot = throw(table, 0, (442, 300), math.pi / 2)
    table.wait(0.3)
    assert shot.velocity.y < 0


def test_a_shield_is_hollow_at_a_muzzle_and_solid_over_a_fallen_base():
    table = match(short_base_hits=1)
    table.put(BAR, 130, 420)
    assert not table.world.cast((80, 380), (80, 440))
    assert table.world.cast((170, 380), (170, 440))
    base = table.app.teams[0].bases[0]
    strike(table, base)
    table.put(BAR, *base.position)
    assert table.world.cast(base.position + (0, 50), base.position)


@pytest.mark.parametrize(("rules", "expected"), [({}, 12), ({"shield_hits": 7}, 7)])
def test_a_parked_shield_wears_out_and_recovers_when_moved(rules, expected):
    table = match(**rules)
    thing = table.put(BAR, 442, 350)
    (shield,) = table.world.shields
    hits = 0
    while shield.solid:
        shot = throw(table, 0, (442, 330), math.pi / 2)
        table.step(4)
        table.world.remove(shot)
        hits += 1
    assert hits == expected
    thing.move(500, 350)
    assert shield.solid


def test_a_finger_away_from_a_cannon_is_a_small_shield():
    table = match()
    table.press(300, 350)
    shot = throw(table, 0, (300, 250), math.pi / 2)
    table.wait(0.4)
    assert shot.velocity.y < 0
    assert "bounce" in kinds(table)


def shoot_powerup(table, kind):
    powerup = table.world.add(kind(table.world, Vec2d(442, 249)))
    throw(table, 0, (380, 249), 0)
    while powerup.alive:
        table.step()


def test_a_scatter_bomb_throws_ten_shots_when_shot_and_none_when_touched():
    table = match()
    bomb = table.world.add(ScatterBomb(table.world, Vec2d(200, 249)))
    table.tap(200, 249)
    table.put_hand(200, 249).lift()
    assert (bomb.alive, shots(table)) == (True, [])
    shoot_powerup(table, ScatterBomb)
    assert len({round(shot.velocity.angle, 3) for shot in shots(table)}) == 10
    assert len({shot.radius for shot in shots(table)}) == 10


def test_a_repair_mends_the_shooters_bases():
    table = match()
    base = table.app.teams[0].bases[1]
    strike(table, base, power=1)
    shoot_powerup(table, Repair)
    assert base.hits_left == base.full


def test_an_overdrive_charges_taps_fully():
    table = match()
    shoot_powerup(table, Overdrive)
    table.tap(*RED_LEFT)
    assert shots(table)[0].damage == 3


def test_powerups_of_every_kind_appear_by_themselves():
    table, seen = match(powerup_seconds=0.2, abandon_seconds=999), set()
    for _ in range(40):
        table.wait(0.3)
        for powerup in table.entities("powerup"):
            seen.add(type(powerup))
            table.world.remove(powerup)
    assert seen == set(KINDS)


def test_game_over_faces_each_side_and_a_touch_after_three_seconds_starts_again():
    table = match()
    resting = table.press(700, 150)
    finish(table)
    results = {e.look: e for e in table.world.entities if e.look and e.look.upright}
    won = results[art.result(True, "VICTORY", art.RED)]
    lost = results[art.result(False, "DEFEAT", art.BLUE)]
    assert (won.position.y < 249, won.angle, lost.position.y > 249, lost.angle) == (
        True,
        math.pi,
        True,
        0,
    )
    table.wait(2.5)
    table.tap(*BLUE_HALF)
    table.wait(1)
    assert phase(table) == "over"
    assert {event.colour for event in table.events if event.kind == "fireworks"} == {art.RED}
    table.tap(*BLUE_HALF)
    resting.lift()
    assert table.app.status()["bases"] == {"red": 3, "blue": 3}
    assert phase(table) == "waiting"


def test_an_abandoned_match_returns_to_the_start_though_a_mug_lies_there():
    table = match(abandon_seconds=3)
    mug = table.put(BAR, 300, 300)
    table.wait(2)
    mug.move(400, 300)
    table.wait(2)
    assert phase(table) == "playing"
    table.wait(1.2)
    assert phase(table) == "waiting"


def test_a_person_alone_gets_the_computer_after_five_seconds_until_a_second_comes():
    table = Table("defense")
    table.tap(*BLUE_HALF)
    table.wait(4.9)
    assert phase(table) == "waiting"
    table.wait(0.2)
    assert (phase(table), table.app.status()["computer"]) == ("playing", "red")
    table.wait(6)
    assert "shot" in kinds(table)
    table.tap(*BLUE_LEFT)
    table.tap(*RED_LEFT)
    table.wait(2)
    table.events.clear()
    table.wait(5)
    assert table.app.status()["computer"] is None
    assert "shot" not in kinds(table)


def alone(**options):
    table = Table("defense", rules={"computer_seconds": 0}, **options)
    table.tap(*BLUE_HALF)
    return table


def button(table, name):
    return next(b for b in table.entities("button") if b.name == name)


def test_the_computer_eases_off_against_a_narrow_shield_and_a_hand_never_makes_it_stronger():
    table = alone()
    table.wait(3.2)
    unopposed = table.app.computer._effort
    table.put([(-50, -6), (50, -6), (50, 6), (-50, 6)], 200, 380)
    table.wait(0.2)
    assert table.app.computer._effort == pytest.approx(0.6 * unopposed)
    table.put([(-80, -6), (80, -6), (80, 6), (-80, 6)], 600, 380)
    table.wait(0.2)
    assert table.app.computer._effort == pytest.approx(unopposed)


def test_a_stray_touch_leaves_the_computer_in_place():
    table = alone()
    table.tap(*RED_HALF)
    assert table.app.status()["computer"] == "red"


@pytest.mark.parametrize(("at", "seconds"), [(RED_HALF, 5), (RED_LEFT, 12)])
def test_the_computer_takes_a_half_that_is_touched_once_and_then_left(at, seconds):
    table = Table("defense")
    table.tap(*BLUE_HALF)
    table.tap(*at)
    table.wait(seconds - 0.5)
    table.tap(*BLUE_LEFT)
    assert table.app.status()["computer"] is None
    table.wait(1)
    assert table.app.status()["computer"] == "red"


def test_one_mouse_that_clicked_both_halves_still_gets_an_opponent():
    table = Table("defense")
    table.tap(*RED_HALF, source="mouse-1")
    table.tap(*BLUE_HALF, source="mouse-1")
    table.wait(5.1)
    assert table.app.status()["computer"] == "red"


def test_a_level_button_starts_the_match_at_that_level():
    table = Table("defense")
    table.tap(*BLUE_HALF)
    table.tap(*button(table, "hard").position)
    table.step()
    assert (phase(table), table.app.computer.level) == ("playing", "hard")
    table.wait(3.1)
    assert "hard" not in [b.name for b in table.entities("button")]


def test_cannons_fire_during_the_countdown_and_bases_take_no_damage():
    table = match(countdown_seconds=3)
    blue, numbers = table.app.teams[1], []
    table.tap(*RED_LEFT)
    for _ in range(3):
        numbers += [label.text for label in table.entities("label")]
        table.wait(1)
    assert (numbers, "shot" in kinds(table)) == (["3", "2", "1"], True)
    assert blue.bases[0].hits_left == blue.bases[0].full
    strike(table, blue.bases[0])
    assert blue.bases[0].hits_left == blue.bases[0].full - 1


@pytest.mark.parametrize(("at", "pause"), [(RED_LEFT, 0.2), (RED_LEFT, 1.5), (RED_HALF, 0.5)])
def test_tapping_on_keeps_the_result(at, pause):
    table = match(short_base_hits=1, long_base_hits=1)
    finish(table)
    for _ in range(round(8 / pause)):
        table.tap(*at)
        table.wait(pause)
    assert table.app.status()["winner"] == "red"


def test_a_rematch_rebuilds_the_bases_and_keeps_the_computer_and_its_level():
    table = alone()
    table.tap(*button(table, "easy").position)
    table.wait(3)
    for base in table.app.teams[1].bases:
        base.hits_left = 1
    finish(table)
    table.wait(3.1)
    table.tap(*button(table, "rematch").position)
    assert table.app.status() == {
        "phase": "playing",
        "winner": None,
        "computer": "red",
        "bases": {"red": 3, "blue": 3},
    }
    assert table.app.computer.level == "easy"
    table.wait(3)
    strike(table, base)
    assert base.hits_left == base.full - 1


def test_a_win_against_the_computer_sets_the_record_of_its_level():
    table = alone()
    table.wait(4)
    for base in table.app.teams[0].bases:
        base.hits_left = 1
        strike(table, base)
    (records,) = (entity for entity in table.world.entities if isinstance(entity, Records))
    assert (records.name, records.all_time) == ("normal", pytest.approx(1.4, abs=0.2))
    assert records.players_only  # a spectator's window has them under the score


def test_a_key_charges_and_turns_a_cannon_while_the_pointer_blocks():
    table = alone(laptop=True)
    table.put_hand(442, 380, fingertips=False)
    table.keys = ["x"]
    table.wait(1.25)
    table.keys = []
    table.step()
    (shot,), far = shots(table), table.app.teams[0].bases[0]
    assert (shot.damage, table.world.shields[0].solid) == (3, True)
    assert shot.velocity.angle == pytest.approx((far.position - (840, 453)).angle, abs=0.02)


def test_a_laptop_player_is_told_how_to_block_until_a_hand_is_put_down():
    table = alone(laptop=True)
    assert sum("right mouse button" in text for text, *_ in texts(table)) == 1
    table.put_hand(442, 380, fingertips=False)
    table.step(2)
    assert not any("right mouse button" in text for text, *_ in texts(table))


def test_a_laptop_player_can_read_the_controls_while_waiting_for_the_computer():
    table = Table("defense", laptop=True)
    table.tap(*BLUE_HALF)
    assert phase(table) == "waiting"
    assert any("right mouse button" in text for text, *_ in texts(table))


def test_against_the_computer_only_the_person_gets_a_result_and_a_rematch_button():
    table = alone()
    table.wait(3.1)
    for base in table.app.teams[1].bases:
        base.hits_left = 1
    finish(table)
    table.wait(3.1)
    words = [text for text, *_ in texts(table)]
    assert [words.count(word) for word in ("VICTORY", "DEFEAT", "Rematch")] == [0, 1, 1]


def test_two_keys_fire_no_faster_than_one():
    table = alone(laptop=True)
    for keys in (["z"], [], ["x"], []) * 15:
        table.keys = keys
        table.step(3)
    assert kinds(table).count("shot") == 2


def test_sudden_death_ends_a_match_for_the_team_that_is_ahead():
    table = match(sudden_death_seconds=1, short_base_hits=2, long_base_hits=2)
    strike(table, table.app.teams[0].bases[0])
    table.wait(4)
    assert table.app.status()["winner"] == "blue"


def test_bases_have_a_frame_in_their_teams_colour():
    table = match()
    looks = {row.look for row in drawn(table).values()}
    for team in table.app.teams:
        assert all(art.base_frame(team.colour, b.length, False) in looks for b in team.bases)


@pytest.mark.parametrize("size", [(560, 350), (350, 560), (3000, 1700), (1700, 3000)])
def test_a_tap_reaches_the_enemy_on_any_table(size):
    table = Table("defense", size=size, rules={"countdown_seconds": 0, "computer": False})
    red, blue = table.app.teams
    table.tap(*blue.bases[1].position)
    table.tap(*red.cannons[0].position)
    table.wait(5)
    assert red.hits_left - blue.hits_left == 1


@pytest.mark.parametrize(("style", "winner"), [({"taps": 8}, "red"), ({"bats": True}, "blue")])
def test_the_computer_beats_a_player_who_only_taps_and_loses_to_one_who_bats(style, winner):
    rules = {"short_base_hits": 8, "long_base_hits": 14}
    game, _ = play("defense", None, Player(**style), seed=0, rules=rules)
    assert game.status()["winner"] == winner
