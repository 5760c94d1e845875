"""The contacts of a recording as the rows of a table, for analysis."""

from collections.abc import Iterable, Iterator

from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.inputs import Entry, RunStart

_COLUMNS = "capture_time t tick run app scene source device origin id x y size angle hand"


def touch_rows(
    entries: Iterable[tuple[int, Entry]], zero: int, first: int
) -> Iterator[Iterable[object]]:
    """Yield a header, then a row for each contact of each frame after the tick `first`.

    `entries` begin with the file's first run, and `t` counts seconds from the tick `zero`.
    """
    yield _COLUMNS.split()
    run: tuple[int, str, str] = 0, "", ""
    for tick, entry in entries:
        if isinstance(entry, RunStart):
            run = run[0] + 1, entry.app, entry.scene
        elif isinstance(entry, Frame) and tick > first:
            when = round(entry.time, 4), round((tick - zero - 1) / TICK_RATE, 4), tick
            for c in entry.contacts:
                measures = (v if v is None else round(v, 6) for v in (c.x, c.y, c.size, c.angle))
                yield *when, *run, entry.source, entry.device, entry.origin, c.id, *measures, c.hand
