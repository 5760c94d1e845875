import errno
import json
import zlib
from functools import partial

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.sketch.sketching import Person, arc, bounds, drawings, ink_of, line, new_table, same_ink
from shieldwall._protocol.snapshot import encode_snapshot
from shieldwall_apps.sketch._model.ink import Mark
from shieldwall_apps.sketch._storage.file_format import BadCanvas, Document, Figure, decode, encode
from shieldwall_server import _saved_data, testing
from shieldwall_server._jobs import serve
from support.paths import GOLDEN

GOLDEN_FILE = GOLDEN / "canvas-v1.canvas"


@pytest.fixture
def table(tmp_path):
    return new_table(tmp_path)


def test_the_golden_canvas_opens(tmp_path):
    (tmp_path / "current.canvas").write_bytes(GOLDEN_FILE.read_bytes())
    table = new_table(tmp_path)
    cross, ring, turned = drawings(table)
    assert [len(drawing.strands) for drawing in (cross, ring, turned)] == [3, 1, 1]
    assert cross.group == ring.group != 0 == turned.group
    assert bounds(cross) == pytest.approx([200, 150, 300, 250], abs=0.01)
    assert bounds(turned) == pytest.approx([600, 170, 600, 330], abs=0.01)
    assert (ring.strands[0].line.colour, ring.strands[0].width) == ((255, 98, 110, 255), 7)


def test_a_crash_loses_less_than_two_seconds_even_of_an_unfinished_stroke(table, ann, tmp_path):
    ann.draw(line(200, 200, 200, 300))
    ann.press(150, 250).move(750, 250, 3)
    (drawing,) = drawings(new_table(tmp_path))
    assert bounds(drawing)[2] > 750 - 200 * 1.2


def test_switching_apps_loses_nothing(table, ann):
    ann.draw(arc(300, 250, 30))
    ann.drag((330, 250), (430, 200), lift=False)
    before = ink_of(table)
    table.command("app", "launcher")
    table.command("app", "sketch")
    table.step(2)
    assert same_ink(ink_of(table), before)


def test_a_drawing_saved_while_being_erased_opens_in_its_pieces(table, ann, tmp_path):
    ann.draw(line(200, 250, 400, 250))
    ann.click("eraser")
    ann.trace(line(300, 200, 300, 300), lift=False)
    table.wait(1.1)
    assert len(drawings(new_table(tmp_path))) == 2


def test_an_untouched_canvas_is_not_written_again(tmp_path):
    path, mark = tmp_path / "current.canvas", Mark(np.array([99j, 200 + 99j]), 4, (9, 9, 9))
    path.write_bytes(data := encode(Document((885, 498), [Figure([mark])])))
    inode = path.stat().st_ino
    new_table(tmp_path).wait(3)
    assert (path.stat().st_ino, path.read_bytes()) == (inode, data)


def later_version():
    return msgpack.packb(msgpack.unpackb(GOLDEN_FILE.read_bytes()) | {"version": 2})


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-40],
        lambda data: data[:-40] + bytes([data[-40] ^ 1]) + data[-39:],
        lambda data: later_version(),
    ],
)
def test_a_damaged_file_is_kept_aside_and_named(tmp_path, damage):
    (tmp_path / "current.canvas").write_bytes(data := damage(GOLDEN_FILE.read_bytes()))
    table = new_table(tmp_path)
    Person(table).draw(arc(300, 250, 30))
    table.wait(1.1)
    assert (tmp_path / "current.canvas.damaged-1").read_bytes() == data
    status = table.app.status()
    assert "current.canvas.damaged-1" in status["notice"]
    assert str(tmp_path / "current.canvas.damaged-1") in status["problem"]
    assert len(drawings(new_table(tmp_path))) == 1


def test_a_failed_save_is_told_and_tried_again(tmp_path):
    table = new_table(folder := tmp_path / "sketch")
    folder.write_text("in the way")
    Person(table).draw(arc(300, 250, 30))
    assert "cannot be saved" in table.app.status()["notice"]
    folder.unlink()
    table.wait(5.2)
    assert len(drawings(new_table(folder))) == 1 and not table.app.status()["problem"]


def test_a_canvas_that_waits_for_a_full_disk_is_still_unsaved_after_the_launcher(
    table, monkeypatch
):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(testing, "serve", partial(serve, files=_saved_data.SavedFiles()))
    with monkeypatch.context() as full:
        full.setattr(_saved_data, "write_atomically", no_space)
        Person(table).draw(arc(300, 250, 30))
        for app in ("launcher", "sketch"):
            table.command("app", app)
            table.step(5)
        status = table.app.status()
        assert (status["drawings"], status["saved"]) == (1, False)
        assert "No space" in status["problem"]
    table.wait(5.2)
    assert table.app.status()["saved"] and not table.app.status()["problem"]


plain = st.recursive(
    st.none() | st.integers(-5, 2**33) | st.floats() | st.binary(max_size=32),
    lambda inner: st.lists(inner, max_size=4),
)


@given(plain, st.lists(st.floats(), min_size=6, max_size=6))
def test_a_file_with_a_right_checksum_and_wrong_content_is_refused_cleanly(strand, place):
    ink, places = msgpack.packb([strand]), np.array(place, "<f8").tobytes()
    fields = msgpack.unpackb(GOLDEN_FILE.read_bytes())
    fields |= {"ink": ink, "places": places, "crc": zlib.crc32(ink + places)}
    try:
        document = decode(msgpack.packb(fields))
    except BadCanvas:
        return
    assert np.isfinite(document.figures[0].marks[0].points).all()


def test_a_canvas_from_a_larger_table_is_shrunk_to_fit(tmp_path):
    mark = Mark(np.array([100 + 100j, 1700 + 900j]), 4, (255, 255, 255))
    (tmp_path / "current.canvas").write_bytes(encode(Document((1770, 996), [Figure([mark])])))
    assert bounds(*drawings(new_table(tmp_path))) == pytest.approx([50, 50, 850, 450])


def test_a_canvas_over_the_limit_still_opens_whole(tmp_path):
    (tmp_path / "current.canvas").write_bytes(GOLDEN_FILE.read_bytes())
    assert len(drawings(new_table(tmp_path, ink_points=100))) == 3


def test_a_public_table_archives_an_idle_canvas_once(tmp_path):
    table = new_table(tmp_path, archive_minutes=0.05)
    Person(table).draw(arc(300, 250, 30))
    table.wait(2.5)
    assert drawings(table)
    table.wait(7)
    (archive,) = tmp_path.glob("archive-*.canvas")
    assert len(decode(archive.read_bytes()).figures) == 1
    assert not drawings(table) and not drawings(new_table(tmp_path))


def test_clearing_in_the_middle_of_gestures_archives_them(table, ann, bob, tmp_path):
    ann.draw(arc(300, 250, 30))
    holding = ann.drag((330, 250), (350, 250), lift=False)
    drawing = bob.trace(line(500, 200, 600, 200), lift=False)
    table.command("canvas", {"do": "clear", "ticket": "t"})
    holding.move(400, 250)
    drawing.lift()
    ann.click("undo")
    assert not drawings(table) and not table.entities("lock")
    name = table.app.status()["replies"]["t"]["archive"]
    assert len(decode((tmp_path / f"{name}.canvas").read_bytes()).figures) == 2


@pytest.mark.parametrize("order", [None, {}, {"do": "save", "name": "../up", "ticket": "t"}])
def test_a_wrong_request_changes_nothing(table, ann, tmp_path, order):
    ann.draw(arc(300, 250, 30))
    table.command("canvas", order)
    table.wait(1.1)
    assert drawings(table) and [path.name for path in tmp_path.iterdir()] == ["current.canvas"]
    json.dumps(table.app.status())


def test_a_snapshots_size_does_not_depend_on_the_points_of_resting_drawings(tmp_path):
    def size(points):
        ring = 10 * np.exp(1j * np.linspace(0, 2 * np.pi, points))
        marks = [Mark(ring + complex(x, 250), 2, (255, 255, 255)) for x in range(100, 800, 30)]
        document = Document((885, 498), [Figure([mark]) for mark in marks])
        (tmp_path / "current.canvas").write_bytes(encode(document))
        return len(encode_snapshot(new_table(tmp_path)._snapshots.snapshot([])))

    assert size(2001) == size(9)


def test_a_request_saves_under_a_new_name_but_never_over_a_named_canvas(table, ann, tmp_path):
    (tmp_path / "prize.canvas").write_bytes(b"precious")
    ann.draw(line(200, 200, 200, 300))
    for name in ("prize", "new"):
        table.command("canvas", {"do": "save", "name": name, "ticket": name, "overwrite": True})
        table.step(5)
    assert (tmp_path / "prize.canvas").read_bytes() == b"precious"
    assert "there is a canvas named" in table.app.status()["replies"]["prize"]["error"]
    assert len(decode((tmp_path / "new.canvas").read_bytes()).figures) == 1
