import pytest

from shieldwall import Frame
from shieldwall._protocol import wire
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall._recording.jsonl import frame_to_json, read_lines


@pytest.mark.parametrize("stated", [{}, {"device": "of a later release"}, {"device": [3]}])
@pytest.mark.parametrize(
    ("source", "device"), [("mouse-7", "mouse"), ("mouse-remote-7@a", "remote_mouse"), ("demo", "")]
)
def test_a_frame_that_states_no_known_device_is_judged_by_its_name(source, device, stated):
    fields = {"source": source, "start": 0, "seq": 0, "time": 0.0, **stated}
    assert decode_frame(wire.pack("frame", fields)).device == device


@pytest.mark.parametrize(("source", "device"), [("mousetrap", "camera"), ("trackball", "mouse")])
def test_a_stated_device_outranks_the_name_on_the_wire_and_in_json(tmp_path, source, device):
    frame = Frame(source, 0, 0, 0.0, device=device)
    assert decode_frame(encode_frame(frame)).device == device
    (tmp_path / "a.jsonl").write_text(frame_to_json(frame, with_source=True))
    assert read_lines(tmp_path / "a.jsonl")[0].device == device
