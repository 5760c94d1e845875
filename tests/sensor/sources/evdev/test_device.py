"""A stand-in for the kernel: events come through a named pipe, and ioctls are answered here."""

import errno
import fcntl
import os
import struct
from contextlib import closing

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall_sensor._pipeline.feeds import open_feeds, open_touch_source
from shieldwall_sensor._sources import devices as _devices
from shieldwall_sensor._sources.evdev import panel as p
from shieldwall_sensor._sources.evdev.node import EVENT
from shieldwall_sensor._sources.names import names_of, places_of
from support.processes import wait_for
from support.tuio import places

RANGES = {p.MT_SLOT: 1, p.MT_X: 1000, p.MT_Y: 1000, p.MT_ID: 65535}


class Kernel:
    def __init__(self, root):
        self._root, self.grabs, self.is_screen = root, 0, True
        self.slots = [{p.MT_ID: -1}, {p.MT_ID: -1}]
        self.plug("event3")

    def plug(self, node):
        self.path, entry = (
            self._root / "dev/input" / node,
            self._root / "sys/input" / node / "device",
        )
        (entry / "capabilities").mkdir(parents=True)
        files = {"name": "Frame", "properties": "2", "capabilities/key": "0"}
        for name, text in (files | {"capabilities/abs": "260800000000000"}).items():
            (entry / name).write_text(f"{text}\n")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(self.path)
        self._pipe = os.open(self.path, os.O_RDWR)

    def unplug(self):
        self.path.unlink()
        os.close(self._pipe)

    def send(self, *events):
        os.write(self._pipe, b"".join(EVENT.pack(0, 0, *event) for event in (*events, (0, 0, 0))))

    def touch(self, slot, number, x=0, y=0, heard=True):
        self.slots[slot] = {p.MT_ID: number, p.MT_X: x, p.MT_Y: y}
        if heard:
            self.send((3, p.MT_SLOT, slot), *((3, *pair) for pair in self.slots[slot].items()))

    def ioctl(self, file, request, argument):
        """The requests' numbers are those that linux/input.h gives."""
        if request == 0x40044590:
            self.grabs += argument
            return
        if request & 0xFFFFFFC0 == 0x80184540:
            answer = struct.pack("6i", 0, 0, RANGES[request & 0x3F], 0, 0, 0)
        elif request == 0x800C450A:
            [code] = struct.unpack_from("I", argument)
            answer = struct.pack("3i", code, *(slot.get(code, 0) for slot in self.slots))
        else:
            answer = {
                0x81004506: b"Frame\0",
                0x80044509: bytes([2 if self.is_screen else 1]),
                0x80084523: sum(1 << code for code in RANGES).to_bytes(8, "little"),
                0x80604521: b"",
                0x80604518: b"",
            }[request]
        argument[: len(answer)] = answer


@pytest.fixture
def kernel(monkeypatch, tmp_path):
    monkeypatch.setattr(_devices, "SYS", tmp_path / "sys")
    monkeypatch.setattr(_devices, "DEV", tmp_path / "dev")
    monkeypatch.setattr(fcntl, "ioctl", (fake := Kernel(tmp_path)).ioctl)
    yield fake
    fake.unplug()


def reading(source, **config):
    return closing(open_touch_source(source, Config(evdev=config)).readings(Config().size))


def until(readings, wanted):
    return wait_for(lambda: places(last := next(readings)) == wanted and last, wanted)


def test_a_finger_that_is_down_at_the_start_is_seen_and_so_is_a_queued_tap(kernel):
    kernel.touch(1, 8, 100, 200, heard=False)
    with reading("evdev") as readings:
        until(readings, [(0.1, 0.2)])
        kernel.touch(0, 9, 500, 500)
        kernel.touch(0, -1)
        until(readings, [(0.1, 0.2), (0.5, 0.5)])
        until(readings, [(0.1, 0.2)])


def test_after_dropped_events_the_device_is_asked_what_is_down(kernel):
    kernel.touch(0, 1, 100, 100, heard=False)
    kernel.touch(1, 2, 900, 900, heard=False)
    with reading(f"evdev:{kernel.path}") as readings:
        resting, lifted = until(readings, [(0.1, 0.1), (0.9, 0.9)]).contacts
        kernel.touch(1, 3, 700, 700, heard=False)
        kernel.send((0, p.SYN_DROPPED, 0), (3, p.MT_X, 5))
        same, landed = until(readings, [(0.1, 0.1), (0.7, 0.7)]).contacts
        assert same.id == resting.id and landed.id != lifted.id
        assert all(len(next(readings).contacts) == 2 for _ in range(5))


def test_unplugging_lifts_and_it_is_found_again_under_another_number(kernel, caplog):
    kernel.touch(0, 1, 100, 100, heard=False)
    with reading(f"evdev:{kernel.path}") as readings:
        [before] = until(readings, [(0.1, 0.1)]).contacts
        kernel.unplug()
        until(readings, [])
        kernel.plug("event9")
        assert until(readings, [(0.1, 0.1)]).contacts[0].id != before.id
    assert "check its cable" in caplog.text and kernel.grabs == 2


@pytest.mark.parametrize(
    ("is_screen", "grab", "grabs"),
    [(True, None, 1), (False, None, 0), (True, False, 0), (False, True, 1)],
)
def test_only_a_screen_is_grabbed_by_default(kernel, is_screen, grab, grabs):
    kernel.is_screen = is_screen
    with reading(f"evdev:{kernel.path}", grab=grab) as readings:
        next(readings)
    assert kernel.grabs == grabs


def test_no_permission_says_how_to_get_it(kernel, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="usermod -aG input"):
        patch.setattr(os, "open", refuse)
        reading(f"evdev:{kernel.path}")


def test_a_wrong_path_gets_the_devices_under_their_stable_names(kernel):
    (link := kernel.path.parent / "by-id/usb-Frame").parent.mkdir()
    link.symlink_to(kernel.path)
    assert names_of(f"evdev:{kernel.path}") == [f"evdev:{link}"]
    with pytest.raises(UserError, match=r"by-id/usb-Frame \(Frame\)"):
        reading(f"evdev:{kernel.path}7")


def test_a_log_given_as_a_device_gets_a_hint_to_use_evemu(tmp_path):
    (tmp_path / "log").write_text("N: Panel\n")
    with pytest.raises(UserError, match="write evemu:"):
        reading(f"evdev:{tmp_path}/log")


def test_the_fingers_are_opened_and_not_the_pen_before_them(kernel, tmp_path):
    (pen := tmp_path / "sys/input/event1/device/capabilities").mkdir(parents=True)
    files = {"../name": "Frame Pen", "../properties": "2", "abs": "1000003", "key": "401 0 0 0 0 0"}
    for name, text in files.items():
        (pen / name).write_text(text)
    (tmp_path / "dev/input/event1").touch()
    with closing(open_touch_source("evdev", Config())) as device:
        assert device.name == f"evdev:{kernel.path}"


def test_an_absent_panel_is_named_and_joins_when_it_comes(kernel, tmp_path):
    late = f"evdev:{tmp_path}/dev/input/event9"
    _, feed = open_feeds(places_of(Config(), ["demo", late]), Config())
    with closing(feed.track()) as frames:
        [problem] = next(frames).problems
        assert problem.code == "absent" and "event9 does not exist" in problem.text
        assert "event3 (Frame)" in problem.text  # in case the name was mistyped
        kernel.unplug()
        kernel.touch(0, 1, 100, 100, heard=False)
        kernel.plug("event9")
        assert not until(frames, [(0.1, 0.1)]).problems
