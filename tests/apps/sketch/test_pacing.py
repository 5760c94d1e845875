"""Work that is spread over ticks. A tiny budget makes a small canvas behave like a full one."""

import pytest

from apps.sketch.sketching import Person, drawings, ink_of, line, new_table, same_ink
from apps.sketch.test_crowd import play_randomly
from shieldwall_apps.sketch._model import pacing


@pytest.fixture
def slow(monkeypatch):
    return lambda budget=60: monkeypatch.setattr(pacing, "_BUDGET", budget)


@pytest.fixture
def table(tmp_path):
    """Its canvas is one drawing of 21 strokes, a comb."""
    table = new_table(tmp_path)
    ann = Person(table, "test", "palette-1")
    ann.trace(line(200, 300, 620, 300, 1))
    for x in range(210, 610, 20):
        ann.trace(line(x, 270, x, 330, 1))
    table.wait(1.1)
    return table


def catch_up(table):
    while table.app.editor.rounds.waiting or not table.app.status()["saved"]:
        table.step()


def test_a_round_pauses_when_its_budget_is_spent_and_later_actions_wait(slow):
    slow(1000)
    rounds, done = pacing.Rounds(), []
    rounds.defer(lambda: done.extend(pacing.paced("abcde", 500)))
    seen = []
    for tick in range(4):
        rounds.tick(lambda: done.append("."))
        rounds.defer(done.append, str(tick))
        seen.append("".join(done))
    assert seen == ["ab", "abcd", "abcde.", "abcde.012."]


def test_a_stroke_is_shown_at_once_and_kept_while_the_canvas_loads(table, tmp_path, slow):
    before = ink_of(table).length
    slow()
    table = new_table(tmp_path)
    Person(table, "test", "palette-1").trace(line(200, 150, 300, 150))
    assert table.entities("stroke") and not drawings(table)
    table.command("stop")
    slow(1e9)
    assert ink_of(new_table(tmp_path)).length == pytest.approx(before + 100, abs=0.01)


def test_edits_that_wait_keep_their_order(table, ann, slow):
    before = ink_of(table).length
    slow()
    ann.erase(line(300, 250, 300, 350))
    ann.click("undo", "pen")
    ann.trace(line(200, 150, 300, 150))
    ann.trace(line(200, 180, 230, 180))
    ann.click("undo")
    assert table.app.editor.rounds.waiting
    slow(4000)
    catch_up(table)
    assert len(drawings(table)) == 2
    assert ink_of(table).length == pytest.approx(before + 100, abs=0.01)


def test_an_eraser_that_waits_still_follows_its_path(table, ann, slow):
    before = ink_of(table)
    ann.drag((300, 300), (300, 300))
    slow(10)
    ann.edit("flip")
    ann.erase([*line(150, 300, 150, 200), *line(660, 200, 660, 300)])  # round the drawing
    assert not table.app.status()["saved"]
    slow(4000)
    catch_up(table)
    assert ink_of(table).length == pytest.approx(before.length)


def test_leaving_in_the_middle_of_an_edit_loses_no_ink(table, ann, slow):
    before = ink_of(table).length
    ann.drag((300, 300), (300, 300))
    slow()
    ann.edit("flip")
    assert table.app.editor.rounds.is_busy
    table.command("app", "launcher")
    slow(1e9)
    table.command("app", "sketch")
    table.step(2)
    assert ink_of(table).length == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("seed", range(2))
def test_random_play_with_many_pauses_is_exact_and_is_saved_as_it_is_seen(tmp_path, slow, seed):
    hashes = []
    for folder in (tmp_path / "one", tmp_path / "other"):
        slow(150)
        table = new_table(folder)
        play_randomly(table, seed, 500)
        hashes.append(table._simulation.run.digest())
        table.command("stop")
    slow(1e9)
    table.wait(4)
    table.command("stop")
    assert hashes[0] == hashes[1]
    assert not [e for e in table.world.entities if e.kind in ("lock", "hull", "stroke") or e.live]
    assert table.app.canvas.cost == sum(s.cost for d in drawings(table) for s in d.strands)
    assert same_ink(ink_of(new_table(folder)), ink_of(table))


def test_a_long_piece_of_work_waits_for_a_tick_that_has_room_for_it(slow):
    slow(3000)
    rounds, done = pacing.Rounds(), []
    rounds.tick(lambda: done.extend(pacing.paced("ab", 1900)))
    assert done == ["a"]


def test_small_items_are_all_counted_and_a_crowd_leaves_half_the_budget(slow):
    slow(1000)
    rounds, done = pacing.Rounds(), []
    rounds.tick(lambda: done.extend(pacing.paced(range(5000), 1)), pacing.share_of_budget(1e6))
    assert len(done) == pytest.approx(500, abs=25)


def test_a_finger_beyond_the_limit_draws_nothing(tmp_path):
    table = new_table(tmp_path)
    fingers = [table.press(200 + 30 * (n % 16), 150 + 40 * (n // 16)) for n in range(66)]
    assert len(table.entities("stroke")) == 64
    fingers[0].lift()
    table.press(440, 350)
    assert len(table.entities("stroke")) == 64


def test_taps_that_come_faster_than_they_are_drawn_do_not_pile_up(tmp_path, slow):
    table = new_table(tmp_path)
    slow(5)
    for n in range(220):
        table.tap(200 + 25 * (n % 20), 120 + 25 * (n // 20))
    waiting = table.entities("stroke")
    assert len(waiting) in (191, 192) and not any(stroke.live for stroke in waiting)
    slow(1e9)
    table.step(2)
    assert not table.entities("stroke") and len(drawings(table)) >= 192
    table.press(440, 400)
    assert len(table.entities("stroke")) == 1


@pytest.mark.parametrize(("count", "at_once"), [(50, 50), (52, 26)])
def test_only_the_strokes_of_over_fifty_fingers_take_turns_to_be_drawn(tmp_path, count, at_once):
    table = new_table(tmp_path)
    fingers = [table.press(200 + 30 * (n % 16), 150 + 40 * (n // 16)) for n in range(count)]
    for finger in fingers:
        finger.y += 10
    for drawn in (at_once, count):
        table.step()
        ends = [stroke.points[-1].imag for stroke in table.entities("stroke")]
        assert sum(abs(end - f.y) < 0.1 for end, f in zip(ends, fingers, strict=True)) == drawn
