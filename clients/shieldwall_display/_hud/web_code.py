"""The QR code with which passers-by open the table in a phone's browser."""

import math
from functools import lru_cache
from urllib.parse import urlsplit

import numpy as np
import segno

from shieldwall._net.address import Address
from shieldwall._net.web_address import published_url
from shieldwall._protocol.looks import Look, Mesh, Polygon, Text
from shieldwall._protocol.snapshot import Snapshot
from shieldwall_display._hud.overlays import Size

_IDLE_AFTER = 10.0  # seconds without a touch
_URL_AGE = 2.0  # seconds for which the gateway's address is not read again
_SIDE, _MARGIN, _CAPTION = 130.0, 80.0, 20.0  # in the units of `View.of_window`
_QUIET_ZONE = 3  # modules


class WebCode:
    """Shows the code while nobody is playing, and a gateway on this machine is running."""

    def __init__(self, table: Address) -> None:
        self._table = table
        self._touched_at = self._read_at = -math.inf
        self._url: str | None = None

    def looks(self, size: Size, snapshot: Snapshot, now: float) -> list[Look]:
        if len(snapshot.contacts) and not snapshot.demo:
            self._touched_at = now
        if now - self._read_at > _URL_AGE:
            self._url, self._read_at = published_url(self._table), now
        is_idle = now - self._touched_at > _IDLE_AFTER
        return [_code(size, self._url)] if self._url and is_idle else []


@lru_cache(2)
def _code(size: Size, url: str) -> Look:
    modules = np.pad(np.array(segno.make_qr(url, error="l").matrix), _QUIET_ZONE)
    left, top = size[0] - _SIDE - _MARGIN, (size[1] - _SIDE - _CAPTION) / 2
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    corners = (np.argwhere(modules.T)[:, None] + square).reshape(-1, 2) * (_SIDE / len(modules))
    triangles = np.arange(0, len(corners), 4)[:, None] + (0, 1, 2, 0, 2, 3)
    black, below = (0, 0, 0), (left + _SIDE / 2, top + _SIDE + _CAPTION / 2 - 4)
    return Look(
        Polygon(square * (_SIDE, _SIDE + _CAPTION) + (left, top)),
        Mesh(corners + (left, top), triangles, colour=black),
        Text(urlsplit(url).netloc, 13, below, colour=black, width=_SIDE - 12, lines=1),
    )
