"""The debug overlay: contacts, outline vertices, rates and latency."""

import statistics

import numpy as np

from shieldwall._geometry.motion import to_complex
from shieldwall._protocol.snapshot import Snapshot
from shieldwall_display._client.table_client import TableClient
from shieldwall_display._render import meshes

_PERIOD = 0.5  # seconds between readings
_CONTACT_COLOUR = (255, 240, 90)


def marks(snapshot: Snapshot) -> meshes.MeshData:
    """Return a mesh that marks each outline vertex, and each contact with its direction."""
    rings = [to_complex(ring) for outline in snapshot.outlines for ring in outline.rings]
    tips, angles = to_complex(snapshot.contacts[:, :2]), snapshot.contacts[:, 2]
    parts = [meshes.discs(ring, 1.5, (255, 110, 255)) for ring in rings]
    parts.append(meshes.discs(tips, 9, _CONTACT_COLOUR, width=1.5))
    for tip, angle in zip(tips[~np.isnan(angles)], angles[~np.isnan(angles)], strict=True):
        line = np.array([tip, tip + 32 * np.exp(1j * angle)])
        parts.append(meshes.ribbon(line, 1.5, _CONTACT_COLOUR))
    return meshes.join(parts)


class RateMeter:
    """Measures rates and latency, and keeps them as lines of text."""

    def __init__(self) -> None:
        self.lines: tuple[str, ...] = ("measuring",)
        self._frames = 0
        self._last: tuple[float, Snapshot, int] | None = None

    def count_frame(self, now: float, newest: Snapshot, client: TableClient) -> None:
        self._frames += 1
        received = client.receiver.bytes_received
        if self._last is None:
            self._last, self._frames = (now, newest, received), 0
        then, old, received_then = self._last
        if (span := now - then) < _PERIOD:
            return
        latencies = [1000 * seconds for seconds in client.latencies] or [0.0]
        vertices = sum(len(ring) for outline in newest.outlines for ring in outline.rings)
        self.lines = (
            f"display {self._frames / span:.0f} fps",
            f"server {(newest.tick - old.tick) / span:.0f} Hz",
            f"tick {newest.tick}, {(received - received_then) * 8e-3 / span:.0f} kbit/s",
            f"latency {statistics.median(latencies):.0f} ms, worst {max(latencies):.0f} ms",
            f"{len(newest.contacts)} contacts, {len(newest.outlines)} shields",
            f"{vertices} outline vertices",
            *(
                f"{name[:28]} {max(seq - old.sources.get(name, (seq, 0))[0], 0) / span:.0f} Hz"
                for name, (seq, _) in list(newest.sources.items())[:8]
            ),
        )
        self._last, self._frames = (now, newest, received), 0
