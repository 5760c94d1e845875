"""What the server answers to a script that reads frames."""

import msgpack
import numpy as np

from shieldwall import Contact, Frame, Shield
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall_server._net.recent_frames import RecentFrames
from support.paths import GOLDEN

GOLDEN_FILE = GOLDEN / "frames-answer-v1.msgpack"
SQUARE = np.array([(0.25, 0.25), (0.5, 0.25), (0.5, 0.5), (0.25, 0.5)])
TAGGED = Frame("camera", 7, 42, 1.5, shields=(Shield(3, SQUARE, tag=9, angle=0.5),))


def after_ticks(count, contacts=()):
    recent = RecentFrames()
    for tick in range(1, count + 1):
        recent.add(tick, [Frame("a", 0, 2 * tick + n, 0.0, contacts=contacts) for n in (0, 1)])
    return recent


def asked(recent, after):
    answer = msgpack.unpackb(recent.answer({"after": after}, [TAGGED], remote=False))
    return answer["tick"], [decode_frame(data).seq for data in answer["frames"]]


def test_a_reader_that_keeps_up_gets_every_frame_once():
    assert asked(after_ticks(100), 98) == (100, [198, 199, 200, 201])
    assert asked(after_ticks(100), 100) == (100, [])


def test_a_reader_that_is_new_late_or_from_another_server_gets_the_present():
    for after in (None, 69, 5000):
        assert asked(after_ticks(100), after) == (100, [42])


def test_a_long_answer_comes_in_parts_with_nothing_lost():
    recent = after_ticks(30, tuple(Contact(n, 0.5, 0.5) for n in range(100)))
    tick, parts = 0, []
    while tick < 30:
        tick, part = asked(recent, tick)
        parts.append(part)
    assert len(parts) > 3
    assert [seq for part in parts for seq in part] == list(range(2, 62))


def test_the_golden_answer_with_a_tagged_shield_is_what_is_sent_and_what_is_read():
    assert after_ticks(5).answer({}, [TAGGED], remote=False) == GOLDEN_FILE.read_bytes()
    (shield,) = decode_frame(msgpack.unpackb(GOLDEN_FILE.read_bytes())["frames"][0]).shields
    assert (shield.tag, shield.angle) == (9, 0.5)
