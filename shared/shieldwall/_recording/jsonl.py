"""Frames as JSON lines: what `track --json` prints, and `simulate` and `replay` read."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._base.text import read_text
from shieldwall._protocol import wire
from shieldwall._protocol.frame import MAX_RING_VERTICES, Frame, Points, read_state, state_fields

_REPEAT = 0.2  # seconds between repeats of a held frame: well inside the server's silence limit
_MAX_SECONDS = 31 * 24 * 3600
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def frame_to_json(frame: Frame) -> str:
    state = state_fields(frame, lambda ring: np.round(ring, 5).tolist())
    for thing in (*state["contacts"], *state["shields"]):
        thing.update({k: round(v, 6) for k, v in thing.items() if isinstance(v, float)})
    if not frame.keys:
        del state["keys"]
    return json.dumps({"frame": frame.seq, "t": round(frame.time, 6), **state})


def read_lines(path: Path) -> list[Frame]:
    """Every line of the file, checked; `time` is the line's `t`."""
    frames: list[Frame] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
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
    held: dict[str, Frame] = {}
    seq = 0
    for frame in frames:
        while held:
            oldest = min(held.values(), key=lambda candidate: candidate.time)
            if oldest.time + _REPEAT * 1.25 >= frame.time:
                break
            seq += 1
            held[oldest.source] = replace(oldest, seq=seq, time=oldest.time + _REPEAT)
            yield held[oldest.source]
        seq += 1
        held[frame.source] = replace(frame, seq=seq)
        yield held[frame.source]


def _read_line(line: str) -> Frame:
    try:
        fields = wire.mapping(json.loads(line), "a line")
    except json.JSONDecodeError as error:
        raise BadMessage(f"not JSON ({error.msg} at column {error.colno})") from None
    except (RecursionError, ValueError) as error:
        raise BadMessage(f"not a frame ({error})") from None
    if "t" not in fields:
        raise BadMessage('"t", the time in seconds, is missing')
    time = wire.number(fields["t"], "t (seconds from the start)", 0, _MAX_SECONDS)
    source = wire.text(fields.get("source", "file"), "source", 100)
    frame = Frame(source, 0, 0, time, "replay", *read_state(fields, _read_ring))
    if _SURROGATE.search("".join([source, *frame.keys])):  # JSON allows it, and the wire does not
        raise BadMessage("source and keys must be valid Unicode")
    return frame


def _read_ring(value: object, name: str) -> Points:
    what = f"a point of {name}"
    points = [  # most of a file is these, so the plainly good ones are spared the calls
        v if type(v) is float and 0 <= v <= 1 else wire.number(v, what)
        for p in wire.items(value, name, MAX_RING_VERTICES)
        for v in (p if type(p) is list and len(p) == 2 else wire.items(p, what, 2, 2))
    ]
    # Rounded as the wire rounds, so that a file plays the same offline and through a socket.
    return np.array(points, np.float32).reshape(-1, 2).astype(float)
