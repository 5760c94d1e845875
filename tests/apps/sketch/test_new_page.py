import pytest

from apps.sketch.sketching import Person, arc, drawings, ink_of, line, new_table, same_ink
from shieldwall_apps.sketch._storage.file_format import decode


@pytest.fixture
def table(tmp_path):
    return new_table(tmp_path / "sketch")


@pytest.fixture
def person(table):
    person = Person(table, "test", "palette-1")
    person.draw(arc(300, 330, 30))
    person.draw(line(500, 330, 600, 350))
    return person


def hold_page(person, seconds=1.1):
    at = person.palette.position_of("page")
    finger = person.press(at.real, at.imag)
    person.table.wait(seconds)
    finger.lift()
    person.table.step(5)


def test_holding_the_button_archives_the_page_and_undo_brings_it_back(table, person, tmp_path):
    before = ink_of(table)
    hold_page(person)
    (archive,) = tmp_path.glob("sketch/archive-*.canvas")
    assert len(decode(archive.read_bytes()).figures) == 2
    assert not drawings(table) and not drawings(new_table(tmp_path / "sketch"))
    hold_page(person)  # an empty page is not archived
    person.click("undo")
    table.step(5)
    assert same_ink(ink_of(table), before)
    assert list(tmp_path.glob("sketch/archive-*")) == [archive]


def test_the_offer_of_undo_goes_when_the_old_page_is_back(table, person):
    hold_page(person)
    assert table.app.status()["notice"] == "New page. Undo brings the old one back."
    person.click("undo")
    table.step(5)
    assert table.app.status()["notice"] == ""


def test_a_tap_only_says_to_hold(table, person):
    hold_page(person, 0.2)
    assert len(drawings(table)) == 2
    assert table.app.status()["notice"] == "Hold for a new page"


def test_the_page_stays_while_someone_draws(table, person):
    table.press(200, 150).glide(700, 150, 2)
    hold_page(person)
    assert len(drawings(table)) == 2
    assert table.app.status()["notice"] == "Someone is still drawing"


def test_undo_never_replaces_what_is_on_the_new_page(table, person):
    hold_page(person)
    Person(table, "test", "palette-2").draw(arc(300, 150, 30))
    person.click("undo")
    table.step(5)
    assert [round(drawing.position.y) for drawing in drawings(table)] == [150]


def test_a_page_that_cannot_be_archived_stays(table, person, tmp_path):
    table.wait(1.1)
    (tmp_path / "sketch").rename(tmp_path / "elsewhere")
    (tmp_path / "sketch").write_text("a file in the folder's place")
    hold_page(person)
    assert len(drawings(table)) == 2
    assert "cannot be archived" in table.app.status()["notice"]
