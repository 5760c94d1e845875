import itertools

import pytest

from apps.sketch.sketching import Person, arc, drawings, line, new_table
from shieldwall_apps.sketch._model.seat import INKS, WIDTHS
from shieldwall_server.testing import Table


def colour_at(table, x, y, source="test"):
    table.tap(x, y, source=source)
    return drawings(table)[-1].strands[0].line.colour


def test_a_touch_belongs_to_the_nearest_palette_at_touch_down(table):
    near, far = (Person(table, "test", f"palette-{n}") for n in (1, 2))
    far.click("eraser")
    near.trace(line(400, 400, 400, 100))
    assert len(drawings(table)) == 1
    far.click("undo")
    far.trace(line(300, 120, 500, 400))
    assert len(drawings(table)) == 2
    near.click("undo")
    assert not drawings(table)


def test_a_palette_moves_to_another_edge_and_takes_its_touches_along(table):
    person = Person(table, "test", "palette-1")
    palette, grip = person.palette, person.palette.position_of("grip")
    assert colour_at(table, 60, 200) != palette.seat.colour
    person.trace(line(grip.real, grip.imag, 30, 200))
    table.wait(0.5)
    assert 18 + 22 + 15 < palette.position.x < 80 and abs(palette.angle) == pytest.approx(
        1.57, 0.01
    )
    assert colour_at(table, 120, 200) == palette.seat.colour


def test_the_tables_mouse_keeps_the_palette_that_it_last_clicked(table):
    bottom, top = (Person(table, "mouse-1", f"palette-{n}") for n in (1, 2))
    assert colour_at(table, 300, 100, "mouse-1") == bottom.palette.seat.colour
    top.click("ink 0")
    assert colour_at(table, 300, 400, "mouse-1") == top.palette.seat.colour
    assert len(table.entities("palette")) == 2


def test_each_further_display_has_a_seat_which_goes_some_time_after_it(table):
    table.tap(300, 250, source="mouse-1")
    others = [Person(table, name) for name in ("mouse-2", "mouse-remote-1")]
    others[0].click("eraser")
    seats = table.app.status()["seats"]
    assert seats == {"palette-1": "pen", "palette-2": "pen", "mouse-2": "eraser"} | {
        "mouse-remote-1": "pen"
    }
    del table._sources["mouse-2"]
    table.wait(11)
    assert "mouse-2" not in table.app.status()["seats"]


def test_a_click_on_anothers_palette_changes_only_ones_own_tool(table, ann):
    Person(table, ann.source, "palette-1").click("eraser")
    assert table.app.status()["seats"] == {"palette-1": "pen", "palette-2": "pen"} | {
        ann.source: "eraser"
    }


def test_ten_displays_get_palettes_that_do_not_cover_each_other():
    table = new_table(palettes=4)
    for number in range(10):
        Person(table, f"mouse-remote-{number}")
    for one, other in itertools.permutations(table.entities("palette"), 2):
        assert all(other.distance(one.position_of(b)) > 15 for b in ("grip", "ink 3", "physics"))


@pytest.mark.parametrize("size", [(885, 498), (560, 350), (3000, 1700), (498, 885)])
def test_a_phone_opens_buttons_of_a_fingers_size_and_they_close_after_a_choice(size):
    table = Table("sketch", size=size, rules={"physics": size[0] < 600})
    table._device = "phone"
    phone, pixels_a_mm = Person(table, "web-1"), min(720 / max(size), 390 / min(size))
    names = phone.palette.details()["buttons"]
    places = [phone.palette.position_of(name) for name in names]
    assert min(abs(a - b) for a, b in itertools.combinations(places, 2)) * pixels_a_mm > 43.9
    assert all(0 < share < 1 for at in names.values() for share in at)
    phone.click("open", "size 2", "ink 0")
    assert not drawings(table)
    phone.click("eraser")  # it has closed, so this draws a dot
    ((dot,),) = (drawing.strands for drawing in drawings(table))
    assert (dot.width, dot.line.colour) == (WIDTHS[2], INKS[0])


def test_palettes_handles_and_hints_are_for_players_only(table):
    person = Person(table, "test", "palette-1")
    person.draw(arc(400, 350, 20))
    person.select(350, 300, 450, 400)
    person.click("physics")
    kinds = "palette", "frame", "rotate", "delete", "label"
    assert all({e.players_only for e in table.entities(kind)} == {True} for kind in kinds)
    assert not drawings(table)[0].players_only


def test_a_palette_left_on_the_eraser_returns_to_the_pen_for_the_next_person(table):
    Person(table, "test", "palette-1").click("eraser")
    table.world.idle_ticks += 119 * 60
    table.wait(1.1)
    assert table.app.status()["seats"]["palette-1"] == "pen"


def test_keys_copy_paste_delete_and_undo(table):
    def type_keys(*keys):
        table.keys = list(keys)
        table.step()
        table.keys = []
        table.step()
        return len(drawings(table))

    Person(table, "test", "palette-1").draw(arc(400, 350, 20))
    type_keys("lctrl", "a")
    type_keys("lctrl", "c")
    assert type_keys("lctrl", "v") == 2
    assert type_keys("delete") == 1
    assert type_keys("lctrl", "z") == 2
    assert type_keys("lctrl", "lshift", "z") == 1


def test_shift_adds_to_the_selection(table):
    person = Person(table, "test", "palette-1")
    for x in (300, 400, 500):
        person.draw(arc(x, 350, 20))
    person.click("move")
    table.keys = ["lshift"]
    for x in (320, 520):
        table.tap(x, 350)
    table.keys = []
    person.edit("delete")
    assert [drawing.position.x for drawing in drawings(table)] == [400]
