"""Pictures of the whole table, for `--render` where no one image shows it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shieldwall._protocol.frame import Frame
from shieldwall_sensor._core.images import Image, Pixels
from shieldwall_sensor._core.readings import Size
from shieldwall_sensor._output.annotation import annotate

_RATE = 30  # pictures a second
_WIDTH = 640  # pixels


class TableView:
    def __init__(self, table: Size) -> None:
        self._table, self._drawn = table, 0
        self._blank = Image(
            np.zeros((round(_WIDTH / 2 * table[1] / table[0]) * 2, _WIDTH), np.uint8), 0
        )
        self._frames: dict[str, Frame] = {}

    def pictures(self, frame: Frame) -> Iterator[tuple[Pixels, float]]:
        """Those that are due up to this frame, with their times: touches come at no steady rate."""
        while (time := self._drawn / _RATE) < frame.time + 0.5 / _RATE:
            if time > frame.time - 0.5 / _RATE:
                self._frames[frame.source] = frame
            contacts = tuple(c for held in self._frames.values() for c in held.contacts)
            shields = tuple(s for held in self._frames.values() for s in held.shields)
            whole = replace(frame, contacts=contacts, shields=shields)
            yield annotate(self._blank, whole, self._table), time
            self._drawn += 1
        self._frames[frame.source] = frame
