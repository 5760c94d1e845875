"""Reading a running table from a script (see docs/scripting.md)."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import BadMessage, UserError, printable
from shieldwall._net.address import LOOPBACK, Address, is_host
from shieldwall._net.connection import Connection
from shieldwall._net.sockets import RequestClient, SnapshotReceiver, no_server
from shieldwall._protocol import snapshot as _snapshot
from shieldwall._protocol import wire
from shieldwall._protocol.frame import Frame, Points
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall._protocol.timing import FRAME_HISTORY, REQUEST_TIMEOUT, STARTUP_TIMEOUT, TICK_RATE

KeyFile = str | PathLike[str] | None

_POLL_INTERVAL = 1 / TICK_RATE  # seconds


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot:
    """One tick of a table, in millimetres from its top left."""

    tick: int
    app: str
    size: tuple[float, float]
    score: str
    entities: dict[int, tuple[float, float, float]]  # x, y and angle, by id
    contacts: tuple[tuple[float, float], ...]
    shields: dict[int, Points]  # outlines, by id
    events: tuple[tuple[str, float, float], ...]  # kind, x and y, since the snapshot before


def frames(
    host: str = LOOPBACK, *, port: int | None = None, key: KeyFile = None
) -> Iterator[Frame]:
    """Yield the frames of all the table's sources, in the order in which it accepts them."""
    address, after = table_address(host, port, key), None
    deadline = monotonic() + STARTUP_TIMEOUT
    while True:
        # Use a new socket after a timeout, or a late answer would be taken for the next one.
        with RequestClient(address) as client:
            while answer := _request_frames(client, address, after):
                after, waiting = answer
                received = monotonic()
                while waiting:
                    frame = waiting.popleft()
                    fresh = monotonic() < received + FRAME_HISTORY
                    if fresh or all(later.source != frame.source for later in waiting):
                        yield frame
                time.sleep(max(received + _POLL_INTERVAL - monotonic(), 0))
            _raise_if_unreachable(
                client.connection, address, after is None and monotonic() > deadline
            )


def snapshots(
    host: str = LOOPBACK, *, port: int | None = None, key: KeyFile = None
) -> Iterator[Snapshot]:
    """Yield the table's newest snapshot, up to sixty times a second."""
    address = table_address(host, port, key)
    last: _snapshot.Snapshot | None = None
    with SnapshotReceiver(address) as receiver:
        deadline = monotonic() + STARTUP_TIMEOUT
        while True:
            if new := receiver.receive(0.25):
                yield _public_snapshot(new, last or new)
                last = new
            elif last is None and receiver.rejections.last:
                reason = receiver.rejections.last
                raise ConnectionError(f"the table at {address} cannot be understood: {reason}")
            else:
                _raise_if_unreachable(
                    receiver.connection, address, last is None and monotonic() > deadline
                )


def table_address(host: str, port: int | None, key: KeyFile) -> Address:
    """Return the table's address. A missing port or key comes from the user's config."""
    from shieldwall._config.schema import load_config  # pydantic is slow to import

    if port is not None and not (isinstance(port, int) and 1024 <= port <= 65532):
        raise ValueError(f"port must be a whole number from 1024 to 65532, not {port!r}")
    if not is_host(host):
        raise ValueError(f"{host!r} is not a host name or an IP address; give the port as port=")
    try:
        network = load_config(None).network
        address = Address(host, port or network.port)
        return network.with_key(address, None if key is None else Path(key))
    except UserError as error:
        raise ValueError(str(error)) from None


def _raise_if_unreachable(connection: Connection, address: Address, overdue: bool) -> None:
    if connection.refusal or overdue:
        raise ConnectionError(connection.refusal or str(no_server(address)))


def _request_frames(
    client: RequestClient, address: Address, after: int | None
) -> tuple[int, deque[Frame]] | None:
    client.send("frames", {"after": after})
    try:
        if (answer := client.receive(REQUEST_TIMEOUT)) is None:
            return None
        if answer.get("type") == "error":
            raise BadMessage(f"{printable(str(answer.get('reason')))}; is it a relay?")
        packed = wire.items(answer.get("frames"), "frames", 8192)
        tick = wire.integer(answer.get("tick"), "tick")
        return tick, deque(decode_frame(wire.blob(data, "a frame")) for data in packed)
    except BadMessage as error:
        raise ConnectionError(f"the table at {address} gives no frames: {error}") from None


def _public_snapshot(new: _snapshot.Snapshot, last: _snapshot.Snapshot) -> Snapshot:
    poses = new.entities.poses[:, :3].tolist()
    return Snapshot(
        new.tick,
        new.app,
        new.size,
        "".join(text for text, _ in new.score),
        {n: (x, y, a) for n, (x, y, a) in zip(new.entities.ids.tolist(), poses, strict=True)},
        tuple((x, y) for x, y, _ in new.contacts.tolist()),
        {outline.id: outline.rings[0] for outline in new.outlines},
        tuple(
            (event.kind, *event.at)
            for _, tick, event in new.events
            if new.run != last.run or tick > last.tick
        ),
    )
