"""Fetches assets from a table or a relay, and keeps them so that each is fetched once."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import LRUCache

from shieldwall._base.errors import BadMessage
from shieldwall._protocol import wire
from shieldwall._protocol.assets import MAX_ASSET_BYTES, read_request

MAX_IN_FLIGHT = 4  # chunks; more would delay the looks that share the connection
_CACHE_BYTES = 256 * 1024 * 1024
_MAX_DOWNLOADS = 1024
_FIRST_WAIT, _LONGEST_WAIT = 0.02, 1.0  # seconds before an asset that is not ready is asked again
_TIMEOUT = 4.0  # seconds without an answer
_ABANDON_AFTER = 5.0  # seconds for which nobody has wanted a download


@dataclass
class _Download:
    wanted_at: float
    due: float = 0.0  # when to send the next request
    in_flight: bool = False
    wait: float = _FIRST_WAIT
    data: bytearray = field(default_factory=bytearray)


class AssetFetcher:
    """It has no socket. Its owner calls `request` often, and gives `store` each `asset` answer."""

    def __init__(self) -> None:
        self._cache = LRUCache[str, bytes](_CACHE_BYTES, len)
        self._downloads: dict[str, _Download] = {}
        self._now = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._downloads)

    def get(self, asset: str) -> bytes | None:
        """Return an asset if it has arrived. Otherwise fetch it, for as long as the calls go on."""
        if (data := self._cache.get(asset)) is None:
            if download := self._downloads.get(asset):
                download.wanted_at = self._now
            elif len(self._downloads) < _MAX_DOWNLOADS:
                self._downloads[asset] = _Download(self._now)
        return data

    def request(self, send: Callable[[str, wire.Fields], object], now: float) -> None:
        """Request the next chunks of the oldest downloads."""
        # Going by the last call's time, so that a pause of the whole process abandons nothing
        recent = self._now - _ABANDON_AFTER
        self._downloads = {a: d for a, d in self._downloads.items() if d.wanted_at >= recent}
        self._now = now
        room = MAX_IN_FLIGHT - sum(d.in_flight and now < d.due for d in self._downloads.values())
        due = [asset for asset, download in self._downloads.items() if now >= download.due]
        for asset in due[:room]:
            download = self._downloads[asset]
            download.in_flight, download.due = True, now + _TIMEOUT
            send("asset", {"id": asset, "offset": len(download.data)})

    def store(self, answer: wire.Fields) -> None:
        asset, offset = read_request(answer)
        download = self._downloads.get(asset)
        if download is None or offset != len(download.data):
            return
        if "data" not in answer:
            download.in_flight, download.due = False, self._now + download.wait
            download.wait = min(1.5 * download.wait, _LONGEST_WAIT)
            if len(self._downloads) >= _MAX_DOWNLOADS:  # so unknown ids cannot keep real ones out
                del self._downloads[asset]
            return
        total = wire.integer(answer.get("total"), "an asset's size", 1, MAX_ASSET_BYTES)
        chunk = wire.blob(answer["data"], "data")
        if not offset < offset + len(chunk) <= total:
            download.data.clear()
            raise BadMessage("a chunk does not fit in its asset")
        download.data += chunk
        download.in_flight, download.due = False, 0.0
        if len(download.data) == total:
            self._cache[asset] = bytes(self._downloads.pop(asset).data)
