import copy
import math
from dataclasses import replace
from pickle import dumps, loads

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldwall import Contact, Frame, Shield
from shieldwall._base.errors import BadMessage, UserError
from shieldwall._protocol.frame import Problem
from shieldwall._protocol.frame_codec import decode_frame, encode_frame, message_of
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.jsonl import frame_to_json
from support.garbage import damaged, with_a_field_replaced
from support.paths import GOLDEN

TRIANGLE = np.array([(0.25, 0.25), (0.75, 0.25), (0.5, 0.75)])
FRAME = Frame(
    "camera", 7, 42, 1.5, "person",
    (Contact(1, 0.5, 0.25, 0.02, 0.125, -0.5, 1.5, 3), Contact(2, 0.0, 1.0)),
    (Shield(3, TRIANGLE, (TRIANGLE / 2 + 0.25,), 0.25, 0.0, -2.0, TRIANGLE * 4),),
    ("left",),
)  # fmt: skip


def changed(**fields):
    return msgpack.packb(msgpack.unpackb(encode_frame(FRAME)) | fields)


def test_the_golden_frame_is_what_is_sent_and_what_is_read():
    golden = (GOLDEN / "frame-v1.msgpack").read_bytes()
    assert encode_frame(FRAME) == golden
    frame = decode_frame(golden)
    assert (frame.source, frame.seq, frame.contacts, frame.keys) == (
        "camera",
        42,
        FRAME.contacts,
        ("left",),
    )
    assert frame.shields[0].holes[0].tolist() == FRAME.shields[0].holes[0].tolist()


def test_problems_arrive_shortened_and_without_control_characters():
    sent = replace(FRAME, problems=(Problem("lost", "\x1b" + "a" * 999),))
    assert decode_frame(encode_frame(sent)).problems == (("lost", "?" + "a" * 399),)
    assert decode_frame(changed(problems=[{"code": "x", "text": "\x1b"}])).problems == (("x", "?"),)


def test_unknown_fields_are_ignored():
    assert decode_frame(changed(temperature=21)).contacts == FRAME.contacts


def test_a_frame_is_recorded_as_it_arrived_unless_it_was_changed_or_padded():
    frame = decode_frame(data := changed(temperature=21))
    assert message_of(frame) is data
    assert decode_frame(message_of(replace(frame, source="other"))).source == "other"
    assert message_of(decode_frame(changed(padding=bytes(5000)))) == encode_frame(FRAME)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"v": 2}, "wire version 2"),
        ({"time": math.inf}, "time must be finite"),
        ({"contacts": [{"id": 1, "x": math.nan, "y": 0}]}, "x must be finite"),
        ({"contacts": [{"id": 1, "x": 640, "y": 0}]}, "from -1 to 2"),
        ({"contacts": [{"id": 1, "x": 0, "y": 0}] * 2}, "same id"),
        ({"contacts": [{"id": n, "x": 0, "y": 0} for n in range(257)]}, "257 items"),
        ({"shields": [{"id": 1, "outline": b""}]}, "0 points"),
        ({"shields": [{"id": 1, "outline": np.full(6, np.nan, "f4").tobytes()}]}, "finite"),
        ({"shields": [{"id": n, "outline": bytes(16000)} for n in range(5)]}, "10000 vertices"),
        ({"origin": "ghost"}, "origin"),
        ({"dropped": -1}, "dropped"),
        ({"problems": [{"code": "lost"}]}, r"problems\[0\].text must be text"),
        ({"padding": bytes(600_000)}, "over the limit"),
    ],
)
def test_a_bad_frame_is_refused_with_the_reason(fields, reason):
    with pytest.raises(BadMessage, match=reason):
        decode_frame(changed(**fields))


@given(damaged(encode_frame(FRAME)) | with_a_field_replaced(encode_frame(FRAME)))
def test_any_bytes_give_a_sound_frame_or_a_refusal(data):
    try:
        frame = decode_frame(data)
    except BadMessage:
        return
    assert encode_frame(decode_frame(encode_frame(frame))) == encode_frame(frame)
    assert all(math.isfinite(contact.x + contact.y + contact.vx) for contact in frame.contacts)


def lines(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "frames.jsonl"
    path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return list(InputFile(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_carry_a_frame_however_they_were_saved(tmp_path, encoding):
    ((tick, frame),) = lines(tmp_path, f"\r\n{frame_to_json(FRAME)}\r\n\r\n", encoding)
    assert (tick, frame.origin, frame.contacts) == (91, "replay", FRAME.contacts)
    assert frame.shields[0].outline.tolist() == TRIANGLE.tolist()


def test_a_line_needs_only_its_time_and_holds_until_the_next(tmp_path):
    entries = lines(tmp_path, '{"t": 0, "contacts": [{"id": 1, "x": 0, "y": 0}]}\n{"t": 2}')
    assert np.diff([tick for tick, _ in entries]).max() < 30
    assert [len(frame.contacts) for _, frame in entries] == [1] * (len(entries) - 1) + [0]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("{oops", "not JSON"),
        ('{"frame": 1}', '"t"'),
        ('{"t": 0.5}', "backwards"),
        ('{"t": NaN}', "finite"),
        ('{"t": 2, "contacts": [{"id": 1, "x": "left", "y": 0}]}', "x must be a number"),
        ('{"t": 2, "shields": [{"id": 1, "outline": [[0, 0], [1, 1]]}]}', "2 points"),
        ('{"t": 2, "shields": [{"id": 1, "outline": [[0, 0], [1, 1], [1]]}]}', "a point of"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, reason):
    with pytest.raises(UserError, match=f"frames.jsonl, line 2: .*{reason}"):
        lines(tmp_path, '{"t": 1}\n' + line)


@given(data=st.data())
def test_damaged_json_lines_play_in_order_or_are_refused(tmp_path_factory, data):
    text = data.draw(damaged(f'{frame_to_json(FRAME)}\n{{"t": 2}}'.encode()))
    try:
        ticks = [tick for tick, _ in lines(tmp_path_factory.mktemp("lines"), text)]
    except UserError:
        return
    assert ticks == sorted(ticks)


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, replace, lambda f: loads(dumps(f))])
def test_a_copy_of_a_decoded_frame_is_whole(copied):
    frame = copied(decode_frame(encode_frame(FRAME)))
    assert frame.contacts == FRAME.contacts
    assert type(frame.shields) is tuple and type(frame.shields[0]) is Shield
    assert encode_frame(frame) == encode_frame(FRAME)
    assert not hasattr(frame, "shield")
