"""A crowd that presses everything at once."""

import random

import pytest

from apps.sketch.sketching import drawings, ink_of, new_table, same_ink

_BUTTONS = ["pen", "eraser", *["move", "undo"] * 3, "redo", "paste", "physics", "size 2", "grip"]
_HANDLES = ("rotate", "scale", "flip", "copy", "group", "ungroup", "delete")
_SOURCES = ("test", "test", "mouse-1", "mouse-remote-1")


def play_randomly(table, seed, ticks):
    chance, things = random.Random(seed), []

    def spot():
        return chance.uniform(280, 600), chance.uniform(120, 380)

    def target():
        luck = chance.random()
        handles = [entity for entity in table.world.entities if entity.kind in _HANDLES]
        if luck < 0.25:
            at = chance.choice(table.entities("palette")).position_of(chance.choice(_BUTTONS))
            return at.real, at.imag
        if luck < 0.5 and handles:
            return chance.choice(handles).position
        if luck < 0.75 and drawings(table):
            at = chance.choice(drawings(table)).placed[0].points[0]
            return min(max(at.real, 50), 830), min(max(at.imag, 0), 498)
        return spot()

    while table.world.tick < ticks:
        luck = chance.random()
        if luck < 0.3 and len(things) < 5:
            things.append(table.press(*target(), source=chance.choice(_SOURCES)))
        elif luck < 0.31 and len(things) < 5:
            things.append(table.put_hand(*spot()))
        elif luck < 0.6 and things:
            things.pop(chance.randrange(len(things))).lift()
        elif things:
            thing = chance.choice(things)
            x, y = thing.x + chance.uniform(-70, 70), thing.y + chance.uniform(-70, 70)
            thing.glide(min(max(x, 50), 830), min(max(y, 0), 498), chance.choice([0, 0.1]))
        table.step()
    for thing in things:
        thing.lift()


@pytest.mark.parametrize("seed", range(3))
def test_after_random_play_nothing_is_stuck_and_what_is_seen_is_what_is_saved(tmp_path, seed):
    table = new_table(tmp_path)
    play_randomly(table, seed, 700)
    table.wait(4)
    assert not [e for e in table.world.entities if e.kind in ("lock", "hull", "stroke") or e.live]
    assert not any(drawing.holder or drawing.pose for drawing in drawings(table))
    shown = [entity.look for entity in table.world.entities if entity.kind in ("drawing", "ink")]
    assert sum(len(look.parts) for look in shown) == sum(len(d.strands) for d in drawings(table))
    table.command("stop")
    assert same_ink(ink_of(new_table(tmp_path)), ink_of(table))
