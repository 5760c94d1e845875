"""Frames as JSON lines: what `track --json` prints, and `simulate` and `replay` read."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._base.repeater import Repeater
from shieldwall._base.text import read_text
from shieldwall._protocol import wire
from shieldwall._protocol.frame import MAX_HOLES, MAX_RING_VERTICES, MAX_SHIELDS, Frame
from shieldwall._protocol.frame_codec import read_device, read_state, state_fields
from shieldwall._protocol.timing import FILE_REPEAT_INTERVAL

_MAX_FILE_BYTES = 1_000_000_000
_MAX_LINE = 10_000_000  # characters
_MAX_SECONDS = 31 * 24 * 3600
_MAX_NAME = 100  # characters in the name of a source
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def frame_to_json(frame: Frame, with_source: bool = False) -> str:
    """Return the frame as one line. A file of several sources needs `with_source`."""
    state = state_fields(frame, lambda ring: np.round(ring, 5).tolist())
    for thing in (*state["contacts"], *state["shields"]):
        thing.update({k: round(v, 6) for k, v in thing.items() if isinstance(v, float)})
    if not frame.keys:
        del state["keys"]
    if with_source:
        state["source"] = frame.source[-_MAX_NAME:]
        if frame.device:
            state["device"] = frame.device
    return json.dumps({"frame": frame.seq, "t": round(frame.time, 6), **state})


def read_lines(path: Path) -> list[Frame]:
    """Return a validated frame for each line of the file. Its `time` is the line's `t`."""
    frames: list[Frame] = []
    for number, line in enumerate(read_text(path, _MAX_FILE_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        try:
            frame = _read_line(line)
            if frames and frame.time < frames[-1].time:
                raise BadMessage(f"t runs backwards, from {frames[-1].time:g} to {frame.time:g}")
        except BadMessage as error:
            raise UserError(f"{path}, line {number}: {error}") from None
        frames.append(frame)
    if not frames:
        raise UserError(f"{path} is empty; it needs a frame a line, as `track --json` prints")
    return frames


def hold_frames(frames: list[Frame]) -> Iterator[Frame]:
    """Number the frames, repeating each until its source's next, as a live sender would."""
    repeater, seq = Repeater[Frame](FILE_REPEAT_INTERVAL, slack=0.25), count(1)
    for frame in frames:
        for held, time in repeater.due(frame.time):
            yield replace(held, seq=next(seq), time=time)
        repeater.hold(frame.source, frame, frame.time)
        yield replace(frame, seq=next(seq))


def _read_line(line: str) -> Frame:
    if len(line) > _MAX_LINE:
        raise BadMessage(f"over the limit of {_MAX_LINE:,} characters for a line")
    try:
        fields = wire.mapping(json.loads(line), "a line")
    except json.JSONDecodeError as error:
        raise BadMessage(f"not JSON ({error.msg} at column {error.colno})") from None
    except (RecursionError, ValueError) as error:
        raise BadMessage(f"not a frame ({error})") from None
    if "t" not in fields:
        raise BadMessage('"t", the time in seconds, is missing')
    time = wire.number(fields["t"], "t (seconds from the start)", 0, _MAX_SECONDS)
    source = wire.text(fields.get("source", "file"), "source", _MAX_NAME)
    shields = wire.items(fields.get("shields", []), "shields", MAX_SHIELDS)
    state = read_state({**fields, "shields": list(map(_with_packed_rings, shields))})
    frame = Frame(source, 0, 0, time, "replay", *state, device=read_device(fields.get("device")))
    if _SURROGATE.search("".join([source, *frame.keys])):  # JSON allows it, and the wire does not
        raise BadMessage("source and keys must be valid Unicode")
    return frame


def _with_packed_rings(item: object) -> wire.Fields:
    shield = dict(wire.mapping(item, "a shield"))
    shield["outline"] = _packed_ring(shield.get("outline"), "a shield's outline")
    holes = wire.items(shield.get("holes", []), "holes", MAX_HOLES)
    shield["holes"] = [_packed_ring(hole, "a hole") for hole in holes]
    if shield.get("flow") is not None:
        shield["flow"] = _packed_ring(shield["flow"], "flow")
    return shield


def _packed_ring(value: object, name: str) -> bytes:
    what = f"a point of {name}"
    points = [  # points are most of a file, so those that are clearly valid skip the calls
        v if type(v) is float and 0 <= v <= 1 else wire.number(v, what)
        for p in wire.items(value, name, MAX_RING_VERTICES)
        for v in (p if type(p) is list and len(p) == 2 else wire.items(p, what, 2, 2))
    ]
    # Rounded as the wire rounds, so that a file plays the same offline and through a socket.
    return np.array(points, "<f4").tobytes()
